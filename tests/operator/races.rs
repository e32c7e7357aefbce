//! What depends on Tenon's writes keeping pace with kube-scheduler. `tests/run` gives these tests the machine to
//! themselves, since beside three other control planes they would measure who gets a core.

use tenon_tests::cluster::Cluster;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, http, wait_for};

#[test]
fn pods_land_as_planned_where_binding_gives_them_zone_labels() {
    let (mut cluster, [port]) = (Cluster::on(ControlPlane::with_newer_gates(), "cloud=sim"), free_ports());
    cluster.put([class(), pool("default", "m5.xlarge"), pods("large", 20, "2500m"), pods("small", 40, "700m")]);
    cluster.await_unschedulable(60);
    cluster.run_lifelike("", &[&format!("--listen=127.0.0.1:{port}")]);
    cluster.await_running("*", 60);

    assert!(cluster.list("pods").iter().all(|pod| pod["metadata"]["labels"][ZONE].is_string()), "the gates are off");
    assert!(cluster.claims().len() <= 21, "{} nodes", cluster.claims().len());
    let as_planned = wait_for("every landing to be counted", || {
        let metrics = http(port, "GET /metrics", "");
        let count = |planned: bool| {
            let name = format!("tenon_pod_landings_total{{planned=\"{planned}\"}} ");
            metrics.lines().find_map(|line| line.strip_prefix(&name)?.parse::<u32>().ok()).unwrap_or_default()
        };
        holds(count(true) + count(false) >= 60, (count(true), count(false))).map(|()| count(true))
    });
    println!("{as_planned} pods landed as planned, on {} nodes", cluster.claims().len());
    assert!(as_planned >= 54);
}
