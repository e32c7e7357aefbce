//! What the controller asks of the outside world, and what comes back.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Claim, Eviction, Launched, Progress, Resources, Route, Taint, Text};

/// Every command may be repeated without harm.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    CreateClaim(Box<Claim>),
    SaveProgress {
        claim: Text,
        progress: Box<Progress>,
        created_at: Timestamp,
    },
    DeleteClaim(Text),
    /// Removes the claim's finalizer.
    ReleaseClaim(Text),
    /// For every claim with its token.
    Launch(Box<Claim>),
    /// With the instances of its token that are other claims'.
    Terminate(Box<Claim>, Vec<Text>),
    EditNode(Text, NodeEdit),
    DeleteNode(Text),
    /// Asks the API server itself which unfinished pods are on a node.
    ListPods(Text),
    /// Tells kube-scheduler where a pending pod is meant to go.
    Nominate {
        pod: Text,
        version: Text,
        node: Text,
    },
    Evict {
        pod: Text,
        uid: Text,
    },
    DeletePod {
        pod: Text,
        uid: Text,
        grace: Option<SignedDuration>,
    },
    EditPod {
        pod: Text,
        uid: Text,
        labels: Vec<Entry>,
        annotations: Vec<Entry>,
    },
    SaveEvictions(Vec<Eviction>),
    SaveRoutes(Vec<Route>),
    PoolStatus(Text, PoolReport),
    DeadlineStatus(Text, DeadlineReport),
}

/// A label or an annotation. `None` removes it.
pub type Entry = (Text, Option<Text>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeEdit {
    pub labels: Vec<Entry>,
    pub annotations: Vec<Entry>,
    pub add_taints: Vec<Taint>,
    /// By key.
    pub remove_taints: Vec<&'static str>,
    pub finalizer: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PoolReport {
    pub nodes: u32,
    pub resources: Resources,
    /// Of the nodes that are due to be replaced: all, and those that are moving, staged and held.
    pub remaining: u32,
    pub moving: u32,
    pub staged: u32,
    pub held: u32,
    /// Why the pool cannot launch.
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub reason: &'static str,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeadlineReport {
    pub nodes: u32,
    pub pods: u32,
    pub namespaces: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Done,
    Launched(Launched),
    Listed(Vec<Text>),
    /// The object no longer exists, or is no longer the one that was meant.
    Gone,
    /// A PodDisruptionBudget forbids the eviction for now.
    Refused(String),
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Verb {
    CreateClaim,
    SaveProgress,
    DeleteClaim,
    ReleaseClaim,
    Launch,
    Terminate,
    EditNode,
    DeleteNode,
    ListPods,
    Nominate,
    Evict,
    DeletePod,
    EditPod,
    SaveEvictions,
    SaveRoutes,
    PoolStatus,
    DeadlineStatus,
}

impl Verb {
    /// As the metrics and the log have it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::CreateClaim => "CreateClaim",
            Self::SaveProgress => "SaveProgress",
            Self::DeleteClaim => "DeleteClaim",
            Self::ReleaseClaim => "ReleaseClaim",
            Self::Launch => "Launch",
            Self::Terminate => "Terminate",
            Self::EditNode => "EditNode",
            Self::DeleteNode => "DeleteNode",
            Self::ListPods => "ListPods",
            Self::Nominate => "Nominate",
            Self::Evict => "Evict",
            Self::DeletePod => "DeletePod",
            Self::EditPod => "EditPod",
            Self::SaveEvictions => "SaveEvictions",
            Self::SaveRoutes => "SaveRoutes",
            Self::PoolStatus => "PoolStatus",
            Self::DeadlineStatus => "DeadlineStatus",
        }
    }
}

/// At most one command with a given key is under way.
pub type Key = (Verb, Text);

impl Command {
    pub fn key(&self) -> Key {
        let (verb, name) = match self {
            Self::CreateClaim(claim) => (Verb::CreateClaim, &claim.name),
            Self::SaveProgress { claim, .. } => (Verb::SaveProgress, claim),
            Self::DeleteClaim(claim) => (Verb::DeleteClaim, claim),
            Self::ReleaseClaim(claim) => (Verb::ReleaseClaim, claim),
            Self::Launch(claim) => (Verb::Launch, &claim.request.token),
            Self::Terminate(claim, _) => (Verb::Terminate, &claim.name),
            Self::EditNode(node, _) => (Verb::EditNode, node),
            Self::DeleteNode(node) => (Verb::DeleteNode, node),
            Self::ListPods(node) => (Verb::ListPods, node),
            Self::Nominate { pod, .. } => (Verb::Nominate, pod),
            Self::Evict { pod, .. } => (Verb::Evict, pod),
            Self::DeletePod { pod, .. } => (Verb::DeletePod, pod),
            Self::EditPod { pod, .. } => (Verb::EditPod, pod),
            Self::SaveEvictions(_) => return (Verb::SaveEvictions, Text::default()),
            Self::SaveRoutes(_) => return (Verb::SaveRoutes, Text::default()),
            Self::PoolStatus(pool, _) => (Verb::PoolStatus, pool),
            Self::DeadlineStatus(deadline, _) => (Verb::DeadlineStatus, deadline),
        };
        (verb, name.clone())
    }
}

/// A Kubernetes Event. Nothing depends on its arrival.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub subject: Subject,
    pub warning: bool,
    pub reason: &'static str,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Pod(Text),
    Node(Text),
    Claim(Text),
    /// As [`PolicyId`](tenon_model::PolicyId) prints it.
    Policy(Text),
}

impl Notice {
    pub fn normal(subject: Subject, reason: &'static str, message: String) -> Self {
        Self { subject, warning: false, reason, message }
    }

    pub fn warning(subject: Subject, reason: &'static str, message: String) -> Self {
        Self { subject, warning: true, reason, message }
    }
}

#[cfg(test)]
mod tests {
    use super::Verb::*;
    use crate::Scope;

    #[test]
    fn the_metrics_labels_are_those_of_the_first_release() {
        let verbs = [
            CreateClaim,
            SaveProgress,
            DeleteClaim,
            ReleaseClaim,
            Launch,
            Terminate,
            EditNode,
            DeleteNode,
            ListPods,
            Nominate,
            Evict,
            DeletePod,
            EditPod,
            SaveEvictions,
            SaveRoutes,
            PoolStatus,
            DeadlineStatus,
        ];
        let released = "CreateClaim SaveProgress DeleteClaim ReleaseClaim Launch Terminate EditNode DeleteNode ListPods \
            Nominate Evict DeletePod EditPod SaveEvictions SaveRoutes PoolStatus DeadlineStatus";
        assert_eq!(verbs.map(super::Verb::as_str).join(" "), released);
        assert_eq!([Scope::Launches, Scope::Review].map(Scope::as_str), ["Launches", "Review"]);
    }
}
