//! The plan checker: slow, plain, and sharing no logic with the planner.
//!
//! It builds the cluster as it will be once the planned nodes have joined, and then binds the pods
//! one by one, in the plan's witness order, through kube-scheduler's filters.

mod accounts;
mod departure;
mod devices;
mod fit;
mod holds;
mod host;
mod matching;
mod neighbours;
mod node_budgets;
mod pod_budgets;
mod pools;
mod replay;

use std::fmt;

use jiff::Timestamp;
use tenon_model::{Launch, Plan, PlanInput, Policies};

pub use self::host::{Guest, Host};
pub use self::replay::{hosts_before_binding, pending_bindings};

/// What a plan can get wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    EachPodOnce,
    Names,
    Cost,
    Disruption,
    Offering,
    MinValues,
    Limits,
    Slots,
    ClosedNode,
    Unsupported,
    Fargate,
    Resources,
    Devices,
    NodeAffinity,
    Taints,
    HostPorts,
    Volumes,
    AttachLimits,
    Spread,
    Affinity,
    AntiAffinity,
    NodeBudget,
    MaxStaged,
    Pace,
    PodBudget,
    Pause,
    Annotation,
    Hours,
    Destination,
}

#[derive(Debug)]
pub struct Violation {
    pub rule: Rule,
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.rule, self.detail)
    }
}

impl Violation {
    fn within(self, context: impl fmt::Display) -> Self {
        Self { detail: format!("{context}: {}", self.detail), ..self }
    }
}

type Verdict<T = ()> = Result<T, Violation>;

/// Returns a violation of the rule unless the condition holds.
macro_rules! require {
    ($condition:expr, $rule:ident, $($detail:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::checker::Violation { rule: $crate::checker::Rule::$rule, detail: format!($($detail)*) });
        }
    };
}
use require;

/// Finds the first thing wrong with a plan. The snapshot's supplies must carry the prices that it was made with.
pub fn check(plan_input: &PlanInput<'_>, plan: &Plan) -> Result<(), Violation> {
    accounts::each_pod_once(plan_input, plan)?;
    accounts::unique_names(plan_input, plan)?;
    accounts::disruptions(plan_input, plan)?;
    pools::launches(plan_input, plan)?;
    replay::replay(plan_input, plan)?;
    replay::alternatives(plan_input, plan)?;
    accounts::cost(plan_input, plan)
}

/// Finds the first disruption that something should have stopped. The plan must have passed [`check`].
pub fn check_restraints(
    plan_input: &PlanInput<'_>,
    plan: &Plan,
    policies: &dyn Policies,
    now: Timestamp,
) -> Result<(), Violation> {
    holds::check(plan_input, plan, policies, now)?;
    node_budgets::check(plan_input, plan, now)?;
    pod_budgets::check(plan_input, plan, now)
}

/// The launches for pending pods, and then the replacements.
fn all_launches(plan: &Plan) -> impl Iterator<Item = &Launch> {
    plan.launches.iter().chain(plan.disruptions.iter().flat_map(|disruption| &disruption.replacements))
}
