//! The bugs that show the checks at work. Each makes the controller behave as if it had the bug, by changing what it sees
//! or says.

use jiff::SignedDuration;
use tenon_control::Command;
use tenon_model::{Change, Portion, keys};

use super::breach::Breach;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    IgnoresLimits,
    IgnoresBudgets,
    ReadsOneBudget,
    DeletesPods,
    IgnoresPolicies,
    ForgetsTokens,
    MissesBoundPods,
    MissesPendingPods,
    MissesUpgrades,
    MissesDeadlines,
    MissesConditions,
    KeepsEmptyNodes,
    NeverTerminates,
    KeepsTaints,
    ExpiresEarly,
    MissesDeletionCosts,
    KeepsMarks,
    MarksAtOnce,
}

/// Each with the check that must find it.
pub const PLANTED: [(Bug, Breach); 19] = [
    (Bug::IgnoresLimits, Breach::Limit),
    (Bug::IgnoresBudgets, Breach::Budget),
    (Bug::ReadsOneBudget, Breach::Budget),
    (Bug::DeletesPods, Breach::PodBudget),
    (Bug::IgnoresPolicies, Breach::Window),
    (Bug::ForgetsTokens, Breach::TwoInstances),
    (Bug::MissesBoundPods, Breach::KilledPod),
    (Bug::MissesPendingPods, Breach::PodPending),
    (Bug::MissesUpgrades, Breach::Outdated),
    (Bug::MissesDeadlines, Breach::MissedDeadline),
    (Bug::MissesConditions, Breach::BrokenNode),
    (Bug::KeepsEmptyNodes, Breach::IdleNode),
    (Bug::NeverTerminates, Breach::Leak),
    (Bug::KeepsTaints, Breach::Leak),
    (Bug::ExpiresEarly, Breach::Churn),
    (Bug::IgnoresPolicies, Breach::HeldPodMarked),
    (Bug::KeepsMarks, Breach::HeldPodMarked),
    (Bug::MissesDeletionCosts, Breach::ForeignPodMarked),
    (Bug::MarksAtOnce, Breach::MarkRate),
];

impl Bug {
    pub fn distort(self, change: &mut Change) {
        match (self, change) {
            (Self::IgnoresLimits, Change::Pool(_, Some(pool))) => pool.limits = Default::default(),
            (Self::IgnoresBudgets, Change::Pool(_, Some(pool))) => {
                pool.disruption.budgets.iter_mut().for_each(|budget| budget.nodes = Portion::Count(99));
            }
            (Self::ReadsOneBudget, Change::Pool(_, Some(pool))) => pool.disruption.budgets.truncate(1),
            (Self::ExpiresEarly, Change::Pool(_, Some(pool))) => {
                pool.disruption.expire_after = Some(SignedDuration::from_hours(1));
            }
            (Self::KeepsEmptyNodes, Change::Pool(_, Some(pool))) => pool.disruption.consolidate_after = None,
            (Self::MissesUpgrades, Change::Class(_, Some(class))) => (class.digest, class.fields) = Default::default(),
            (Self::MissesDeadlines, Change::Deadline(_, deadline)) => *deadline = None,
            (Self::MissesConditions, Change::Node(_, Some(node))) => node.unhealthy = None,
            (Self::DeletesPods, Change::PodBudget(_, budget)) => *budget = None,
            (Self::MissesPendingPods, Change::Pod(_, Some(it))) => it.unschedulable = false,
            (Self::MissesDeletionCosts, Change::Pod(_, Some(it))) => {
                std::sync::Arc::make_mut(&mut it.pod.shape).annotations = Default::default();
            }
            (Self::MissesBoundPods, Change::Pod(_, pod)) => drop(pod.take_if(|it| it.pod.node.is_some())),
            _ => {}
        }
    }

    /// `word` must be new each time.
    pub fn garble(self, command: &mut Command, word: impl FnOnce() -> u64) {
        match (self, &mut *command) {
            (Self::DeletesPods, Command::Evict { pod, uid }) => {
                *command = Command::DeletePod { pod: pod.clone(), uid: uid.clone(), grace: None };
            }
            (Self::KeepsMarks, Command::MarkPod { annotations, .. }) => {
                annotations.retain(|(_, value)| value.is_some())
            }
            (Self::MarksAtOnce, Command::Nominate { pod, version, .. }) => {
                *command = Command::MarkPod { pod: pod.clone(), version: version.clone(), annotations: Vec::new() };
            }
            (Self::ForgetsTokens, Command::Launch(claim)) => claim.request.token = word().to_string().into(),
            (Self::NeverTerminates, Command::Terminate(claim, _)) => **claim = Default::default(),
            (Self::MissesBoundPods, Command::ListPods(node)) => *node = "another".into(),
            (Self::KeepsTaints, Command::EditNode(_, edit)) => {
                edit.remove_taints.retain(|key| *key != keys::QUEUED_TAINT)
            }
            _ => {}
        }
    }
}
