//! Claims and gangs over time.

use tenon_tests::manifests::*;

use super::story::{Record, Story};

fn claiming(replicas: u32) -> [Manifest; 4] {
    let pool = pool("default", "m5.xlarge, g4dn.xlarge").with("spec.disruption.consolidateAfter", "1m");
    [pool, gpu_class(), claim_template("gpus", &gpus("")), pods("train", replicas, "1").devices_from("gpus")]
}

fn running_pods(record: &Record) -> usize {
    record.pods.iter().filter(|pod| pod.node.is_some()).count()
}

#[test]
fn a_node_is_in_flight_until_its_slices_appear_so_no_second_one_is_bought() {
    let record = Story::new(claiming(3)).with("times: {devices: 5m}").play();
    assert_eq!((record.summary.launches, record.nodes.len(), running_pods(&record)), (3, 3, 3));
}

#[test]
fn pods_with_claims_are_upgraded_like_others() {
    let record = Story::new(claiming(2)).event("after: 20m, upgrade: default").play();
    assert_eq!((record.summary.launches, record.summary.total.evictions), (4, 2));
    assert_eq!((record.nodes.len(), running_pods(&record)), (2, 2));
}

#[test]
fn a_pool_whose_driver_never_publishes_is_reported_and_not_bought_from_again() {
    let [pool, class, template, pods] = claiming(0);
    let story = Story::new([pool, class, template, pods]).event("after: 1m, upgrade: default, fault: DeviceMissing");
    let record = story.event("after: 2m, scale: default/train, replicas: 1").play();
    record.assert_said("UnexpectedDevices", &["no ResourceSlice of gpu.nvidia.com"]);
    assert_eq!((record.summary.launches, record.nodes.len()), (1, 0));
}

#[test]
fn a_gpu_node_goes_once_only_ordinary_pods_are_left_on_it() {
    let story = Story::new(claiming(1).into_iter().chain([pods("web", 1, "1")]));
    let record = story.event("after: 20m, scale: default/train, replicas: 0").play();
    assert_eq!(Vec::from_iter(record.nodes.values().filter_map(|node| node.label(TYPE))), ["m5.xlarge"]);
    assert!(record.summary.idle_gpu_hours > 0.0);
}

#[test]
fn a_gangs_nodes_open_together_even_if_one_is_replaced() {
    let gang = [pool("default", "m5.xlarge"), pods("train", 4, "3").in_group("train"), pod_group("train", 4)];
    let record = Story::new(gang).with("bootTime: 30s").event("after: 35s, fault: InstanceLost, pool: default").play();
    let starts = Vec::from_iter(record.pods.iter().filter_map(|pod| pod.started_at));
    assert_eq!((starts.len(), record.summary.launches), (4, 5));
    let spread = starts.iter().max().unwrap().duration_since(*starts.iter().min().unwrap());
    assert!(spread.as_secs() <= 10, "they started over {spread:#}");
}

#[test]
fn a_gang_in_one_zone_is_launched_once_while_its_nodes_start() {
    let group = pod_group("train", 3).annotations(&format!("tenon.dev/topology: {ZONE}"));
    let record = Story::new([pool("default", "m5.xlarge"), pods("train", 3, "3").in_group("train"), group]).play();
    assert_eq!((record.summary.launches, running_pods(&record)), (3, 3));
}

#[test]
fn a_request_in_one_zone_is_launched_once_and_its_booking_is_no_part_of_the_ideal() {
    let request =
        provisioning_request("job", ATOMIC, 3).with("spec.parameters", &format!("tenon.dev/topology: {ZONE}"));
    let pool = pool("default", "m5.large").with("spec.disruption.consolidateAfter", "0s");
    let record = Story::new([pool, job_template(), request]).play();
    assert_eq!((record.summary.launches, record.nodes.len()), (3, 0));
    assert!(record.summary.comparison.is_none_or(|it| it.ideal_cost == 0.0));
}
