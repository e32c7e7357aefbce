//! The operator's history and marks in a snapshot, and the settings that they follow.

use tenon_model::keys;
use tenon_tests::binary::Finished;
use tenon_tests::manifests::*;
use tenon_tests::simulation;

use super::support::{assert_has, run, stream};

fn snapshot(history: &str) -> Manifest {
    object(
        "tenon.dev/v1",
        "Snapshot",
        "cluster",
        &format!("spec: {{takenAt: '2026-01-14T12:00:00Z', history: {history}}}"),
    )
}

/// Of twelve nodes, `spare` has the only pod that fits elsewhere.
fn explain_spare(history: &str) -> Finished {
    let pool = pool("default", "m5.xlarge").with("spec.disruption", "consolidateAfter: 0s");
    let mut manifests = vec![snapshot(history), class(), pool, member("spare")];
    manifests.push(running("small", "500m", "spare"));
    for index in 0..11 {
        let name = format!("full-{index}");
        manifests.extend([member(&name), running(&name, if index == 0 { "3300m" } else { "3900m" }, &name)]);
    }
    run(&["explain", "node/spare", "-f", "-"], &stream(manifests))
}

#[test]
fn a_plan_from_a_snapshot_waits_as_long_as_the_operator_would() {
    let since = |time: &str| {
        let nodes = format!("{{spare: {{surplusSince: '2026-01-14T{time}:00Z', isAvoided: true, deletionCost: -1}}}}");
        explain_spare(&format!("{{version: 1, pools: {{default: {{nodes: {nodes}, fromALaterRelease: 1}}}}}}"))
            .success()
    };
    assert_has(&since("11:59"), &["is held until", "without it since 2026-01-14T11:59:00Z", "get the deletion cost -"]);
    assert_has(&since("09:00"), &["would now be removed"]);
}

#[test]
fn a_history_that_cannot_be_read_is_refused_with_its_place() {
    assert_has(&explain_spare("{version: 2}").stderr, &["spec.history.version", "later release; upgrade tenon"]);
    assert_has(&explain_spare("{version: 1, evictions: [[a, b, c]]}").stderr, &["spec.history.evictions[0]"]);
}

#[test]
fn tenons_own_deletion_cost_is_no_part_of_a_pods_shape_and_anyone_elses_is() {
    let (cost, written) = (keys::DELETION_COST, keys::DELETION_COST_WRITTEN);
    let read = |annotations: String| {
        let mut input = simulation::read(&Default::default(), &[pod("a", "1").annotations(&annotations)]);
        Vec::from_iter(input.cluster().pods[0].shape.annotations.iter().map(|(key, value)| format!("{key}={value}")))
    };
    assert_eq!(read(format!("{{{cost}: '-3', {written}: '-3', team: shop}}")), ["team=shop"]);
    assert_eq!(read(format!("{{{cost}: '8', {written}: '-3'}}")), [format!("{cost}=8")]);
    assert_eq!(read(format!("{{{cost}: '-3'}}")), [format!("{cost}=-3")]);
}

#[test]
fn an_eviction_cost_is_a_plain_number_of_dollars() {
    let priced = |cost: &str| m5_pool().with("spec.disruption", &format!("evictionCost: {cost}"));
    for (text, dollars) in [("0.02", 0.02), ("'0.02'", 0.02), ("0", 0.0), ("3", 3.0)] {
        let cluster = simulation::read(&tenon_manifests::embedded_catalog(), &[priced(text)]).cluster();
        assert_eq!(cluster.resources.pools["default"].disruption.eviction_cost.to_bits(), f64::to_bits(dollars));
    }
    for wrong in ["-1", "'$0.05'", "NaN", "inf", "''", "true", "1000000", "[1]"] {
        let refusal = run(&["plan", "-f", "-"], &stream([priced(wrong)])).stderr;
        assert_has(&refusal, &["spec.disruption.evictionCost", "such as 0.05"]);
    }
}
