//! What `tenon plan` prints.

use tenon_model::{ClassRef, LaunchRequest, NodeClaim, Resources};
use tenon_tests::manifests::*;

use super::support::{assert_has, plan, plan_at, run, stream};

#[test]
fn the_readmes_example_gives_each_team_its_types() {
    let plan = plan_at("examples/shop", &[], "");
    assert_eq!(plan["unschedulable"].as_array().unwrap().len(), 0);
    let launches = plan["launches"].as_array().unwrap();
    let is_intel =
        |launch: &serde_json::Value| matches!(&launch["instanceType"].as_str().unwrap()[1..4], "6i." | "7i.");
    assert!(launches.iter().filter(|launch| launch["pods"].to_string().contains("payments/")).all(is_intel));
    assert!(!launches.iter().all(is_intel));
    assert_eq!(launches.iter().map(|launch| launch["pods"].as_array().unwrap().len()).sum::<usize>(), 55);

    let table = run(&["plan", "-f", "examples/shop"], "");
    assert_eq!(table.stderr, "");
    assert_has(&table.success(), &[launches[0]["instanceType"].as_str().unwrap()]);
}

#[test]
fn the_table_gives_reasons_for_what_stays_pending_or_is_held() {
    let held = running("kept", "1", "n").annotations("karpenter.sh/do-not-disrupt: 'true'");
    let input = stream([pool("default", "m6a.large"), class(), pod("huge", "99"), member("n"), held]);
    assert_has(&run(&["plan", "-f", "-"], &input).success(), &["default/huge", "99", "Drifted", "do-not-disrupt"]);
}

#[test]
fn a_claim_without_a_node_counts_as_room() {
    let mut room = Resources::default();
    [("cpu", 2000), ("pods", 10)].into_iter().for_each(|(name, amount)| room.set(name, amount));
    let request = LaunchRequest {
        token: "token".into(),
        class: ClassRef { name: "default".into(), ..ClassRef::default() },
        instance_types: vec!["m5.large".into()],
        capacity_type: "on-demand".into(),
        allocatable: room,
        ..LaunchRequest::default()
    };
    let claim = NodeClaim { name: "coming".into(), pool: "default".into(), request, ..NodeClaim::default() };
    let claim = serde_json::json!(tenon_crd::NodeClaim::from(&claim));
    assert_eq!(plan(&(stream([m5_pool(), pod("a", "1")]) + &stream([claim])))["placements"][0]["node"], "coming");
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let input = stream([m5_pool(), pod("a", "1").spec(r#"nodeSelector: {team: "\e[2J"}"#)]);
    let printed = run(&["plan", "-f", "-"], &input).success();
    assert!(printed.contains("[2J") && !printed.contains('\u{1b}'), "{printed}");
}

#[test]
fn a_classs_status_says_where_and_whether_it_launches() {
    let with_status = |is_ready: &str, zone: &str| {
        let ready = format!(
            "{{type: Ready, status: '{is_ready}', reason: R, message: m, lastTransitionTime: '2026-01-01T00:00:00Z'}}"
        );
        let status = format!(
            "{{conditions: [{ready}], subnets: [{{id: s, zone: {zone}}}], amis: [{{id: a, architecture: amd64}}]}}"
        );
        stream([class().with("status", &status), m5_pool(), pod("a", "1")])
    };
    assert_eq!(plan(&with_status("True", B))["launches"][0]["zone"], B);
    assert_eq!(plan(&with_status("False", B))["launches"], serde_json::json!([]));
    assert_has(&run(&["plan", "-f-"], &with_status("True", "eu-west-1a")).stderr, &["eu-west-1a", "tenon catalog"]);
}

#[test]
fn an_unreadable_pool_in_a_snapshot_is_named_and_the_others_are_planned_for() {
    let header = object("tenon.dev/v1", "Snapshot", "cluster", "spec: {takenAt: '2026-01-14T12:00:00Z'}");
    let broken = |name| pool(name, "m5.large").limits("cpu: lots");
    let input = stream([header, broken("own"), broken("other").of_karpenter(), class(), m5_pool(), pod("a", "1")]);
    assert_has(&run(&["plan", "-f-"], &input).stderr, &["NodePool own", "NodePool other", "lots"]);
    assert_eq!(plan(&input)["launches"][0]["nodePool"], "default");
}

#[test]
fn held_savings_leave_out_moves_that_exclude_each_other() {
    let pool = pool("default", "m5.xlarge").with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: 100%}]}");
    let guard = team_policy("default", "{module: 'builtin:consolidation-guard', config: {minSavingsPerHour: 100}}");
    // Each pod has a node to itself. The last figure is how many of the nodes could go.
    for (nodes, cpu, spare) in [(2, "1", 1), (4, "1500m", 2), (4, "500m", 3)] {
        for annotations in ["{}", "karpenter.sh/do-not-disrupt: 'true'"] {
            let pair = |name: String| [member(&name), running(&name, cpu, &name).annotations(annotations)];
            let cluster = (0..nodes).flat_map(|index| pair(format!("n{index}")));
            let plan = plan(&stream(cluster.chain([pool.clone(), guard.clone()])));
            let held = plan["held"].as_array().unwrap();
            let by_node: f64 = held.iter().filter_map(|it| it["savingsPerHour"].as_f64()).sum();
            for total in [by_node, plan["teams"]["default"]["savingsHeld"].as_f64().unwrap()] {
                assert!((total - f64::from(spare) * 0.192).abs() < 1e-6, "{nodes} pods of {cpu}: {plan}");
            }
            assert_eq!(held.len(), nodes);
        }
    }
}

#[test]
fn a_policy_for_a_misspelt_pool_gets_a_warning() {
    let spec = "spec: {module: 'builtin:instance-filter', config: {}, nodePools: [defualt]}";
    let input = stream([m5_pool(), object("tenon.dev/v1", "PlatformPolicy", "types", spec)]);
    assert_has(&run(&["plan", "-f", "-"], &input).stderr, &["NodePool defualt", "did you mean default"]);
}
