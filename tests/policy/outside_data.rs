//! `dataFrom`, in files and in scenarios.

use tenon_tests::manifests::*;

use super::support::cli::assert_fails;
use super::support::offline::{self, config_map, each, rules};

fn by_zone(sources: &str) -> Manifest {
    rules("keep: offering.zone == data.zone").with("spec.dataFrom", sources)
}

#[test]
fn a_later_config_map_wins_a_key_and_another_namespaces_is_never_read() {
    let (first, second) =
        (config_map("first", &format!("zone: {A}")), config_map("second", &format!("zone: \"{B}\\r\\n\"")));
    let foreign = config_map("second", &format!("zone: {C}")).namespace("blog");
    let (policy, web) = (by_zone("[{configMap: first}, {configMap: second}]"), pod("web", "1").namespace("shop"));
    let plan = offline::plan(&[], &[m5_pool(), policy.clone(), first.clone(), second, foreign.clone(), web]);
    assert_eq!(each(&plan["launches"], "zone"), [B]);
    let missing = offline::run(&["plan"], &[m5_pool(), policy, first, foreign]);
    assert_fails(&missing, 2, "spec.dataFrom: the input has no ConfigMap second");
}

#[test]
fn data_that_is_binary_nested_or_too_large_is_refused() {
    let refusal =
        |map: Manifest, words| assert_fails(&offline::run(&["plan"], &[by_zone("[{configMap: it}]"), map]), 2, words);
    refusal(config_map("it", "{}").with("binaryData", "zone: //5hAA=="), "the entry zone of ConfigMap it is binary");
    refusal(config_map("it", "zone: [a, b]"), "the entry zone of ConfigMap it is not text");
    refusal(config_map("it", &format!("zone: {}", "a".repeat(1 << 20))), "more than 1 MiB");
}

#[test]
fn an_edit_in_a_scenario_takes_effect_like_a_swap() {
    let over = config_map("flags", "incident: 'false'");
    let events = format!("{{duration: 6h, events: [{{after: 1h, upgrade: default}}, {{after: 4h, apply: {over}}}]}}");
    let cluster = [m5_pool(), pods("web", 1, "1").namespace("shop"), scenario(&events)];
    let run = offline::simulate(&["examples/policies/incident-freeze.yaml"], &cluster);
    let time = |key: &str| run["rollouts"][0][key].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!((180..190).contains(&time("end").duration_since(time("start")).as_mins()), "{run:#}");
}
