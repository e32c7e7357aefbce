//! The pods that a kubelet holds, and the room that they take.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::SignedDuration;
use tenon_model::{PodId, PodUid, Resources, Shape, Text, keys};

use crate::spec::is_network_plugin;

/// On a pod, a duration that takes the place of the `podStart` time. `Never` keeps the pod from becoming Ready.
pub const START_TIME_ANNOTATION: &str = "tenon.dev/sim-start-time";
/// On a pod, a duration that takes the place of the `podStop` time. With `Never`, it takes its whole grace period.
pub const STOP_TIME_ANNOTATION: &str = "tenon.dev/sim-stop-time";

/// The kubelet neither refuses nor evicts a pod of this priority.
const CRITICAL_PRIORITY: i32 = 2_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Bound, but the kubelet has yet to hear of it.
    Unseen,
    Starting,
    /// It runs, and is not Ready.
    Failing,
    Ready,
}

#[derive(Clone, Debug)]
pub(crate) struct HeldPod {
    pub id: PodId,
    pub shape: Arc<Shape>,
    pub phase: Phase,
    /// What was left of its grace period when it was deleted.
    pub grace: Option<SignedDuration>,
}

impl HeldPod {
    pub fn is_critical(&self) -> bool {
        self.shape.priority >= CRITICAL_PRIORITY || self.shape.is_node_owned()
    }

    /// The time that one of its annotations states, with `MAX` for never.
    pub fn own_time(&self, annotation: &str) -> Option<SignedDuration> {
        stated_time(&self.shape, annotation).ok()?
    }
}

fn stated_time(shape: &Shape, annotation: &str) -> Result<Option<SignedDuration>, String> {
    let read = |text| if text == "Never" { Ok(SignedDuration::MAX) } else { tenon_k8s::parse_duration(text) };
    shape.annotations.get(annotation).map(read).transpose().map_err(|error| format!("{annotation}: {error}"))
}

/// Says why a pod's own start or stop time cannot be read. A machine takes the usual time instead.
pub fn check_pod_times(shape: &Shape) -> Result<(), String> {
    [START_TIME_ANNOTATION, STOP_TIME_ANNOTATION].into_iter().try_for_each(|key| stated_time(shape, key).map(drop))
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Pods(pub BTreeMap<PodUid, HeldPod>);

impl Pods {
    fn admitted(&self) -> impl Iterator<Item = (&PodUid, &HeldPod)> {
        self.0.iter().filter(|(_, pod)| pod.phase != Phase::Unseen)
    }

    /// The first resource that has no room for the requests. Those that the node does not know are not checked.
    pub fn shortage<'a>(&self, requests: &'a Resources, allocatable: &Resources) -> Option<&'a Text> {
        let is_short = |name: &Text, wanted: i64| {
            let used =
                || self.admitted().map(|(_, pod)| pod.shape.requests.get(name)).fold(wanted, i64::saturating_add);
            wanted > 0 && allocatable.stated(name).is_some_and(|room| used() > room)
        };
        requests.iter().find(|(name, wanted)| is_short(name, *wanted)).map(|(name, _)| name)
    }

    /// The pod to evict under pressure: of those with the lowest priority, the largest.
    pub fn victim(&self) -> Option<PodUid> {
        let candidates = self.admitted().filter(|(_, pod)| !pod.is_critical() && pod.grace.is_none());
        let rank = |pod: &HeldPod| (pod.shape.priority, Reverse(pod.shape.requests.get(keys::MEMORY)));
        candidates.min_by_key(|(_, pod)| rank(pod)).map(|(uid, _)| uid.clone())
    }

    pub fn has_network_plugin(&self) -> bool {
        self.admitted().any(|(_, pod)| is_network_plugin(&pod.shape))
    }
}
