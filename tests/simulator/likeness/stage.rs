//! What a case can do to a cluster and see of it. There are no kubelets, so the case plays their part.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use tenon_tests::manifests::Manifest;

/// What is compared of a pod. A Deployment's pods have random names, so only a StatefulSet's and lone ones keep theirs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct View {
    pub name: Option<String>,
    /// But for those that name a revision or a zone.
    pub labels: BTreeMap<String, String>,
    pub claims: Vec<String>,
    pub node: Option<String>,
    pub nominated: Option<String>,
    pub is_unschedulable: bool,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Pending,
    Running,
    Ready,
    Terminating,
}

pub fn is_compared(label: &str) -> bool {
    ["app", "version", "mark"].contains(&label) || tenon_k8s::IDENTITY_LABELS.contains(&label)
}

/// A pod's name, and what it looks like.
pub type Seen = (String, View);

pub trait Stage {
    /// The objects that are there before the scheduler starts.
    fn begin(&mut self, manifests: &[Manifest]);
    fn apply(&mut self, manifest: Manifest);
    /// Once all has settled, in the order of their views. This is what must be the same on both sides.
    fn pods(&mut self) -> Vec<Seen>;
    fn run(&mut self, pod: &str, is_ready: bool);
    /// For a terminating pod.
    fn stop(&mut self, pod: &str);
    /// Sets a label or an annotation, or removes it.
    fn label(&mut self, pod: &str, key: &str, value: Option<&str>);
    fn annotate(&mut self, pod: &str, key: &str, value: &str);
    fn nominate(&mut self, pod: &str, node: &str);
    fn untaint(&mut self, node: &str, key: &'static str);
    /// Whether the Eviction API lets it go. That is compared too.
    fn evict(&mut self, pod: &str) -> bool;
    /// A case that does this must let an hour pass in all, which on the real control plane is the last hour.
    fn pass(&mut self, time: SignedDuration);
}

impl dyn Stage + '_ {
    pub fn names(&mut self, is_wanted: impl Fn(&View) -> bool) -> Vec<String> {
        self.pods().into_iter().filter(|(_, view)| is_wanted(view)).map(|(name, _)| name).collect()
    }

    pub fn count(&mut self, is_wanted: impl Fn(&View) -> bool) -> usize {
        self.names(is_wanted).len()
    }

    /// Makes every pod that has just been bound Ready, and stops every terminating one. Says whether there was any.
    pub fn play_kubelets(&mut self) -> bool {
        let mut has_acted = false;
        for (name, view) in self.pods().iter().filter(|(_, view)| view.node.is_some()) {
            match view.phase {
                Phase::Pending => self.run(name, true),
                Phase::Terminating => self.stop(name),
                Phase::Running | Phase::Ready => continue,
            }
            has_acted = true;
        }
        has_acted
    }
}

impl View {
    pub fn has(&self, label: &str, value: &str) -> bool {
        self.labels.get(label).is_some_and(|own| own == value)
    }

    pub fn is_on(&self, node: &str) -> bool {
        self.node.as_deref() == Some(node) && self.phase != Phase::Terminating
    }
}

/// What the simulator said at one step.
#[derive(Debug, PartialEq)]
pub enum Answer {
    Pods(Vec<View>),
    Evicted(bool),
}

pub fn in_order(mut pods: Vec<Seen>) -> (Vec<Seen>, Answer) {
    pods.sort_by(|a, b| a.1.cmp(&b.1));
    let views = pods.iter().map(|(_, view)| view.clone()).collect();
    (pods, Answer::Pods(views))
}
