//! Claims on devices, shared cards, and idle GPUs.

use tenon_model::NoPolicies;
use tenon_tests::manifests::*;

use super::fixture::{Fixture, NOW, Summary, plan};

/// One T4, one A10G, four of each, and eight A100s.
const TYPES: &str = "m5.xlarge, g4dn.xlarge, g5.xlarge, g4dn.12xlarge, g5.12xlarge, p4d.24xlarge";
const LARGE: &str = "device.capacity['gpu.nvidia.com'].memory.compareTo(quantity('20Gi')) >= 0";

fn claiming(devices: &str, replicas: u32) -> Vec<Manifest> {
    let pods = pods("train", replicas, "500m").devices_from("gpus");
    vec![pool("default", TYPES), gpu_class(), claim_template("gpus", devices), pods]
}

fn plain(name: &str, replicas: u32) -> Manifest {
    pods(name, replicas, "100m").container("resources: {limits: {nvidia.com/gpu: 1}}")
}

/// The node's slice, with so many cards of this architecture.
fn slice(node: &str, count: u32, architecture: &str) -> Manifest {
    let attributes = format!("{{type: {{string: gpu}}, architecture: {{string: {architecture}}}}}");
    let cards = Vec::from_iter((0..count).map(|it| format!("{{name: gpu-{it}, attributes: {attributes}}}")));
    let spec = format!("spec: {{driver: {GPU}, nodeName: {node}, devices: [{}]}}", cards.join(", "));
    object("resource.k8s.io/v1", "ResourceSlice", node, &spec)
        .with("spec.pool", &format!("{{name: {node}, generation: 1, resourceSliceCount: 1}}"))
}

fn allocated(claim: &str, node: &str, card: &str) -> Manifest {
    let result = format!("{{request: gpu, driver: {GPU}, pool: {node}, device: {card}}}");
    let term = format!("{{matchFields: [{}]}}", expression("metadata.name", "In", node));
    let allocation = format!("{{devices: {{results: [{result}]}}, nodeSelector: {{nodeSelectorTerms: [{term}]}}}}");
    resource_claim(claim, &gpus("")).with("status.allocation", &allocation)
}

fn gpu_member(name: &str, instance_type: &str) -> Manifest {
    member(name).labels(&format!("{TYPE}: {instance_type}"))
}

#[test]
fn a_claim_gets_the_cheapest_type_that_has_enough_of_the_devices_that_it_selects() {
    let ampere_or_ada = device_selector("device.attributes['gpu.nvidia.com'].cudaComputeCapability.major() == 8");
    for (request, launched) in [
        (String::new(), "g4dn.xlarge"),
        (device_selector(LARGE), "g5.xlarge"),
        (ampere_or_ada, "g5.xlarge"),
        ("count: 3".into(), "g4dn.12xlarge"),
        (format!("count: 3, {}", device_selector(LARGE)), "g5.12xlarge"),
        ("count: 5".into(), "p4d.24xlarge"),
    ] {
        assert_eq!(plan(claiming(&gpus(&request), 1)).launched(), [launched], "{request}");
    }
}

#[test]
fn a_claim_for_all_devices_shares_its_node_with_no_other_claim() {
    let others = [claim_template("one", &gpus("")), pods("small", 3, "1").devices_from("one")];
    let mut cluster = claiming(&gpus("allocationMode: All"), 2);
    cluster[0] = pool("default", "g5.12xlarge");
    assert_eq!(plan(cluster.into_iter().chain(others)).launches.len(), 3);
}

#[test]
fn first_available_follows_the_pods_order_and_falls_back_under_a_limit() {
    let way = |name: &str, more: &str| format!("{{name: {name}, deviceClassName: {GPU}, {more}}}");
    let ways = [way("large", &device_selector(LARGE)), way("two", "count: 2")].join(", ");
    let mut cluster = claiming(&format!("requests: [{{name: gpu, firstAvailable: [{ways}]}}]"), 1);
    assert_eq!(plan(&cluster).launched(), ["g5.xlarge"]);
    cluster[0] = pool("default", "g4dn.xlarge, g4dn.12xlarge");
    assert_eq!(plan(&cluster).launched(), ["g4dn.12xlarge"]);
    cluster[0] = pool("default", "g4dn.12xlarge");
    cluster.push(pool("large", "g5.xlarge").limits("cpu: 1"));
    assert_eq!(plan(&cluster).launched(), ["g4dn.12xlarge"]);
}

#[test]
fn match_attribute_keeps_partitions_on_one_card() {
    let partitions = device_class("mig", "device.attributes['gpu.nvidia.com'].type == 'mig'");
    let of_one_card = |count: u32, replicas: u32| {
        let requests = format!("requests: [{{name: parts, exactly: {{deviceClassName: mig, count: {count}}}}}]");
        let devices = format!("{requests}, constraints: [{{matchAttribute: gpu.nvidia.com/parentUUID}}]");
        let class = class().spec("gpuSharing: {mig: {partitions: 3}}");
        plan(claiming(&devices, replicas).into_iter().chain([class, partitions.clone()]))
    };
    // Eight cards have 24 partitions, but only eight pairs.
    assert_eq!(of_one_card(2, 8).launched(), ["p4d.24xlarge"]);
    assert_eq!(of_one_card(2, 9).launches.len(), 2);
    assert_eq!(of_one_card(4, 1).unplaced(), ["train-0"]);
}

#[test]
fn pods_that_share_a_claim_share_a_node_and_follow_it_once_it_is_allocated() {
    let sharers = [gpu_class(), pool("default", "g5.xlarge, g5.2xlarge"), pods("serve", 3, "2").sharing("model")];
    let fresh = plan(sharers.iter().chain([&resource_claim("model", &gpus(""))]));
    assert_eq!((fresh.launched(), fresh.launches[0].pods.len()), (vec!["g5.2xlarge"], 3));

    let held = [node("old", A), slice("old", 1, "Ampere"), allocated("model", "old", "gpu-0")];
    let later = plan(sharers.iter().chain(&held));
    assert_eq!((later.placements.len(), later.launches.len()), (1, 0));
    assert!(later.unschedulable[0].reason.contains("default/model is allocated"), "{:?}", later.unschedulable);
}

#[test]
fn an_existing_node_counts_by_its_slices_less_what_is_allocated() {
    let old = [node("old", A), slice("old", 3, "Ampere"), allocated("other", "old", "gpu-1")];
    let plan = plan(claiming(&gpus(""), 3).into_iter().chain(old));
    assert_eq!((plan.placements.len(), plan.launched()), (2, vec!["g4dn.xlarge"]));
}

#[test]
fn an_extended_resource_that_a_class_stands_for_draws_on_the_same_cards_as_claims() {
    let mut cluster = claiming(&gpus(""), 1);
    cluster[1] = gpu_class().with("spec.extendedResourceName", "nvidia.com/gpu");
    let by_class =
        pod("named", "100m").container("resources: {limits: {deviceclass.resource.kubernetes.io/gpu.nvidia.com: 1}}");
    cluster.extend([node("old", A), slice("old", 3, "Ampere"), plain("old-style", 2), by_class]);
    let plan = plan(cluster);
    assert_eq!((plan.placements.len(), plan.launches.len(), plan.unschedulable.len()), (3, 1, 0));
}

#[test]
fn another_drivers_devices_are_declared_in_an_overlay_or_learned_from_a_node() {
    let request = "requests: [{name: card, exactly: {deviceClassName: fpga}}]";
    let mut cluster = claiming(request, 3);
    cluster.push(device_class("fpga", "device.driver == 'fpga.example.com'"));
    assert_eq!(plan(&cluster).unschedulable.len(), 3);

    let spec = format!(
        "requirements: [{}], devices: [{{driver: fpga.example.com, count: 2}}]",
        expression(TYPE, "In", "m5.xlarge")
    );
    let overlay = object("tenon.dev/v1", "NodeOverlay", "fpga", &format!("spec: {{{spec}}}"));
    assert_eq!(plan(cluster.iter().chain([&overlay])).launched(), ["m5.xlarge", "m5.xlarge"]);

    let witness = [member("old"), slice("old", 1, "none").with("spec.driver", "fpga.example.com")];
    assert_eq!(plan(cluster.iter().chain(&witness)).launched(), ["m5.xlarge", "m5.xlarge"]);
}

#[test]
fn a_type_that_was_predicted_wrongly_is_reported_and_not_bought_again() {
    let mut cluster =
        claiming(&gpus(&device_selector("device.attributes['gpu.nvidia.com'].architecture == 'Ampere'")), 1);
    assert_eq!(plan(&cluster).launched(), ["g5.xlarge"]);
    cluster.extend([gpu_member("odd", "g5.xlarge"), slice("odd", 1, "Turing")]);
    let plan = plan(&cluster);
    assert_eq!(plan.launched(), ["g5.12xlarge"]);
    assert!(plan.unexpected_devices[0].1.contains(r#"architecture "Turing", where "Ampere" was expected"#));
}

#[test]
fn what_cannot_be_planned_is_refused_for_that_pod_alone_with_its_name() {
    for (devices, words) in [
        (gpus("adminAccess: true"), "adminAccess"),
        (gpus("capacity: {requests: {memory: 1Gi}}"), "capacity"),
        (gpus(&device_selector("device.attributes[")), "selector"),
        (gpus(&device_selector("device.attributes['gpu.nvidia.com'].colour == 'red'")), "colour"),
        (gpus("count: 9"), "no offering or node"),
        ("requests: [{name: a, exactly: {deviceClassName: none}}]".into(), "DeviceClass none"),
    ] {
        let plan = plan(claiming(&devices, 1).into_iter().chain([pod("web", "1")]));
        assert!(plan.reason_of("train-0").contains(words), "{devices}: {}", plan.reason_of("train-0"));
        assert_eq!(plan.launched(), ["m5.xlarge"]);
    }
}

#[test]
fn small_pods_share_a_card_as_the_class_says() {
    let under = |sharing: &str, types: &str, replicas: u32| {
        plan([class().spec(&format!("gpuSharing: {{{sharing}}}")), pool("default", types), plain("small", replicas)])
    };
    assert_eq!(under("timeSlicing: {replicas: 4}", "g4dn.xlarge", 8).launches.len(), 2);
    assert_eq!(under("mig: {partitions: 7}", "p4d.24xlarge", 56).launches.len(), 1);
    assert_eq!(under("mig: {partitions: 7}", "p4d.24xlarge", 57).launches.len(), 2);
    assert_eq!(under("mig: {partitions: 7}", "g4dn.xlarge", 2).launches.len(), 2, "a T4 has no MIG");
}

#[test]
fn a_node_whose_pods_claim_one_of_its_four_cards_gives_way_to_a_smaller_one() {
    let pool = pool("default", TYPES).with("spec.disruption.consolidateAfter", "0s");
    let pod = running("train", "1", "big").devices_from("gpus");
    let node = [gpu_member("big", "g4dn.12xlarge"), slice("big", 4, "Turing")];
    let cluster = Fixture::new([pool, gpu_class(), claim_template("gpus", &gpus("")), pod].into_iter().chain(node));
    let plan = cluster.plan();
    assert_eq!(plan.replacements(), ["g4dn.xlarge"]);
    let idle = tenon_planner::accounts(&cluster.plan_input(), &plan).idle_gpus.unwrap();
    assert_eq!((idle.count, idle.of), (3, 4));
    assert!((idle.cost_per_hour - 3.912 * 0.75).abs() < 0.02, "{idle}");
}

#[test]
fn ordinary_pods_neither_keep_a_gpu_node_alive_nor_move_to_one() {
    let pool = pool("default", "m5.xlarge, g5.xlarge")
        .with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '1'}]}");
    let apps = [running("a", "1", "gpu"), running("b", "1", "gpu"), running("c", "500m", "plain")];
    let plan = plan([pool, gpu_member("gpu", "g5.xlarge"), member("plain")].into_iter().chain(apps));
    assert_eq!(plan.disrupted(), ["gpu"]);
}

#[test]
fn an_explanation_names_the_claims_that_leave_no_offering() {
    let cluster = Fixture::new(claiming(&gpus("count: 9"), 1));
    let input = cluster.plan_input();
    let last = tenon_planner::funnel(&input, &NoPolicies, input.pending[0], NOW, Default::default()).pop().unwrap();
    assert!(last.offerings_left == 0 && last.by.contains("devices"), "{last:?}");
}
