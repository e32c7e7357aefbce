//! `tenon explain`.

use tenon_tests::manifests::*;

use super::support::{assert_has, run, stream};

#[track_caller]
fn explain(object: &str, manifests: impl IntoIterator<Item = Manifest>) -> String {
    run(&["explain", object, "--now", "2026-01-14T12:00:00Z", "-f", "-"], &stream(manifests)).success()
}

fn allow(types: &str) -> Manifest {
    team_policy("default", &format!("{{module: 'builtin:instance-filter', config: {{allow: [{types}]}}}}"))
}

#[test]
fn a_pending_pod_gets_its_funnel_and_a_remedy() {
    let text = explain("pod/default/a", [m5_pool(), allow("m5.large"), pod("a", "3").select(ZONE, B)]);
    assert_has(&text, &["gets no node", "removed by TeamPolicy default/rules", "loosen or repair the policy"]);
    let counts: Vec<&str> = text
        .lines()
        .skip_while(|it| !it.starts_with("OFFERINGS"))
        .skip(1)
        .filter_map(|it| it.split(' ').next())
        .collect();
    assert_eq!(counts, ["12", "4", "3", "0"]);

    assert_has(&explain("pod/default/a", [m5_pool().taint("gpu", "NoSchedule"), pod("a", "1")]), &["add a toleration"]);
    assert_has(&explain("pod/default/a", [m5_pool().limits("cpu: 1"), pod("a", "1")]), &["raise the pool's limits"]);
    assert_has(
        &explain("pod/default/a", [m5_pool(), pod("a", "1").near(ZONE, "absent")]),
        &["pod affinity", "other pods"],
    );
}

#[test]
fn a_placed_pod_learns_what_kept_it_from_a_cheaper_type() {
    let text = explain("pod/default/a", [m5_pool(), allow("m5.2xlarge"), pod("a", "1")]);
    assert_has(
        &text,
        &["a new on-demand m5.2xlarge", "m5.large $0.0960", "m5.2xlarge $0.3840  TeamPolicy default/rules"],
    );
    assert_has(&explain("pod/default/a", [m5_pool(), node("n", A), pod("a", "1")]), &["spare room of node n"]);
    assert_has(
        &explain("pod/default/a", [m5_pool(), member("n"), running("a", "1", "n")]),
        &["runs on node n", "Never"],
    );
}

#[test]
fn a_node_says_what_keeps_it_and_until_when() {
    let office = running("a", "1", "n").annotations("tenon.dev/do-not-disrupt-during: '08:00-18:00'");
    let held = explain("node/n", [pool("default", "m6a.large"), member("n"), office]);
    assert_has(&held, &["Drifted", "until 2026-01-14T18:00:00Z", "pod default/a"]);
    assert_has(&held, &["does not meet its pool's requirement", "m6a.large"]);

    let thrifty = || m5_pool().with("spec.disruption", "consolidateAfter: 1h").spec("expireAfter: 720h");
    assert_has(
        &explain("node/n", [thrifty(), member("n"), running("a", "3", "n")]),
        &["saves 10%", "expires at 2026-02-04"],
    );
    let fresh = running("a", "1", "n").with("status.startTime", "'2026-01-14T11:30:00Z'");
    assert_has(&explain("node/n", [thrifty(), member("n"), fresh]), &["until 2026-01-14T12:30:00Z"]);
    assert_has(&explain("node/n", [thrifty(), node("n", A)]), &["no pool"]);
}

#[test]
fn a_pod_is_told_that_its_node_is_still_starting() {
    let text = explain("pod/default/a", [m5_pool(), node("n", A).in_flight_for("default"), pod("a", "1")]);
    assert_has(&text, &["waits for node n, of type m5.xlarge, which is still starting"]);
}

#[test]
fn an_unknown_object_is_bad_input() {
    for (object, words) in [("pod/default/wbe-0", "did you mean default/web-0"), ("web", "write pod/NAMESPACE/NAME")] {
        let ended = run(&["explain", object, "-f", "-"], &stream([pods("web", 1, "1")]));
        assert_eq!(ended.status, Some(2));
        assert_has(&ended.stderr, &[words]);
    }
}
