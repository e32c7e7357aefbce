//! What the controller asks of the outside world, and what comes back.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    EvictionLog, LaunchToken, Launched, NodeClaim, NodeClaimName, NodeClaimStatus, NodeName, NodePoolName,
    OnDemandCounts, PodId, PodUid, PoolHistories, ProviderId, Resources, Route, Taint, Text,
};

/// Every command may be repeated without harm.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    CreateNodeClaim(Box<NodeClaim>),
    SaveStatus {
        claim: NodeClaimName,
        status: Box<NodeClaimStatus>,
        created_at: Timestamp,
    },
    DeleteNodeClaim(NodeClaimName),
    /// Removes the claim's finalizer.
    ReleaseNodeClaim(NodeClaimName),
    /// For every claim with its token.
    Launch(Box<NodeClaim>),
    /// With the instances of its token that are other claims'.
    Terminate(Box<NodeClaim>, Vec<ProviderId>),
    EditNode(NodeName, NodeEdit),
    DeleteNode(NodeName),
    /// Asks the API server itself for a Node, and ends in `Gone` if there is none.
    FindNode(NodeName),
    /// Asks the cloud for a claim's instance, and ends in `Gone` if that no longer runs.
    FindInstance(NodeClaimName, ProviderId),
    /// Asks the API server itself which unfinished pods are on a node.
    ListPods(NodeName),
    /// Tells kube-scheduler where a pending pod is meant to go.
    Nominate {
        pod: PodId,
        version: Text,
        node: NodeName,
    },
    Evict {
        pod: PodId,
        uid: PodUid,
    },
    DeletePod {
        pod: PodId,
        uid: PodUid,
        grace: Option<SignedDuration>,
    },
    EditPod {
        pod: PodId,
        uid: PodUid,
        labels: Vec<Entry>,
        annotations: Vec<Entry>,
    },
    /// Sets or removes Tenon's deletion cost. It ends in `Gone` if the pod has changed, as it may have got its own.
    MarkPod {
        pod: PodId,
        version: Text,
        annotations: Vec<Entry>,
    },
    SaveEvictions(EvictionLog),
    SaveHistory(PoolHistories),
    SaveRollouts(tenon_model::Rollouts),
    SaveRoutes(Vec<Route>),
    SaveOnDemandCounts(OnDemandCounts),
    PoolStatus(NodePoolName, PoolReport),
    DeadlineStatus(Text, DeadlineReport),
    CommitmentStatus(Text, CommitmentReport),
    /// Of a ProvisioningRequest.
    RequestStatus(Text, RequestReport),
}

/// Each has a message, and most a reason before it.
#[derive(Clone, Debug, PartialEq)]
pub enum RequestReport {
    Waiting(&'static str, String),
    Provisioned(String),
    Failed(&'static str, String),
    BookingExpired(&'static str, String),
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
    /// Of the nodes that must be replaced: all, and those that are moving, staged and held.
    pub remaining: u32,
    pub moving: u32,
    pub staged: u32,
    pub held: u32,
    /// Why the pool cannot launch.
    pub problem: Option<Problem>,
    /// Set while the nodes of its class do not start.
    pub failed_starts: Option<String>,
    /// Set while a new image or template is rolled out.
    pub rollout: Option<Box<RolloutReport>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RolloutReport {
    pub phase: tenon_model::RolloutPhase,
    pub is_paused: bool,
    /// In sentences, with what to do if anything.
    pub message: String,
    pub soak_until: Option<Timestamp>,
    pub old_nodes: u32,
    pub new_nodes: u32,
}

impl RolloutReport {
    /// As a pool's status has it.
    pub fn phase_name(&self) -> String {
        if self.is_paused { "Paused".into() } else { self.phase.to_string() }
    }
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
pub struct CommitmentReport {
    pub used_percent: u32,
    /// Why it covers nothing.
    pub problem: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Done,
    Launched(Launched),
    Listed(Vec<PodId>),
    /// The object no longer exists, or is no longer the one that was meant.
    Gone,
    /// A PodDisruptionBudget forbids the eviction for now, or admission the mark.
    Refused(String),
    Failed(String),
}

/// What a command does, and to what. At most one command with a given key is under way.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    CreateNodeClaim(NodeClaimName),
    SaveStatus(NodeClaimName),
    DeleteNodeClaim(NodeClaimName),
    ReleaseNodeClaim(NodeClaimName),
    Launch(LaunchToken),
    Terminate(NodeClaimName),
    EditNode(NodeName),
    DeleteNode(NodeName),
    FindNode(NodeName),
    FindInstance(NodeClaimName),
    ListPods(NodeName),
    Nominate(PodId),
    Evict(PodId),
    DeletePod(PodId),
    EditPod(PodId),
    MarkPod(PodId),
    SaveEvictions,
    SaveHistory,
    SaveRollouts,
    SaveRoutes,
    SaveOnDemandCounts,
    PoolStatus(NodePoolName),
    DeadlineStatus(Text),
    CommitmentStatus(Text),
    RequestStatus(Text),
}

impl Command {
    pub fn key(&self) -> Key {
        match self {
            Self::CreateNodeClaim(claim) => Key::CreateNodeClaim(claim.name.clone()),
            Self::SaveStatus { claim, .. } => Key::SaveStatus(claim.clone()),
            Self::DeleteNodeClaim(claim) => Key::DeleteNodeClaim(claim.clone()),
            Self::ReleaseNodeClaim(claim) => Key::ReleaseNodeClaim(claim.clone()),
            Self::Launch(claim) => Key::Launch(claim.request.token.clone()),
            Self::Terminate(claim, _) => Key::Terminate(claim.name.clone()),
            Self::EditNode(node, _) => Key::EditNode(node.clone()),
            Self::DeleteNode(node) => Key::DeleteNode(node.clone()),
            Self::FindNode(node) => Key::FindNode(node.clone()),
            Self::FindInstance(claim, _) => Key::FindInstance(claim.clone()),
            Self::ListPods(node) => Key::ListPods(node.clone()),
            Self::Nominate { pod, .. } => Key::Nominate(pod.clone()),
            Self::Evict { pod, .. } => Key::Evict(pod.clone()),
            Self::DeletePod { pod, .. } => Key::DeletePod(pod.clone()),
            Self::EditPod { pod, .. } => Key::EditPod(pod.clone()),
            Self::MarkPod { pod, .. } => Key::MarkPod(pod.clone()),
            Self::SaveEvictions(_) => Key::SaveEvictions,
            Self::SaveHistory(_) => Key::SaveHistory,
            Self::SaveRollouts(_) => Key::SaveRollouts,
            Self::SaveRoutes(_) => Key::SaveRoutes,
            Self::SaveOnDemandCounts(_) => Key::SaveOnDemandCounts,
            Self::PoolStatus(pool, _) => Key::PoolStatus(pool.clone()),
            Self::DeadlineStatus(deadline, _) => Key::DeadlineStatus(deadline.clone()),
            Self::CommitmentStatus(commitment, _) => Key::CommitmentStatus(commitment.clone()),
            Self::RequestStatus(request, _) => Key::RequestStatus(request.clone()),
        }
    }
}

impl Key {
    /// As the metrics and the log have it.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::CreateNodeClaim(_) => "CreateClaim",
            Self::SaveStatus(_) => "SaveProgress",
            Self::DeleteNodeClaim(_) => "DeleteClaim",
            Self::ReleaseNodeClaim(_) => "ReleaseClaim",
            Self::Launch(_) => "Launch",
            Self::Terminate(_) => "Terminate",
            Self::EditNode(_) => "EditNode",
            Self::DeleteNode(_) => "DeleteNode",
            Self::FindNode(_) => "FindNode",
            Self::FindInstance(_) => "FindInstance",
            Self::ListPods(_) => "ListPods",
            Self::Nominate(_) => "Nominate",
            Self::Evict(_) => "Evict",
            Self::DeletePod(_) => "DeletePod",
            Self::EditPod(_) => "EditPod",
            Self::MarkPod(_) => "MarkPod",
            Self::SaveEvictions => "SaveEvictions",
            Self::SaveHistory => "SaveHistory",
            Self::SaveRollouts => "SaveRollouts",
            Self::SaveRoutes => "SaveRoutes",
            Self::SaveOnDemandCounts => "SaveOnDemandCounts",
            Self::PoolStatus(_) => "PoolStatus",
            Self::DeadlineStatus(_) => "DeadlineStatus",
            Self::CommitmentStatus(_) => "CommitmentStatus",
            Self::RequestStatus(_) => "RequestStatus",
        }
    }

    /// The name of what the command is about, for the log.
    pub fn object(&self) -> &str {
        match self {
            Self::CreateNodeClaim(claim)
            | Self::SaveStatus(claim)
            | Self::DeleteNodeClaim(claim)
            | Self::ReleaseNodeClaim(claim)
            | Self::FindInstance(claim)
            | Self::Terminate(claim) => claim.as_str(),
            Self::Launch(token) => token.as_str(),
            Self::EditNode(node) | Self::DeleteNode(node) | Self::FindNode(node) | Self::ListPods(node) => {
                node.as_str()
            }
            Self::Nominate(pod) | Self::Evict(pod) | Self::DeletePod(pod) | Self::EditPod(pod) | Self::MarkPod(pod) => {
                pod.as_str()
            }
            Self::SaveEvictions
            | Self::SaveHistory
            | Self::SaveRollouts
            | Self::SaveRoutes
            | Self::SaveOnDemandCounts => "",
            Self::PoolStatus(pool) => pool.as_str(),
            Self::DeadlineStatus(name) | Self::CommitmentStatus(name) | Self::RequestStatus(name) => name,
        }
    }
}

/// A Kubernetes Event. Nothing depends on its arrival.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub subject: Subject,
    pub warning: bool,
    pub reason: &'static str,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Pod(PodId),
    /// As `namespace/name`.
    DaemonSet(Text),
    Node(NodeName),
    NodeClaim(NodeClaimName),
    NodePool(NodePoolName),
    /// As [`PolicyId`](tenon_model::PolicyId) prints it.
    Policy(Text),
}

impl Event {
    pub fn normal(subject: Subject, reason: &'static str, message: String) -> Self {
        Self { subject, warning: false, reason, message }
    }

    pub fn warning(subject: Subject, reason: &'static str, message: String) -> Self {
        Self { subject, warning: true, reason, message }
    }
}

#[cfg(test)]
mod tests {
    use super::Key;
    use crate::Scope;

    #[test]
    fn the_metrics_labels_are_those_of_the_first_release() {
        let keys = [
            Key::CreateNodeClaim("".into()),
            Key::SaveStatus("".into()),
            Key::DeleteNodeClaim("".into()),
            Key::ReleaseNodeClaim("".into()),
            Key::Launch("".into()),
            Key::Terminate("".into()),
            Key::EditNode("".into()),
            Key::DeleteNode("".into()),
            Key::ListPods("".into()),
            Key::Nominate("".into()),
            Key::Evict("".into()),
            Key::DeletePod("".into()),
            Key::EditPod("".into()),
            Key::SaveEvictions,
            Key::SaveRoutes,
            Key::PoolStatus("".into()),
            Key::DeadlineStatus("".into()),
        ];
        let released = "CreateClaim SaveProgress DeleteClaim ReleaseClaim Launch Terminate EditNode DeleteNode ListPods \
            Nominate Evict DeletePod EditPod SaveEvictions SaveRoutes PoolStatus DeadlineStatus";
        assert_eq!(keys.map(|key| key.verb()).join(" "), released);
        assert_eq!([Scope::Launches, Scope::Review].map(Scope::as_str), ["Launches", "Review"]);
    }
}
