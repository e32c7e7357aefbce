//! The real Eviction API and disruption controller as the judges of what PodDisruptionBudgets hold.

use fastrand::Rng;
use serde_json::json;
use tenon_model::BlockerKind;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::generator::seeds;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use crate::planner::fixture::plan;

const STATES: [(&str, &str); 3] = [("Running", "True"), ("Running", "False"), ("Pending", "False")];

#[test]
fn a_node_is_held_exactly_when_the_eviction_api_refuses_its_pod() {
    let plane = ControlPlane::without_controllers();
    let (mut objects, mut names) = (Vec::new(), STATES.map(|_| Vec::new()));
    for seed in seeds(0..30) {
        let (random, app) = (&mut Rng::with_seed(seed), format!("app{seed}"));
        for replica in 0..random.usize(1..=3) {
            let name = format!("{app}-{replica}");
            objects.push(pod(&name, "100m").labels(&format!("app: {app}")).on(&name));
            names[random.choice([0, 0, 1, 1, 2]).unwrap()].push(name);
        }
        let policy = random.choice(["IfHealthyBudget", "IfHealthyBudget", "AlwaysAllow"]).unwrap();
        let spec = format!("{{minAvailable: {}, unhealthyPodEvictionPolicy: {policy}}}", random.u32(0..=2));
        objects.push(pod_budget(&app, &spec));
        objects.extend(
            (random.u32(..6) == 0).then(|| pod_budget(&app, &spec).with("metadata.name", &format!("{app}-too"))),
        );
    }
    plane.put(objects);
    for ((phase, ready), names) in STATES.iter().zip(&names).filter(|(_, names)| !names.is_empty()) {
        let conditions = json!([{ "type": "Ready", "status": ready }]);
        let status =
            json!({ "status": { "phase": phase, "conditions": conditions, "startTime": "2026-01-05T00:00:00Z" } });
        let patch = ["patch", "--subresource=status", "--type=merge", "-p", &status.to_string(), "pods"];
        plane.kubectl(&patch.into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>());
    }
    let _controller = plane.controller_manager("disruption");
    wait_for("the budgets' statuses", || {
        let budgets = plane.list("poddisruptionbudgets.policy");
        holds(budgets.iter().all(|it| it["status"]["observedGeneration"] == 1), budgets.len())
    });

    // Each pod is alone on a node that has drifted.
    let names = names.concat();
    let upgraded = pool("default", "m5.large").with("spec.disruption.budgets", "[{nodes: '100%'}]");
    let ours = names.iter().map(|name| member(name)).chain([upgraded]).map(|it| it.to_string());
    let plan = plan(ours.chain([plane.kubectl(&["get", "pods,pdb", "-o", "json"])]));

    let mut refusals = 0;
    for name in &names {
        let eviction = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": name } });
        let path = format!("/api/v1/namespaces/default/pods/{name}/eviction?dryRun=All");
        let answer = plane.try_kubectl(&["create", "--raw", &path, "-f", "-"], &eviction.to_string());
        let hold = plan.held.iter().find(|it| it.node.as_str() == name && it.by.kind() == BlockerKind::Pdb);
        assert_eq!(hold.is_some(), answer.status != Some(0), "{name}: {hold:?}, and the API says {}", answer.stderr);
        refusals += usize::from(hold.is_some());
    }
    assert!((1..names.len()).contains(&refusals));
}
