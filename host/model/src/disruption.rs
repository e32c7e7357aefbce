//! The rules for taking nodes away: a pool's own, and the PDBs, deadlines and pauses that apply across pools.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::{NodePoolName, Reason, Recurrence, Selector, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct DisruptionRules {
    pub consolidation: Consolidation,
    /// Here and below, `None` is never.
    pub consolidate_after: Option<SignedDuration>,
    pub expire_after: Option<SignedDuration>,
    pub termination_grace_period: Option<SignedDuration>,
    pub max_hold: Option<SignedDuration>,
    pub budgets: Vec<Budget>,
    /// `None` limits only the staged drains that have no known end.
    pub max_staged: Option<Portion>,
    /// A share of the removed nodes' price.
    pub min_savings: f64,
    /// In dollars, for an ordinary replica.
    pub eviction_cost: f64,
    /// The same, for one whose spot node is taken back. With zero, the risk of that is ignored.
    pub interruption_cost: f64,
    /// Whether scale-downs and new pods are steered so that nodes empty by themselves.
    pub steering: bool,
    /// Whether a node that must go may be drained first, when its replacement needs its slot.
    pub drains_first: bool,
    pub canary: CanaryRules,
}

impl Default for DisruptionRules {
    fn default() -> Self {
        Self {
            consolidation: Consolidation::WhenEmptyOrUnderutilized,
            consolidate_after: Some(SignedDuration::ZERO),
            expire_after: Some(SignedDuration::from_hours(720)),
            termination_grace_period: None,
            max_hold: Some(SignedDuration::from_hours(336)),
            budgets: vec![Budget { nodes: Portion::DEFAULT, active: None, reasons: Vec::new() }],
            max_staged: None,
            min_savings: 0.1,
            eviction_cost: 0.05,
            interruption_cost: 0.05,
            steering: true,
            drains_first: false,
            canary: Default::default(),
        }
    }
}

impl DisruptionRules {
    /// For the nodes of a pool that is deleted or unreadable. Their pool may never have let them expire.
    pub fn without_a_pool() -> Self {
        Self { expire_after: None, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consolidation {
    WhenEmpty,
    WhenEmptyOrUnderutilized,
    Balanced,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    pub nodes: Portion,
    /// `None` for always.
    pub active: Option<Recurrence>,
    /// Empty for all.
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portion {
    Count(u32),
    Percent(u32),
}

impl Portion {
    pub const DEFAULT: Self = Self::Percent(10);

    /// Rounded up.
    pub fn of(self, total: usize) -> usize {
        match self {
            Self::Count(count) => count as usize,
            Self::Percent(percent) => (total * percent as usize).div_ceil(100),
        }
    }
}

/// A PodDisruptionBudget.
#[derive(Clone, Debug, PartialEq)]
pub struct PodBudget {
    pub selector: Selector,
    pub allowance: Allowance,
    /// Whether pods that are not ready may go whatever the allowance.
    pub spares_only_ready: bool,
    /// Whether its status reports all the ready pods that it asks for. The others may then go too.
    pub is_met: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    /// As the cluster's disruption controller reports it.
    Reported(u32),
    /// A manifest has no status, so the allowance is worked out from the pods.
    MinAvailable(Portion),
    MaxUnavailable(Portion),
}

/// A NodeDeadline: the platform's order to have some nodes replaced by a certain time.
#[derive(Clone, Debug, PartialEq)]
pub struct Deadline {
    pub name: Text,
    pub nodes: Selector,
    /// Later nodes are the replacements. `None` selects nodes of any age.
    pub created_before: Option<Timestamp>,
    pub at: Timestamp,
    /// How many of the selected nodes may drain at once, from the deadline on.
    pub pace: Portion,
    pub overrides_pod_budgets: bool,
    /// Whether it is only a preview.
    pub audit: bool,
    pub message: Text,
}

impl Deadline {
    /// How long before scheduled maintenance a node is drained whatever its pods say. A replacement must start, and
    /// PodDisruptionBudgets may let the pods go only one by one.
    const MAINTENANCE_LEAD: SignedDuration = SignedDuration::from_hours(1);

    /// For one node, whose instance the cloud stops or reboots at `start`.
    pub fn before_maintenance(start: Timestamp) -> Self {
        Self {
            name: Text::default(),
            nodes: Selector::nothing(),
            created_before: None,
            at: crate::after(start, -Self::MAINTENANCE_LEAD),
            pace: Portion::Percent(100),
            overrides_pod_budgets: false,
            audit: false,
            message: Text::default(),
        }
    }
}

/// A DisruptionPause.
#[derive(Clone, Debug, PartialEq)]
pub struct Pause {
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DisruptionControls {
    /// By `namespace/name`.
    pub pod_budgets: BTreeMap<Text, PodBudget>,
    pub deadlines: BTreeMap<Text, Deadline>,
    pub pauses: BTreeMap<Text, Pause>,
}

impl DisruptionControls {
    /// The pause in force that ends last.
    pub fn pause(&self, now: Timestamp) -> Option<(&Text, &Pause)> {
        let end = |pause: &Pause| pause.until.unwrap_or(Timestamp::MAX);
        self.pauses.iter().filter(|(_, pause)| end(pause) > now).max_by_key(|(_, pause)| end(pause))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CanaryRules {
    /// With zero, no node has to prove itself.
    pub nodes: u32,
    pub soak: SignedDuration,
    /// How long a new node or a pod on it may fail to be Ready.
    pub ready_timeout: SignedDuration,
    /// The pool whose rollouts must finish first.
    pub after: Option<NodePoolName>,
}

impl Default for CanaryRules {
    fn default() -> Self {
        Self {
            nodes: 1,
            soak: SignedDuration::from_mins(10),
            ready_timeout: SignedDuration::from_mins(10),
            after: None,
        }
    }
}
