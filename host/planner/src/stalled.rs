//! Nodes that have not initialised in time. They are no longer taken for what they were meant to become.

use std::borrow::Cow;

use jiff::Timestamp;
use tenon_model::{Node, PlanInput};

/// The input with those nodes no longer in flight, so that only the room, taints and devices that they report count.
pub(crate) fn as_they_are<'i, 'a>(input: &'i PlanInput<'a>, now: Timestamp) -> Cow<'i, PlanInput<'a>> {
    let is_stalled = |node: &Node| node.managed.as_ref().is_some_and(|managed| managed.is_stalled(now));
    if !input.nodes.iter().any(is_stalled) {
        return Cow::Borrowed(input);
    }
    let mut input = input.clone();
    for managed in input.nodes.iter_mut().filter(|node| is_stalled(node)).flat_map(|node| &mut node.managed) {
        managed.initialized = true;
    }
    Cow::Owned(input)
}
