//! The controller in seeded random clusters, under faults.
//!
//! `TENON_SEEDS=0..10000` widens the search, and `TENON_SEEDS=17` prints one run's commands.
//! `TENON_COMMAND_LOGS=FOLDER` saves every run's commands and Events there.

mod checks;
mod clusters;
mod restarts;
mod teams;
mod weather;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use tenon_model::NoPolicies;
use tenon_tests::generator::seeds;

use self::checks::{Breach, Checks};
use self::teams::Teams;
use self::weather::{Bug, Weather};

fn breaches(seed: u64, bug: Option<Bug>, is_verbose: bool) -> Vec<(Breach, String)> {
    let teams = Teams::default();
    let setup = clusters::setup(seed, if bug == Some(Bug::IgnoresPolicies) { &NoPolicies } else { &teams });
    let mut weather = Weather::new(seed, &teams, Checks::new(setup.end()), bug, is_verbose);
    let folder = std::env::var_os("TENON_COMMAND_LOGS").filter(|_| bug.is_none());
    weather.log = folder.is_some().then(Vec::new);
    tenon_sim::run(&setup, &mut weather);
    if let Some((folder, log)) = folder.zip(weather.log) {
        std::fs::write(Path::new(&folder).join(format!("seed-{seed}.log")), log.join("\n")).unwrap();
    }
    weather.checks.found
}

fn assert_sound(seeds: Range<u64>) {
    let is_alone = seeds.end - seeds.start == 1;
    let failure = |seed| Some(format!("TENON_SEEDS={seed}: {:?}", breaches(seed, None, is_alone).first()?));
    let failures: Vec<String> = seeds.filter_map(failure).collect();
    assert!(failures.is_empty(), "{} runs failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn nothing_is_broken_under_faults_and_all_settles_after_them() {
    assert_sound(seeds(0..40));
}

#[test]
fn runs_that_once_failed() {
    let seeds = [
        (23, "an alternative type or an abandoned instance was not counted against the limit"),
        (32, "a budget was freed before the end of the move was stored"),
        (196, "the simulator missed an upgrade that came between a claim and its launch"),
        (269, "a sold-out claim left the limit before its deletion was stored"),
        (2266, "consolidation went round in circles"),
        (5770, "a node got its finalizer before its instance was stored, and leaked"),
        (6478, "a called-off replacement was deleted just as pods arrived"),
        (7552, "a node was opened before its instance was stored, and ended with its pods"),
    ];
    for (seed, bug) in seeds {
        assert_eq!(breaches(seed, None, false), [], "{bug}");
    }
}

#[test]
fn each_check_finds_the_bug_that_is_planted_for_it() {
    let planted = [
        (Bug::IgnoresLimits, Breach::Limit),
        (Bug::IgnoresBudgets, Breach::Budget),
        (Bug::DeletesPods, Breach::PodBudget),
        (Bug::IgnoresPolicies, Breach::Window),
        (Bug::ForgetsTokens, Breach::TwoInstances),
        (Bug::MissesBoundPods, Breach::KilledPod),
        (Bug::MissesPendingPods, Breach::PodPending),
        (Bug::NeverTerminates, Breach::Leak),
        (Bug::MissesUpgrades, Breach::Outdated),
        (Bug::ExpiresEarly, Breach::Churn),
    ];
    for (bug, breach) in planted {
        let kinds = |seed| breaches(seed, Some(bug), false).into_iter().map(|(kind, _)| kind).collect::<BTreeSet<_>>();
        assert!((0..40).any(|seed| kinds(seed).contains(&breach)), "{bug:?} went unnoticed");
    }
}
