use std::ffi::OsStr;
use std::fmt::Display;

use serde_json::Value;
use tenon_tests::binary::{Finished, finish, repository, tenon};

pub fn run(arguments: &[impl AsRef<OsStr>], input: &str) -> Finished {
    finish(tenon().current_dir(repository()).args(arguments), input)
}

/// One stream of documents.
pub fn stream(documents: impl IntoIterator<Item = impl Display>) -> String {
    documents.into_iter().map(|document| format!("---\n{document}\n")).collect()
}

/// The plan for what is at `path`, without its timings.
#[track_caller]
pub fn plan_at(path: &str, more: &[&str], input: &str) -> Value {
    let arguments = [&["plan", "--now", "2026-01-14T12:00:00Z", "-o", "json", "-f", path], more].concat();
    let mut plan: Value = serde_json::from_str(&run(&arguments, input).success()).unwrap();
    assert!(plan["timings"].take()["solveMs"].is_number());
    plan
}

#[track_caller]
pub fn plan(input: &str) -> Value {
    plan_at("-", &[], input)
}

pub fn example(path: &str) -> String {
    std::fs::read_to_string(repository().join("examples").join(path)).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
