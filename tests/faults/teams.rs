//! What the teams allow. The same rules exist in native code, which is quick enough for many thousands of runs, and as
//! built-in policies. Either can be made to fail.

use std::cell::Cell;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::*;
use tenon_tests::manifests::{Manifest, object, team_policy};

/// `even` and `odd` have windows that never overlap, and `never` has none.
pub const TEAMS: [&str; 7] = ["free", "free", "free", "even", "odd", "never", PICKY];
/// In some runs, its policy comes to refuse every instance type.
pub const PICKY: &str = "picky";
const WINDOW_SECONDS: i64 = 1800;

pub fn is_protected(team: &str, now: Timestamp) -> bool {
    let is_even = now.as_second() / WINDOW_SECONDS % 2 == 0;
    team == "never" || team == if is_even { "odd" } else { "even" }
}

pub fn built_in_policies(is_picky: bool) -> Vec<Manifest> {
    let policy =
        |team, module, config: &str| team_policy(team, &format!("{{module: 'builtin:{module}', config: {config}}}"));
    let half_hour = |minute| format!("{{allow: [{{schedule: '{minute} * * * *', duration: 30m}}]}}");
    let prices = "spec: {module: 'builtin:pricing', config: {discounts: [{instanceTypes: ['c5.*'], percent: 30}]}}";
    vec![
        policy("even", "maintenance-window", &half_hour(0)),
        policy("odd", "maintenance-window", &half_hour(30)),
        policy("never", "maintenance-window", "{deny: ['00:00-24:00']}"),
        policy("free", "consolidation-guard", "{minPodAge: 10m}"),
        policy(PICKY, "instance-filter", if is_picky { "{deny: ['*']}" } else { "{prefer: ['m5.*']}" }),
        object("tenon.dev/v1", "PlatformPolicy", "prices", prices),
    ]
}

fn id(team: &str) -> PolicyId {
    PolicyId { namespace: Some(team.into()), name: "rules".into() }
}

/// One team's answer about every pool. `tiers` gives it from the number of a pool's offerings.
fn ruling(team: &str, pools: &[Arc<PoolOfferings>], tiers: impl Fn(usize) -> Option<Vec<u16>>) -> PoolSelections {
    let selection = |offered: &PoolOfferings| {
        Arc::new(PoolSelection {
            scores: None,
            revision: 0,
            policy: id(team),
            audit: false,
            reason: "no".into(),
            tiers: tiers(offered.offerings.len()),
        })
    };
    pools.iter().map(|offered| selection(offered)).enumerate().collect()
}

/// Gives a team's shapes the ruling in place of what they had.
fn overrule(
    selections: Option<Vec<PoolSelections>>,
    shapes: &[&Shape],
    team: &str,
    ruling: &PoolSelections,
) -> Vec<PoolSelections> {
    let mut selections = selections.unwrap_or_else(|| vec![PoolSelections::default(); shapes.len()]);
    let its_own = selections.iter_mut().zip(shapes).filter(|(_, shape)| &*shape.namespace == team);
    its_own.for_each(|(selection, _)| *selection = ruling.clone());
    selections
}

fn objection(team: &str, pod: usize, until: Option<Timestamp>) -> Objection {
    Objection { is_pending: false, policy: id(team), audit: false, reason: "not now".into(), until, pods: vec![pod] }
}

pub struct NativeRules {
    pub is_picky: bool,
}

impl Policies for NativeRules {
    fn select_instances(
        &self,
        pools: &[Arc<PoolOfferings>],
        shapes: &[&Shape],
        _: &dyn ClusterFacts,
    ) -> Option<Vec<PoolSelections>> {
        let refusal = || ruling(PICKY, pools, |offerings| Some(vec![PoolSelection::REFUSED; offerings]));
        self.is_picky.then(|| overrule(None, shapes, PICKY, &refusal()))
    }

    fn check_maintenance(
        &self,
        now: Timestamp,
        _: Reason,
        pods: &[Disturbed<'_>],
        _: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        let next_window = Timestamp::from_second((now.as_second() / WINDOW_SECONDS + 1) * WINDOW_SECONDS).ok();
        let teams = pods.iter().map(|(pod, _)| &*pod.shape.namespace).enumerate();
        let protected = teams.filter(|(_, team)| is_protected(team, now));
        protected.map(|(pod, team)| objection(team, pod, next_window.filter(|_| team != "never"))).collect()
    }
}

/// Some policies, of which one team's may be giving no answers.
pub struct Fallible<'a> {
    pub policies: Box<dyn Policies>,
    pub failing: &'a Cell<Option<&'static str>>,
}

impl Policies for Fallible<'_> {
    fn filters_instances(&self) -> bool {
        self.policies.filters_instances()
    }

    fn states_limits(&self) -> bool {
        self.policies.states_limits()
    }

    fn limits(&self, namespace: &Text, cluster: &dyn ClusterFacts) -> Vec<TeamLimits> {
        self.policies.limits(namespace, cluster)
    }

    fn price(&self, offered: &Arc<PoolOfferings>) -> Priced {
        self.policies.price(offered)
    }

    fn select_instances(
        &self,
        pools: &[Arc<PoolOfferings>],
        shapes: &[&Shape],
        cluster: &dyn ClusterFacts,
    ) -> Option<Vec<PoolSelections>> {
        let selections = self.policies.select_instances(pools, shapes, cluster);
        let Some(team) = self.failing.get() else { return selections };
        Some(overrule(selections, shapes, team, &ruling(team, pools, |_| None)))
    }

    fn check_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        let mut objections = self.policies.check_maintenance(now, reason, pods, cluster);
        let teams = pods.iter().map(|(pod, _)| &*pod.shape.namespace).enumerate();
        let unanswered = teams.filter(|(_, team)| self.failing.get() == Some(team));
        objections.extend(unanswered.map(|(pod, team)| objection(team, pod, None)));
        objections
    }

    fn forecast_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Forecast> {
        self.policies.forecast_maintenance(now, reason, pods, cluster)
    }

    fn review_consolidation(
        &self,
        now: Timestamp,
        proposal: &Proposal<'_>,
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        self.policies.review_consolidation(now, proposal, cluster)
    }
}
