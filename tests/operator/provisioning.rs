//! Pending pods become nodes.

use std::collections::BTreeSet;

use serde_json::Value;
use tenon_crd::Reader;
use tenon_model::Change;
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::control_plane::{ControlPlane, Turn};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

#[test]
fn a_thousand_pods_are_bound_and_a_team_policy_binds_its_team_alone() {
    let _room = [Turn::take(), Turn::take()];
    let mut cluster = Cluster::bare();
    let policy = team_policy("shop", "{module: 'builtin:instance-filter', config: {allow: ['r6i.*']}}");
    let pool = open_pool("default").require(CAPACITY, "In", "on-demand").require(
        "karpenter.k8s.aws/instance-category",
        "In",
        "c, m, r",
    );
    let network_plugin = daemon("aws-node", "100m").spec("tolerations: [{operator: Exists}]");
    cluster.put([namespace("shop"), pool, policy, network_plugin]);
    cluster.run_lifelike("", &[]);
    let apps = [
        pods("web", 400, "250m").requests("memory: 512Mi").spread(ZONE, "web", ""),
        pods("api", 300, "500m").requests("memory: 1Gi"),
        pods("cache", 96, "1").requests("memory: 6Gi"),
        pods("quorum", 4, "2").apart(HOST, "quorum"),
        pods("cart", 200, "500m").requests("memory: 256Mi").namespace("shop"),
    ];
    cluster.put(apps);
    for (app, count) in [("web", 400), ("api", 300), ("cache", 96), ("quorum", 4), ("cart", 200)] {
        cluster.await_running(app, count);
    }

    // A policy decides what is launched for a team's pods. kube-scheduler may still use other teams' spare room.
    let launched_for = |app: &str| {
        let pod = cluster.list("pods").into_iter().find(|pod| pod["metadata"]["labels"]["app"] == app).unwrap();
        let Change::Pod(_, Some(record)) = read("v1", "Pod", pod) else { panic!("the pod counts") };
        let types = cluster.claims().into_iter().filter_map(|claim| match read("tenon.dev/v1", "NodeClaim", claim) {
            Change::NodeClaim(_, Some(it))
                if it.reservations.iter().any(|reserved| reserved.shape == record.pod.shape.digest()) =>
            {
                Some(it.request.instance_types)
            }
            _ => None,
        });
        types.flatten().map(|name| name.starts_with("r6i.")).collect::<BTreeSet<bool>>()
    };
    assert_eq!(launched_for("cart"), [true].into());
    assert!(launched_for("api").contains(&false));
}

fn read(api_version: &str, kind: &str, mut object: Value) -> Change {
    (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
    let mut reader = Reader::default();
    let object = reader.read_watched(object).object.unwrap();
    reader.change(object).unwrap()
}

#[test]
fn a_starting_node_counts_as_room_also_after_a_restart() {
    let mut cluster = Cluster::bare();
    cluster.run(&["--sim-boot-time", "1h"]);
    cluster.put([pool("default", "m5.2xlarge"), pods("first", 1, "2")]);
    cluster.await_any("nodeclaims.tenon.dev", "a launch", |claim| claim["status"]["providerID"].is_string());

    // A pod that fits nowhere shows when the pods before it have been decided on.
    let await_decision = |cluster: &Cluster, cpus: &str| {
        wait_for("kube-scheduler", || {
            let pods = cluster.list("pods");
            holds(pods.iter().all(|pod| pod["status"]["conditions"][0]["reason"] == "Unschedulable"), pods.len())
        });
        cluster.put([pod(&format!("probe-{cpus}"), cpus)]);
        cluster.await_event("NoNode", cpus);
    };
    cluster.put([pod("second", "2")]);
    await_decision(&cluster, "771");
    assert_eq!(cluster.claims().len(), 1);

    cluster.run(&["--sim-boot-time", "1h"]);
    cluster.put([pod("third", "2")]);
    await_decision(&cluster, "772");
    assert_eq!(cluster.claims().len(), 1);

    cluster.run(&[]);
    cluster.await_running("*", 3);
    assert_eq!((cluster.claims().len(), cluster.nodes().len()), (1, 1));
}

#[test]
fn a_type_that_is_sold_out_gives_way_to_the_next() {
    let mut cluster = Cluster::bare();
    cluster.run_lifelike("", &["--sim-sold-out", "m5.large"]);
    cluster.put([pool("first", "m5.large").weight(10), pool("second", "m5.large, c5.xlarge"), pods("web", 1, "1")]);
    cluster.await_running("web", 1);
    assert_eq!(cluster.types_of("web"), ["c5.xlarge".to_owned()].into());
    let node = &cluster.list("nodes")[0];
    assert_eq!(node["metadata"]["labels"]["karpenter.k8s.aws/instance-family"], "c5");
    cluster.await_event("NoCapacity", "m5.large");
    wait_for("the failed claims to go", || holds(cluster.claims().len() == 1, cluster.claims()));
}

#[test]
fn a_pool_says_why_it_cannot_launch() {
    let cluster = Cluster::start();
    cluster.put([m5_pool().spec("nodeClassRef: {name: absent}")]);
    cluster.await_any("nodepools.tenon.dev", "a reason", |it| {
        it["status"]["conditions"][0]["reason"] == "NodeClassNotFound"
    });
    cluster.put([m5_pool(), pods("web", 1, "1")]);
    let pool = cluster.await_any("nodepools.tenon.dev", "a node", |pool| pool["status"]["nodes"] == 1);
    assert_eq!(pool["status"]["conditions"][0]["status"], "True");
}

#[test]
fn without_its_resources_the_operator_says_how_to_install_them() {
    let plane = ControlPlane::start();
    let ended = finish(tenon().args(["run", "--cloud", "sim"]).env("KUBECONFIG", plane.kubeconfig()), "");
    assert_eq!(ended.status, Some(1));
    assert!(ended.stderr.contains("tenon crds | kubectl apply"), "{}", ended.stderr);
}
