//! The clusters in `cases/`. Each header line `# At TIME: {...}` says what the plan must show then.

use serde_json::{Value, json};
use tenon_model::Plan;
use tenon_tests::binary::repository;

use super::fixture::{Fixture, Summary, sorted};

fn view(plan: &Plan, key: &str) -> Value {
    let disruptions = || plan.disruptions.iter();
    match key {
        "launched" => json!(plan.launched()),
        "zones" => json!(plan.zones()),
        "launchers" => {
            let mut launchers: Vec<String> = plan.launches.iter().map(|it| it.launcher.to_string()).collect();
            launchers.sort();
            json!(launchers)
        }
        "placed" => json!(plan.placements.len()),
        "unschedulable" => json!(plan.unschedulable.len()),
        "disrupted" => json!(plan.disrupted()),
        "replacements" => json!(plan.replacements()),
        "moved" => json!(sorted(disruptions().flat_map(|it| &it.moves).map(|it| &it.pod))),
        _ => {
            let list = key.strip_suffix(" count").unwrap_or_else(|| panic!("the key {key:?} is unknown"));
            json!(view(plan, list).as_array().expect("only lists are counted").len())
        }
    }
}

/// What the case gets wrong.
fn mistakes(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# At ")?.split_once(": ")).collect();
    assert!(!lines.is_empty(), "the case expects nothing");
    let mut mistakes = Vec::new();
    for (now, expectations) in lines {
        let plan = Fixture::new([text]).at(now).plan();
        let expectations: serde_json::Map<String, Value> = serde_json::from_str(expectations).expect("a JSON object");
        for (key, expected) in expectations {
            let actual = view(&plan, &key);
            if !expected["one of"].as_array().map_or(actual == expected, |choices| choices.contains(&actual)) {
                mistakes.push(format!("at {now}, {key} is {actual}, not {expected}"));
            }
        }
    }
    mistakes
}

#[test]
fn each_case_gives_the_answer_in_its_header() {
    let folder = std::fs::read_dir(repository().join("tests/planner/cases")).expect("the cases can be listed");
    let mut paths: Vec<_> = folder.map(|entry| entry.expect("a case can be listed").path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let mut wrong = Vec::new();
    for path in paths {
        eprintln!("{}", path.display());
        let text = std::fs::read_to_string(&path).expect("a case can be read");
        wrong.extend(mistakes(&text).into_iter().map(|mistake| format!("{}: {mistake}", path.display())));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
