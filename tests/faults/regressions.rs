//! Bugs that the seeded runs once found, each with the few faults that bring it about.

use std::cell::Cell;

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_machine::{Fault, FaultKind};
use tenon_model::{Change, Condition, Deadline, NoPolicies, NodeClaim, Portion, Requirement, Selector, Text, keys};
use tenon_scenario::{Action, Mishap, NodeChoice, Scenario, When};
use tenon_sim::{Fate, Link, Summary, World};
use tenon_tests::manifests::*;

use super::checks::Checks;
use super::clusters::{START, setup_of};

const LENGTH: SignedDuration = SignedDuration::from_hours(8);

fn minute(minutes: i64) -> Timestamp {
    START + SignedDuration::from_mins(minutes)
}

fn at(seconds: i64, action: Action) -> (When, Action) {
    (When::After(SignedDuration::from_secs(seconds)), action)
}

fn scale(app: &str, replicas: u32) -> Action {
    Action::Scale(format!("default/{app}").into(), replicas)
}

fn sell_out(instance_type: &str, seconds: i64) -> Action {
    Action::SellOut(vec![instance_type.into()], SignedDuration::from_secs(seconds))
}

fn upgrade() -> Action {
    Action::Upgrade("default".into())
}

fn delete_node_of(app: &str, force: bool) -> Action {
    Action::Strike(NodeChoice::Hosting(format!("default/{app}").into(), 1), Mishap::NodeDeleted { force })
}

struct Script<'a> {
    /// Which commands fail.
    throttles: &'a dyn Fn(&World, &Command) -> bool,
    /// Which instance has the `flaw` from its launch, counted from one.
    flawed: usize,
    flaw: Fault,
    /// The controller dies at its first command from then on, and is down for so long.
    outage: Option<(Timestamp, SignedDuration)>,
    distort: fn(&mut Change),
    /// Called at every moment.
    watch: &'a dyn Fn(&World),
    checks: Checks,
    launches: usize,
    throttled: usize,
}

impl Default for Script<'_> {
    fn default() -> Self {
        let checks = Checks::new(START + LENGTH, false);
        Self {
            throttles: &|_, _| false,
            flawed: 0,
            flaw: FaultKind::NeverJoins.into(),
            outage: None,
            distort: |_| {},
            watch: &|_| {},
            checks,
            launches: 0,
            throttled: 0,
        }
    }
}

impl Script<'_> {
    /// Under all the checks of the seeded runs.
    #[track_caller]
    fn play(&mut self, manifests: &[Manifest], events: Vec<(When, Action)>) -> Summary {
        let scenario = Scenario { start: START, duration: Some(LENGTH), events, ..Scenario::default() };
        let (summary, _) =
            tenon_sim::run(&setup_of(&[&[class()], manifests].concat(), scenario, vec![&NoPolicies]), self);
        assert_eq!(self.checks.findings.0, []);
        summary
    }
}

impl Link for Script<'_> {
    fn relay(&mut self, mut change: Change, _: Timestamp) -> Vec<Change> {
        self.checks.change(&change);
        (self.distort)(&mut change);
        vec![change]
    }

    fn fate(&mut self, world: &World, command: &mut Command) -> Fate {
        if (self.throttles)(world, command) {
            self.throttled += 1;
            return Fate::Throttled;
        }
        self.checks.command(world, command);
        Fate::Delivered
    }

    fn crash(&mut self, _: &Command, now: Timestamp) -> Option<SignedDuration> {
        self.outage.take_if(|(from, _)| *from <= now).map(|(_, downtime)| downtime)
    }

    fn flaws(&mut self, _: &NodeClaim, now: Timestamp) -> Vec<(Timestamp, Fault)> {
        self.launches += 1;
        Vec::from_iter((self.launches == self.flawed).then_some((now, self.flaw)))
    }

    fn watch(&mut self, world: &World) {
        (self.watch)(world);
        self.checks.state(world);
    }
}

#[test]
fn a_limit_counts_the_type_that_was_launched_and_not_the_first_choice() {
    let pool = pool("default", "m5.large, m5.xlarge").limits("cpu: 4");
    let events = vec![at(0, sell_out("m5.large", 10)), at(20, scale("web", 2))];
    let summary = Script::default().play(&[pool, pods("web", 1, "1500m")], events);
    assert_eq!(summary.launches, 1);
}

#[test]
fn a_limit_counts_an_instance_that_is_given_up_until_it_has_ended() {
    let throttles =
        &|world: &World, command: &Command| matches!(command, Command::Terminate(..)) && world.now < minute(25);
    let mut script = Script { throttles, flawed: 1, ..Script::default() };
    let summary = script.play(&[pool("default", "m5.large").limits("nodes: 1"), pods("web", 1, "1")], vec![]);
    assert!(script.throttled > 0 && summary.launches == 2);
}

#[test]
fn a_limit_counts_an_instance_whose_node_has_vanished() {
    let manifests = [pool("default", "m5.large").limits("nodes: 1"), pods("web", 1, "1")];
    assert_eq!(Script::default().play(&manifests, vec![at(600, delete_node_of("web", true))]).launches, 2);
}

#[test]
fn a_pod_that_cannot_leave_a_deleted_node_does_not_keep_the_node_that_it_would_move_to() {
    let stuck = pods("stuck", 1, "500m").select(ZONE, A);
    let web = pods("web", 0, "1").select(ZONE, A).select(keys::POOL, "other");
    let manifests = [
        pool("default", "m5.large").weight(10),
        pool("other", "m5.large"),
        stuck,
        pod_budget("stuck", "maxUnavailable: 0"),
        web,
    ];
    let events = vec![at(300, scale("web", 1)), at(600, delete_node_of("stuck", false)), at(900, upgrade())];
    assert_eq!(Script::default().play(&manifests, events).total.evictions, 1);
}

#[test]
fn no_node_is_kept_for_a_pod_that_cannot_leave_a_deleted_node_until_it_can() {
    let pool = pool("default", "m5.large").with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '2'}]}");
    let watch = &|world: &World| {
        assert!(!(minute(40)..minute(60)).contains(&world.now) || world.running.len() == 1, "at {}", world.now);
    };
    let manifests = [pool, pods("web", 1, "1"), pod_budget("web", "minAvailable: 1")];
    let events = vec![at(600, delete_node_of("web", false)), at(3600, scale("web", 2))];
    assert_eq!(Script { watch, ..Script::default() }.play(&manifests, events).total.evictions, 1);
}

/// A restart would launch it again.
#[test]
fn a_limit_counts_a_sold_out_claim_until_its_deletion_is_stored() {
    let throttles =
        &|world: &World, command: &Command| matches!(command, Command::DeleteNodeClaim(_)) && world.now < minute(10);
    let watch = &|world: &World| assert!(world.claims.values().filter(|it| it.deleted_at.is_none()).count() <= 1);
    let mut script = Script { throttles, watch, ..Script::default() };
    script.play(
        &[pool("default", "m5.large").limits("nodes: 1"), pods("web", 1, "1")],
        vec![at(0, sell_out("m5.large", 10))],
    );
    assert!(script.throttled > 0);
}

#[test]
fn a_move_that_is_called_off_keeps_its_place_in_the_budget_until_that_is_stored() {
    let throttles = &|world: &World, command: &Command| {
        let Command::SaveStatus { claim, status, .. } = command else { return false };
        world.now < minute(40) && !status.is_moving() && world.claims.get(claim).is_some_and(|it| it.status.is_moving())
    };
    let mut script = Script { throttles, flawed: 3, ..Script::default() };
    let pool = pool("default", "m5.large").with("spec.disruption", "budgets: [{nodes: '1'}]");
    script.play(&[pool, pods("web", 2, "1500m")], vec![at(600, upgrade())]);
    assert!(script.throttled > 0);
}

#[test]
fn the_simulator_notices_an_upgrade_between_a_claim_and_its_launch() {
    let throttles = &|world: &World, command: &Command| matches!(command, Command::Launch(_)) && world.now < minute(2);
    let watch = &|world: &World| {
        let is_first_boot = world.claims.len() == 1 && world.nodes.is_empty();
        assert!(!is_first_boot || world.running.values().all(|instance| instance.outdated_since.is_some()));
    };
    let mut script = Script { throttles, watch, ..Script::default() };
    let summary = script.play(&[pool("default", "m5.large"), pods("web", 1, "1")], vec![at(60, upgrade())]);
    assert!(matches!(&summary.rollouts[..], [rollout] if rollout.end.is_some()), "{:?}", summary.rollouts);
}

/// After a restart the Node would seem to be nobody's. With a finalizer it would leak, and with pods those would be killed.
#[test]
fn a_node_is_neither_held_nor_opened_until_its_instance_is_stored() {
    let throttles = &|world: &World, command: &Command| {
        let is_stored = world.claims.values().any(|claim| claim.status.instance.is_some());
        assert!(is_stored || !matches!(command, Command::EditNode(..)), "{command:?}");
        matches!(command, Command::SaveStatus { .. }) && world.now < minute(5)
    };
    let has_waited = Cell::new(false);
    let watch = &|world: &World| {
        has_waited.update(|it| it || (world.now < minute(5) && world.nodes.values().any(|it| it.ready)))
    };
    Script { throttles, watch, ..Script::default() }.play(&[pool("default", "m5.large"), pods("web", 1, "1")], vec![]);
    assert!(has_waited.get());
}

/// Pods may be arriving on it, which the watch has yet to show.
#[test]
fn a_replacement_that_is_open_outlives_a_move_that_is_called_off() {
    let opened: Cell<Option<Text>> = Cell::new(None);
    let watch = &|world: &World| {
        let is_new = |node: &&tenon_model::Node| node.labels.get(TYPE) == Some("m5.xlarge");
        let open = world.nodes.values().filter(is_new).find(|node| !node.has_taint(keys::UNREGISTERED_TAINT));
        let name = opened.take().or_else(|| open.filter(|_| world.now < minute(24)).map(|node| node.name.to_text()));
        assert!(name.as_ref().is_none_or(|name| world.nodes.get(&**name).is_some_and(|node| !node.deleting)));
        opened.set(name);
    };
    let smaller = super::clusters::read(&[class(), pool("default", "m5.xlarge")]).cluster().resources.changes();
    let smaller = smaller.into_iter().find(|change| matches!(change, Change::Pool(..))).unwrap();
    let events = vec![at(600, Action::Apply("NodePool".into(), Box::new(smaller)))];
    let summary = Script { watch, flawed: 3, ..Script::default() }
        .play(&[pool("default", "m5.2xlarge"), pods("web", 2, "3")], events);
    assert!(opened.take().is_some() && summary.launches == 4, "{summary:?}");
}

/// The controller is not shown that running pods keep apart, so kube-scheduler undoes each of its moves.
#[test]
fn consolidation_that_goes_round_in_circles_ends() {
    let distort = |change: &mut Change| {
        if let Change::Pod(_, Some(it)) = change
            && it.pod.node.is_some()
        {
            std::sync::Arc::make_mut(&mut it.pod.shape).constraints = Default::default();
        }
    };
    let pool = pool("default", "m5.large").with("spec.disruption", "consolidateAfter: 0s");
    let summary =
        Script { distort, ..Script::default() }.play(&[pool, pods("web", 2, "500m").apart(HOST, "web")], vec![]);
    assert!(summary.total.evictions > 1, "{summary:?}");
}

#[test]
fn a_deadline_selects_a_node_that_was_launched_before_it_and_joined_later() {
    let events = vec![deadline_from(10, Selector::default(), minute(30))];
    let summary = Script::default().play(&[pool("default", "m5.large"), pods("web", 1, "1")], events);
    assert_eq!(summary.launches, 2);
}

#[test]
fn a_deleted_node_that_a_budget_pins_is_still_repaired() {
    let closed = pod_budget("web", "{maxUnavailable: 0, selector: {matchLabels: {app: web}}}");
    let broken = Mishap::Fault(FaultKind::KernelNotReady.into());
    let events = vec![
        at(600, delete_node_of("web", false)),
        at(900, Action::Strike(NodeChoice::Hosting("default/web".into(), 1), broken)),
    ];
    let summary = Script::default().play(&[pool("default", "m5.large"), pods("web", 1, "1"), closed], events);
    assert_eq!(summary.total.evictions, 1);
}

#[test]
fn a_successor_that_never_comes_keeps_a_deleted_node_only_until_max_hold() {
    let pool = pool("default", "m5.large").with("spec.disruption", "maxHold: 1h");
    let web = pods("web", 1, "1").annotations("tenon.dev/surge: 'true'");
    let watch = &|world: &World| assert!(world.now < minute(90) || world.nodes.values().all(|node| !node.deleting));
    let events = vec![at(500, sell_out("m5.large", 7200)), at(600, delete_node_of("web", false))];
    let summary = Script { watch, ..Script::default() }.play(&[pool, web], events);
    assert_eq!(summary.total.evictions, 1);
}

/// No node may go for two hours, by when those that drifted early are past `maxHold`. Then one may go at a time.
fn frozen_pool() -> Manifest {
    let pool = open_pool("default").require(TYPE, "In", "m5.large").require(CAPACITY, "In", "on-demand");
    let budgets = "[{nodes: '1'}, {nodes: '0', schedule: '0 0 * * *', duration: 2h}]";
    pool.with("spec.disruption", &format!("{{maxHold: 1h, budgets: {budgets}}}"))
}

#[test]
fn an_overdue_surge_awaits_its_successor_however_long_the_new_node_took() {
    let pool = pool("default", "m5.large").with("spec.disruption", "maxHold: 2m");
    let manifests = [pool, pods("web", 1, "1").annotations("tenon.dev/surge: 'true'")];
    let flaw = Fault { kind: FaultKind::NeverJoins, lasts: Some(SignedDuration::from_mins(7)) };
    let watch = &|world: &World| {
        assert!(world.now < minute(10) || world.pods.values().any(|it| it.pod.ready), "none serves at {}", world.now);
    };
    let mut script = Script { watch, flawed: 2, flaw, ..Script::default() };
    assert_eq!(script.play(&manifests, vec![at(600, delete_node_of("web", false))]).total.evictions, 1);
}

#[test]
fn an_overdue_surge_that_a_budget_refuses_does_not_keep_the_pools_budget() {
    for [web_zone, api_zone] in [[A, B], [B, A]] {
        let pool = frozen_pool().with("spec.disruption.canary", "nodes: 0");
        let web = pods("web", 1, "1").annotations("tenon.dev/surge: 'true'").select(ZONE, web_zone);
        let api = pods("api", 1, "1").select(ZONE, api_zone);
        let manifests = [pool, web, pod_budget("web", "maxUnavailable: 0"), api, pods("other", 0, "10m")];
        // The controller forgets old refusals when it decides, as it does all the time in a busy cluster.
        let churn = (120..=180).map(|minute| at(minute * 60, scale("other", minute as u32 % 2)));
        let events = churn.chain([at(600, upgrade())]).collect();
        let flaw = Fault { kind: FaultKind::PodsFail, lasts: Some(SignedDuration::from_hours(3)) };
        let watch = &|world: &World| assert!(world.now < minute(180) || !world.pods.contains_key("default/api-0"));
        let summary = Script { watch, flawed: 3, flaw, ..Script::default() }.play(&manifests, events);
        assert_eq!(summary.total.outdated_at_end, 0);
    }
}

/// Applied after so many seconds, for the nodes that were launched by then.
fn deadline_from(seconds: i64, nodes: Selector, due: Timestamp) -> (When, Action) {
    let deadline = Deadline {
        name: "fix".into(),
        nodes,
        created_before: Some(START + SignedDuration::from_secs(seconds)),
        at: due,
        pace: Portion::DEFAULT,
        overrides_pod_budgets: false,
        audit: false,
        message: "A fix.".into(),
    };
    at(seconds, Action::Apply("NodeDeadline".into(), Box::new(Change::Deadline("fix".into(), Some(deadline)))))
}

#[test]
fn a_deleted_node_that_a_budget_pins_does_not_use_up_a_deadlines_pace() {
    let pool = pool("default", "m5.large").with("spec.disruption", "budgets: [{nodes: '0'}]");
    let manifests = [pool, pods("web", 1, "1500m"), pod_budget("web", "maxUnavailable: 0"), pods("api", 1, "1500m")];
    let events = vec![at(600, delete_node_of("web", false)), deadline_from(660, Selector::default(), minute(30))];
    assert_eq!(Script::default().play(&manifests, events).total.evictions, 1);
}

#[test]
fn a_node_past_its_deadline_takes_the_budget_before_one_that_is_only_past_max_hold() {
    for zone in [A, B] {
        let manifests = [frozen_pool(), pods("a", 1, "1").select(ZONE, A), pods("b", 1, "1").select(ZONE, B)];
        let in_zone = Selector(vec![Requirement { key: ZONE.into(), condition: Condition::In(vec![zone.into()]) }]);
        let events = vec![at(600, upgrade()), deadline_from(660, in_zone, minute(120))];
        let watch = &|world: &World| assert!(world.claims.values().filter(|it| it.status.is_moving()).count() <= 1);
        assert_eq!(Script { watch, ..Script::default() }.play(&manifests, events).total.evictions, 2);
    }
}

#[test]
fn a_move_is_called_off_if_its_replacement_stalls_while_the_controller_is_down() {
    let pool = pool("default", "m5.large").with("spec.disruption.canary", "nodes: 0");
    let pool = pool.with("spec.template.spec.startupTaints", "[{key: example.com/mesh, effect: NoSchedule}]");
    let events = vec![at(600, upgrade()), deadline_from(720, Selector::default(), minute(20))];
    let outage = Some((minute(12), SignedDuration::from_mins(18)));
    let mut script = Script { flawed: 2, flaw: FaultKind::StartupTaintStays.into(), outage, ..Script::default() };
    let summary = script.play(&[pool, pods("web", 1, "1")], events);
    assert_eq!((script.outage, summary.launches, summary.total.evictions), (None, 3, 1));
}

#[test]
fn a_canary_that_has_lost_its_pods_is_not_paid_for_while_no_other_can_start() {
    let pool = pool("default", "m5.large").with("spec.disruption", "{consolidateAfter: 1m, canary: {soak: 10m}}");
    let manifests = [pool, pods("web", 2, "1500m"), pod_budget("web", "maxUnavailable: 0"), pods("api", 1, "1500m")];
    let summary = Script::default().play(&manifests, vec![at(600, upgrade()), at(900, scale("api", 0))]);
    assert_eq!((summary.launches, summary.total.evictions), (4, 1));
}
