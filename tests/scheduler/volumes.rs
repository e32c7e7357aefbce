//! The real kube-scheduler as the judge of which unbound claims can get a volume.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::generator::seeds;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use crate::planner::fixture::plan;

const SIZES: [&str; 3] = ["1Gi", "10Gi", "100Gi"];
const PLACES: [(&str, &str); 4] = [(HOST, "a"), (HOST, "b"), (ZONE, A), (ZONE, C)];

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

/// A class with its volumes or its capacity, and one or two pods that are alike. Their names start with `name`.
fn trial(name: &str, random: &mut Rng) -> (Vec<Manifest>, Vec<Manifest>) {
    let mut storage = Vec::new();
    if random.bool() {
        storage.push(storage_class(name, "kubernetes.io/no-provisioner"));
        for index in 0..random.usize(1..5) {
            let volume = free_volume(&format!("{name}-{index}"), name, pick(random, &SIZES), pick(random, &PLACES));
            let quirks = [
                "spec: {volumeMode: Block}",
                "spec: {claimRef: {namespace: other, name: x}}",
                "metadata: {labels: {fast: 'no'}}",
            ];
            storage.push(volume.labels("fast: 'yes'").with("", quirks.get(random.usize(..9)).unwrap_or(&"{}")));
        }
    } else {
        let [class, driver] = tracked_class(name);
        storage.extend([class, driver.with("spec.storageCapacity", pick(random, &["true", "true", "false"]))]);
        for place in PLACES {
            let capacity = storage_capacity(name, pick(random, &SIZES), place)
                .with("", pick(random, &["{}", "{}", "maximumVolumeSize: 1Gi"]));
            storage.extend(random.bool().then_some(capacity));
        }
    }
    let wishes = ["{}", "{}", "{}", "selector: {matchLabels: {fast: 'yes'}}", "accessModes: [ReadWriteMany]"];
    let (size, wish, node) = (pick(random, &SIZES), pick(random, &wishes), pick(random, &["a", "b"]));
    let (replicas, claims) = pick(random, &[(1, 1), (2, 1), (1, 2)]);
    let mut pods = Vec::new();
    for replica in 0..replicas {
        let names: Vec<String> = (0..claims).map(|claim| format!("{name}-{replica}-{claim}")).collect();
        storage.extend(names.iter().map(|claim| unbound_claim(claim, name, size).with("spec", wish)));
        pods.push(
            names.iter().fold(pod(&format!("{name}-{replica}"), "0").select(HOST, node), |pod, it| pod.claim(it)),
        );
    }
    (storage, pods)
}

/// With no controller to finish the work, kube-scheduler's choice shows on the claim or on its volume.
fn accepted(plane: &ControlPlane) -> BTreeSet<String> {
    let is_placed = |claim: &&Value| claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_string();
    let (claims, volumes) = (plane.list("persistentvolumeclaims"), plane.list("persistentvolumes"));
    let of_claims = claims.iter().filter(is_placed).map(|it| &it["metadata"]["name"]);
    let names = of_claims.chain(volumes.iter().map(|it| &it["spec"]["claimRef"]["name"]));
    names.filter_map(|name| Some(name.as_str()?.rsplit_once('-')?.0.to_owned())).collect()
}

#[test]
fn as_many_pods_get_their_volumes_as_kube_scheduler_finds_them_for() {
    let trials = seeds(0..60).map(|seed| trial(&format!("t{seed}"), &mut Rng::with_seed(seed)));
    let (storage, pods): (Vec<_>, Vec<_>) = trials.unzip();
    let nodes = [("a", A), ("b", B)].map(|(name, zone)| node(name, zone).with("status.allocatable.pods", "500"));
    let (storage, pods) = (storage.concat(), pods.concat());
    let planned = plan([&[m5_pool().limits("cpu: 0")], &nodes[..], &storage, &pods].concat());

    let plane = ControlPlane::without_controllers();
    let create = |manifests: &[Manifest]| {
        super::create(&plane, &manifests.iter().map(|it| it.to_string().parse().unwrap()).collect::<Vec<_>>())
    };
    create(&[&nodes[..], &storage].concat());
    // The volume controller would make them Available.
    let available = json!({ "status": { "phase": "Available" } }).to_string();
    let names: Vec<Value> = plane.list("persistentvolumes").iter().map(|it| it["metadata"]["name"].clone()).collect();
    let patch = ["patch", "--subresource=status", "--type=merge", "-p", &available, "pv"];
    plane.kubectl(&patch.into_iter().chain(names.iter().filter_map(Value::as_str)).collect::<Vec<_>>());
    create(&pods);
    let _scheduler = plane.scheduler(&json!({}));
    let accepted = wait_for("kube-scheduler", || {
        let is_refused = |pod: &&Value| pod["status"]["conditions"][0]["reason"] == "Unschedulable";
        let (refused, accepted) = (plane.list("pods").iter().filter(is_refused).count(), accepted(&plane));
        holds(refused + accepted.len() >= pods.len(), (refused, &accepted)).map(|()| accepted)
    });

    let trial_of = |pod: &str| pod.split('-').next().unwrap().to_owned();
    let mut by_tenon: Vec<String> = planned.placements.iter().map(|it| trial_of(it.pod.name())).collect();
    let mut by_kubernetes: Vec<String> = accepted.iter().map(|pod| trial_of(pod)).collect();
    by_tenon.sort();
    by_kubernetes.sort();
    assert_eq!(by_tenon, by_kubernetes);
    assert!((1..pods.len()).contains(&by_tenon.len()));
}
