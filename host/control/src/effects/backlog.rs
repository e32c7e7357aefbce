//! Keeps the commands that serve only a flood of pods from filling the queues of the API server and the cloud.

use std::collections::{BTreeMap, VecDeque};

use ahash::AHashSet;

use crate::command::{Command, Key};

/// Any other command finds at most this many of each verb ahead of it.
const MOST_UNDER_WAY: usize = 16;

/// By verb, so that a flood's first nodes launch while its other claims are still being stored.
#[derive(Default)]
pub(crate) struct Backlog(BTreeMap<&'static str, Lane>);

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Command>,
    under_way: AHashSet<Key>,
}

impl Backlog {
    pub fn push(&mut self, command: Command) {
        self.0.entry(command.key().verb()).or_default().waiting.push_back(command);
    }

    /// All that wait, each verb's in their order.
    pub fn take_waiting(&mut self) -> Vec<Command> {
        self.0.values_mut().flat_map(|lane| std::mem::take(&mut lane.waiting)).collect()
    }

    /// Those whose turn has come.
    pub fn take_due(&mut self) -> Vec<Command> {
        let mut due = Vec::new();
        for lane in self.0.values_mut() {
            let free = MOST_UNDER_WAY - lane.under_way.len();
            for command in lane.waiting.drain(..free.min(lane.waiting.len())) {
                lane.under_way.insert(command.key());
                due.push(command);
            }
        }
        due
    }

    pub fn acknowledge(&mut self, key: &Key) {
        if let Some(lane) = self.0.get_mut(key.verb()) {
            lane.under_way.remove(key);
        }
    }
}
