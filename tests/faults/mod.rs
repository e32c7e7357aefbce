//! The controller in seeded random clusters, under faults.
//!
//! `TENON_SEEDS=0..10000` widens the search, and `TENON_SEEDS=17` prints all that happens in one run.
//! `TENON_COMMAND_LOGS=FOLDER` saves every run's commands and Events there.

mod breach;
mod bugs;
mod checks;
mod clusters;
mod dice;
mod machine;
mod marks;
mod progress;
mod record;
mod regressions;
mod restarts;
mod safety;
mod steering;
mod teams;
mod trace;
mod weather;

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use jiff::SignedDuration;
use tenon_model::{NoPolicies, Policies};
use tenon_tests::generator::seeds;

use self::breach::Breach;
use self::bugs::{Bug, PLANTED};
use self::checks::Checks;
use self::clusters::{RandomCluster, read, setup_of};
use self::teams::{Fallible, NativeRules, built_in_policies};
use self::weather::Weather;
use crate::planner::fixture;

/// One seed in so many runs the built-in policies in WebAssembly.
const WASM_SHARE: u64 = 20;
const LONG_RUN: SignedDuration = SignedDuration::from_hours(40);

fn policies(seed: u64, is_picky: bool, bug: Option<Bug>) -> Box<dyn Policies> {
    match bug {
        Some(Bug::IgnoresPolicies) => Box::new(NoPolicies),
        None if seed % WASM_SHARE == 1 => fixture::policies(&read(&built_in_policies(is_picky)), false),
        _ => Box::new(NativeRules { is_picky }),
    }
}

/// A move may be put off for hours, until a broken promise has faded or its node has long been quiet. So a cluster that
/// has not come to rest is played again for longer, and must have by then.
fn breaches(seed: u64, bug: Option<Bug>, is_verbose: bool) -> Vec<(Breach, String)> {
    let found = play(RandomCluster::new(seed), seed, bug, is_verbose);
    if found.iter().all(|(breach, _)| *breach != Breach::Churn) {
        return found;
    }
    let mut cluster = RandomCluster::new(seed);
    cluster.scenario.duration = Some(LONG_RUN);
    play(cluster, seed, bug, is_verbose)
}

fn play(cluster: RandomCluster, seed: u64, bug: Option<Bug>, is_verbose: bool) -> Vec<(Breach, String)> {
    let failing = &Cell::new(None);
    if is_verbose {
        cluster.manifests.iter().for_each(|manifest| eprintln!("{manifest}"));
        cluster.scenario.events.iter().for_each(|event| eprintln!("{event:?}"));
    }
    let is_picky = cluster.turns_picky();
    let [before, after] =
        [false, is_picky].map(|is_picky| Fallible { policies: policies(seed, is_picky, bug), failing });
    let mut setup = setup_of(&cluster.manifests, cluster.scenario, vec![&before, &after]);
    (setup.seed, setup.options.nominates) = (seed, !seed.is_multiple_of(4));

    let folder = std::env::var_os("TENON_COMMAND_LOGS").filter(|_| bug.is_none());
    let mut weather = Weather::new(seed, failing, Checks::new(setup.end(), is_picky));
    (weather.bug, weather.is_verbose, weather.log) = (bug, is_verbose, folder.is_some().then(Vec::new));

    tenon_sim::run(&setup, &mut weather);
    if let Some((folder, log)) = folder.zip(weather.log) {
        std::fs::write(Path::new(&folder).join(format!("seed-{seed}.log")), log.join("\n")).unwrap();
    }
    weather.checks.findings.0
}

/// Runs the seeds on every core. Each failure is printed as it is found, and a panic counts as one.
fn failures(seeds: Range<u64>) -> Vec<String> {
    let is_alone = seeds.end - seeds.start == 1;
    let (seeds, failures) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            let failure = match std::panic::catch_unwind(|| breaches(seed, None, is_alone)) {
                Ok(found) if found.is_empty() => continue,
                Ok(found) => format!("TENON_SEEDS={seed}: {found:?}"),
                Err(_) => format!("TENON_SEEDS={seed}: a panic"),
            };
            eprintln!("{failure}");
            failures.lock().unwrap().push((seed, failure));
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));
    let mut failures = failures.into_inner().unwrap();
    failures.sort();
    failures.into_iter().map(|(_, failure)| failure).collect()
}

#[test]
fn nothing_is_broken_under_faults_and_all_settles_after_them() {
    let failures = failures(seeds(0..60));
    assert!(failures.is_empty(), "{} runs failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn each_check_finds_the_bug_that_is_planted_for_it() {
    for (bug, breach) in PLANTED {
        let finds = |seed| breaches(seed, Some(bug), false).iter().any(|(kind, _)| *kind == breach);
        assert!((0..60).filter(|seed| seed % WASM_SHARE != 1).any(finds), "{bug:?} went unnoticed");
    }
}
