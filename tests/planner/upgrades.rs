//! When an upgrade moves each pod, and what it buys for them. The plans are made on Wednesday at noon, unless stated.

use tenon_model::Plan;
use tenon_tests::manifests::*;

use super::fixture::{Fixture, Summary, plan};

/// The test's nodes are m5.xlarge, which this pool no longer offers.
fn changed(rules: &str) -> Manifest {
    pool("default", "m6a.large, m6a.xlarge, m6a.2xlarge, m6a.4xlarge").with("spec.disruption", rules)
}

fn window(team: &str, hours: &str) -> Manifest {
    team_policy(team, &format!("{{module: 'builtin:maintenance-window', config: {{allow: ['{hours}']}}}}"))
}

/// A node with a pod of each team. The last of them may leave on Monday the 19th, at 02:00.
fn shared(node: &str) -> Vec<Manifest> {
    let pod = |team: &str| running(&format!("{team}-{node}"), "1", node).namespace(team);
    vec![member(node), pod("free"), pod("daily"), pod("weekly")]
}

fn teams(pool: Manifest) -> Vec<Manifest> {
    vec![pool, window("daily", "12:00-14:00"), window("weekly", "Mon 02:00-06:00")]
}

fn moved(plan: &Plan) -> Vec<&str> {
    plan.disruptions.iter().flat_map(|it| &it.moves).map(|it| it.pod.namespace()).collect()
}

#[test]
fn each_pod_takes_its_last_chance_before_its_node_can_end() {
    let at = |now: &str| Fixture::new(teams(changed("{}")).into_iter().chain(shared("n"))).at(now).plan();
    let wednesday = at("2026-01-14T12:00:00Z");
    assert!(wednesday.disruptions.is_empty() && wednesday.holder("n").contains("weekly"));
    assert_eq!(wednesday.held[0].until, "2026-01-19T02:00:00Z".parse().ok());
    assert_eq!(wednesday.review_at, "2026-01-18T12:00:00Z".parse().ok());
    assert_eq!(moved(&at("2026-01-18T12:00:00Z")), ["daily"]);

    let without_daily = || shared("n").into_iter().filter(|it| !it.to_string().contains("daily"));
    let at = |now: &str| Fixture::new(teams(changed("{}")).into_iter().chain(without_daily())).at(now).plan();
    assert_eq!(moved(&at("2026-01-18T21:59:00Z")), [""; 0]);
    assert_eq!(moved(&at("2026-01-18T22:00:00Z")), ["free"]);
}

#[test]
fn no_pod_waits_for_its_last_chance_before_max_hold() {
    // The weekly pod's window comes too late, so the node ends on Saturday at 13:00.
    let expired = |now: &str| {
        let pool = m5_pool().spec("expireAfter: 216h").with("spec.disruption", "maxHold: 85h");
        Fixture::new(teams(pool).into_iter().chain(shared("n"))).at(now).plan()
    };
    assert_eq!(moved(&expired("2026-01-15T12:00:00Z")), [""; 0]);
    assert_eq!(moved(&expired("2026-01-16T12:00:00Z")), ["daily"]);
}

#[test]
fn no_pod_waits_for_one_that_has_no_window_in_sight() {
    let always_busy = running("busy", "1", "n").annotations("tenon.dev/do-not-disrupt-during: '00:00-24:00'");
    let plan = plan([changed("{}"), member("n"), always_busy, running("free", "1", "n").namespace("free")]);
    assert_eq!(moved(&plan), ["free"]);
}

#[test]
fn no_pod_waits_on_a_node_that_has_a_deadline() {
    let deadline = "spec: {nodeSelector: {}, pace: 10%, deadline: '2026-01-30T00:00:00Z'}";
    let deadline = object("tenon.dev/v1", "NodeDeadline", "fix", deadline);
    assert_eq!(moved(&plan(teams(m5_pool()).into_iter().chain(shared("n")).chain([deadline]))), ["daily", "free"]);
}

#[test]
fn by_default_only_drains_with_no_known_end_count_against_max_staged() {
    let staged = |rules: &str, more: Option<Manifest>| {
        let nodes = ["x", "y", "z"].into_iter().flat_map(shared);
        let pool = changed(rules).with("spec.disruption", "budgets: [{nodes: '100%'}]");
        Fixture::new(teams(pool).into_iter().chain(nodes).chain(more))
            .at("2026-01-18T12:00:00Z")
            .plan()
            .disrupted()
            .len()
    };
    let closed = object("policy/v1", "PodDisruptionBudget", "all", "spec: {selector: {}, maxUnavailable: 0}");
    assert_eq!(staged("{}", None), 3);
    assert_eq!(staged("maxStaged: '2'", None), 2);
    assert_eq!(staged("{}", Some(closed.namespace("free"))), 1);
}

/// Four nodes whose pods would fill one m6a.4xlarge, or with these DaemonSets four nodes that cost twice as much.
fn four_nodes() -> impl Iterator<Item = Manifest> {
    let nodes = ["w", "x", "y", "z"].into_iter().flat_map(|name| [member(name), running(name, "3500m", name)]);
    nodes.chain([daemon("logs", "450m")])
}

#[test]
fn a_batch_buys_a_node_of_the_fleet_that_the_upgrade_ends_with() {
    let first = plan(four_nodes().chain([changed("budgets: [{nodes: '1'}]")]));
    assert_eq!((first.disrupted().len(), first.replacements()), (1, vec!["m6a.4xlarge"]));
    let limited = plan(four_nodes().chain([changed("budgets: [{nodes: '1'}]").limits("cpu: 24")]));
    assert_eq!(limited.replacements(), ["m6a.2xlarge"]);
}

#[test]
fn no_room_is_bought_for_pods_that_leave_days_later() {
    let later = ["x", "y", "z"].map(|name| [member(name), running(name, "3500m", name).namespace("weekly")]);
    let now = [member("w"), running("w", "3500m", "w"), daemon("logs", "450m")];
    assert_eq!(plan(teams(changed("{}")).into_iter().chain(later.concat()).chain(now)).replacements(), ["m6a.2xlarge"]);
}

#[test]
fn the_next_batch_uses_the_room_on_a_node_that_is_starting() {
    let starting = node("new", A).in_flight_for("default").labels(&format!("{TYPE}: m6a.xlarge"));
    let plan = plan([changed("{}"), starting, member("n"), running("a", "1", "n")]);
    assert_eq!((plan.disrupted(), plan.replacements()), (vec!["n"], Vec::new()));
}

#[test]
fn pods_that_seldom_may_move_share_nodes_at_a_small_premium() {
    // Two nodes of half the size cost 2% more than one.
    let dearer = "spec: {module: 'builtin:pricing', config: {discounts: [{instanceTypes: [m5.2xlarge], percent: 2}]}}";
    let launched = |rules: &str, hours: &str| {
        let pool = pool("default", "m5.xlarge, m5.2xlarge").with("spec", rules);
        let prices = object("tenon.dev/v1", "PlatformPolicy", "prices", dearer);
        let apps = ["free", "team"].map(|team| pods("app", 3, "1").namespace(team));
        let plan = plan([pool, prices, window("team", hours)].into_iter().chain(apps));
        let teams = |pods: &[tenon_model::PodId]| pods.iter().filter(|it| it.namespace() == "team").count();
        let mut found: Vec<_> = plan.launches.iter().map(|it| (it.pods.len(), teams(&it.pods))).collect();
        found.sort_unstable();
        found
    };
    assert_eq!(launched("{}", "Mon 02:00-06:00"), [(3, 0), (3, 3)]);
    assert_eq!(launched("{}", "06:00-22:00"), [(6, 3)]);
    assert_eq!(launched("maxPremium: 1%", "Mon 02:00-06:00"), [(6, 3)]);
}
