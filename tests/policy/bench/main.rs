//! What policies add to a decision, and how long they take to load. It prints Markdown tables.
//!
//! ```sh
//! cargo build --release --workspace --bins --example bench
//! target/release/examples/bench policy [PODS [COLD-POLICIES [LANGUAGE...]]]
//! ```
//!
//! The defaults are 10,000 pods, 40 policies and every language. `builtin` is `instance-filter`, and the
//! others are the conformance policy with the same effect. The cold start loads the last of them.

mod one_answer;
mod passes;

use std::time::Instant;

use tenon_policy::sources;
use tenon_tests::guests;

const LANGUAGES: [&str; 6] = ["builtin", "rust", "c", "go", "js", "python"];

pub fn run(arguments: &[String]) {
    let number = |position: usize, default| {
        let usage = "usage: bench policy [PODS [COLD-POLICIES [LANGUAGE...]]]";
        arguments.get(position).map_or(default, |text| text.parse().expect(usage))
    };
    let (pods, cold_policies) = (number(0, 10_000), number(1, 40));
    let chosen: Vec<&str> = arguments.iter().skip(2).map(String::as_str).collect();
    let languages = if chosen.is_empty() { &LANGUAGES[..] } else { &chosen };

    let cache = tempfile::tempdir().unwrap();
    let sandbox = guests::sandbox(cache.path());
    let modules = Vec::from_iter(languages.iter().map(|&it| (it, sandbox.load(&module_bytes(it)).unwrap())));
    passes::report(pods, &modules);
    one_answer::report(&sandbox, &modules);
    cold_start(languages[languages.len() - 1], cold_policies);
}

fn module_bytes(language: &str) -> Vec<u8> {
    match language {
        "builtin" => sources::built_in("instance-filter").unwrap().to_vec(),
        _ => std::fs::read(guests::built(&format!("tests/conformance/{language}"))).unwrap(),
    }
}

/// Loads distinct modules one after another: with an empty cache, and again as after a restart.
fn cold_start(language: &str, count: usize) {
    let (cache, module) = (tempfile::tempdir().unwrap(), module_bytes(language));
    println!("\n| Loading {count} distinct {language} policies | All | Each |\n|---|---|---|");
    for title in ["Empty cache", "Warm cache"] {
        let (sandbox, started) = (guests::sandbox(cache.path()), Instant::now());
        let load = |index: usize| {
            // A custom section changes the digest, and not the work.
            let distinct = [&module, &[0, 9, 8][..], format!("{index:08}").as_bytes()].concat();
            let module = sandbox.load(&distinct).unwrap();
            module.check_config("{}").unwrap();
            module
        };
        let loaded = Vec::from_iter((0..count).map(load));
        let seconds = started.elapsed().as_secs_f64();
        println!("| {title} | {seconds:.2} s | {:.3} s |", seconds / loaded.len().max(1) as f64);
    }
}
