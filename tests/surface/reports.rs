//! The JSON of `tenon simulate` and `tenon savings`, frozen since release 0.2.0. Its figures may change.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tenon_tests::binary::{finish, tenon};

use super::keys::keys;
use super::release::Release::V1_1;

/// Which instance and capacity types run is a choice, so their names are no keys.
fn report_keys(mut report: Value) -> BTreeSet<String> {
    if let Some(Value::Object(types)) = report.get("instanceTypes") {
        let uses = types.values().filter_map(Value::as_object).flat_map(|it| it.values());
        report["instanceTypes"] = json!(Vec::from_iter(uses));
    }
    keys("report", &report)
}

fn assert_keeps_its_keys(command: &str) {
    let (folder, mut run) = (tempfile::tempdir().unwrap(), tenon());
    // `tenon savings` also writes a page, into the current folder.
    run.current_dir(&folder).args([command, "-ojson", "--for=1h", "-f"]).arg(V1_1.path("snapshot.json"));
    let new = report_keys(finish(&mut run, "").success().parse().unwrap());
    let old = report_keys(V1_1.frozen(&format!("{command}.json")).parse().unwrap());
    assert_eq!(Vec::from_iter(old.difference(&new)), [""; 0]);
}

#[test]
fn a_simulation_keeps_its_keys() {
    assert_keeps_its_keys("simulate");
}

#[test]
fn an_estimate_of_savings_keeps_its_keys() {
    assert_keeps_its_keys("savings");
}
