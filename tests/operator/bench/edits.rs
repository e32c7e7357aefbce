//! How soon an edit of a rule, or of its ConfigMap, gets a node for the pod that the rule had refused.

use jiff::Timestamp;
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;
use tenon_tests::process::wait_for;

use super::load::time_of;

const EDITS: usize = 11;

/// It refuses every offering to the pods of later rounds.
fn rule(last_round: &str) -> Manifest {
    let config = format!("{{keep: 'int(workload.labels.round) <= {last_round}'}}");
    team_policy("default", &format!("{{module: 'builtin:rules', dataFrom: [{{configMap: rounds}}], config: {config}}}"))
}

fn rounds(last: usize) -> Manifest {
    object("v1", "ConfigMap", "rounds", &format!("data: {{last: '{last}'}}"))
}

/// Each time includes the start of kubectl.
fn measure(what: &str, first_rule: Manifest, edit: impl Fn(usize) -> Manifest) {
    let cluster = Cluster::start();
    cluster.put([open_pool("default"), rounds(0), first_rule]);
    let mut times = Vec::new();
    for round in 1..=EDITS {
        let name = format!("round-{round}");
        cluster.put([pod(&name, "1").labels(&format!("{{app: lone, round: '{round}'}}")).apart(HOST, "lone")]);
        cluster
            .await_any("events", "the refusal", |it| it["reason"] == "NoNode" && it["involvedObject"]["name"] == name);
        let (logged, edited_at) = (cluster.operator().log().len(), Timestamp::now());
        cluster.put([edit(round)]);
        let line = wait_for("the claim", || {
            let log = cluster.operator().log();
            log[logged..].lines().find(|line| line.contains("verb=CreateClaim")).map(String::from).ok_or(String::new())
        });
        times.push(time_of(&line).duration_since(edited_at).as_millis());
        cluster.await_running("lone", round);
    }
    times.sort_unstable();
    println!("| {what} | {} | {} |", times[EDITS / 2], times[EDITS - 1]);
}

pub fn run() {
    println!("| Edit | Median until the NodeClaim is stored, ms | Slowest, ms |\n|---|---|---|");
    measure("A rule", rule("0"), |round| rule(&round.to_string()));
    measure("Its ConfigMap", rule("int(data.last)"), rounds);
}
