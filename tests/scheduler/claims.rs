//! Plans for pods with claims, judged by kube-scheduler's allocator on the simulated cloud's ResourceSlices.

use fastrand::Rng;
use serde_json::Value;
use tenon_devices::simulated_devices;
use tenon_k8s::slice_manifest;
use tenon_model::{Plan, ResourceSlice};
use tenon_tests::checker::Host;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::generator;
use tenon_tests::manifests::*;

use super::{judge, list};

#[test]
fn kube_scheduler_allocates_and_binds_every_planned_pod_of_generated_clusters_with_claims() {
    let plane = ControlPlane::without_controllers();
    let mut judged = 0;
    for seed in generator::seeds(0..25) {
        let (placed, refusals) = judge(&plane, &cluster(seed), |_| ());
        assert!(refusals.is_empty(), "TENON_SEEDS={seed}: {refusals:#?}");
        let claims = plane.list("resourceclaims.resource.k8s.io");
        let allocated = claims.iter().filter(|it| it["status"]["allocation"].is_object()).count();
        assert!(placed > 0 && allocated > 0, "TENON_SEEDS={seed}: {placed} pods, {allocated} claims");
        judged += placed;
    }
    println!("kube-scheduler accepted {judged} placements");
}

#[test]
fn kube_scheduler_refuses_two_claims_on_one_card() {
    let claiming = |name| pod(name, "100m").namespace("default").devices_from("gpu");
    let objects =
        [pool("default", "g5.xlarge"), gpu_class(), claim_template("gpu", &gpus("")), claiming("a"), claiming("b")];
    let crowd = |plan: &mut Plan| {
        let pods = std::mem::take(&mut plan.launches[1].pods);
        plan.launches[0].pods.extend(pods);
    };
    assert_eq!(judge(&ControlPlane::without_controllers(), &values(objects), crowd).1.len(), 1);
}

/// What the simulated cloud publishes for a node that it launches.
pub(super) fn slices(host: &Host<'_>) -> Vec<Value> {
    let Some((offered, node_type)) = &host.expected else { return Vec::new() };
    let devices = simulated_devices(node_type, offered.class.sizing.gpu_sharing);
    let slices = ResourceSlice::of_node(&host.name.as_str().into(), &devices);
    slices.into_iter().map(|(name, slice)| slice_manifest(&name, &slice)).collect()
}

/// kube-scheduler's finalizers would keep the last cluster's claims, and their devices.
pub(super) fn release_all(plane: &ControlPlane) {
    let mut claims = plane.list("resourceclaims.resource.k8s.io");
    for claim in &mut claims {
        (claim["apiVersion"], claim["kind"]) = ("resource.k8s.io/v1".into(), "ResourceClaim".into());
        claim["metadata"]["finalizers"].take();
    }
    if !claims.is_empty() {
        plane.try_kubectl(&["replace", "--validate=false", "-f", "-"], &list(&claims)).success();
    }
}

fn values(manifests: impl IntoIterator<Item = Manifest>) -> Vec<Value> {
    manifests.into_iter().map(|it| it.to_string().parse().unwrap()).collect()
}

fn cluster(seed: u64) -> Vec<Value> {
    let mut random = Rng::with_seed(seed);
    let mut types =
        ["g4dn.xlarge", "g4dn.12xlarge", "g5.2xlarge", "g5.12xlarge", "g6.24xlarge", "g6e.xlarge", "p5.48xlarge"];
    random.shuffle(&mut types);
    let class = if random.bool() { class().spec("gpuSharing: {mig: {partitions: 3}}") } else { class() };
    let kinds = "[{driver: nic.example.com, count: 2, attributes: {numa: {int: 0}}}, {driver: nic.example.com, count: 3, attributes: {numa: {int: 1}}}]";
    let mut objects = vec![
        class,
        pool("default", &format!("m5.xlarge, g5.48xlarge, p4d.24xlarge, {}", types[..3].join(", "))),
        object("tenon.dev/v1", "NodeOverlay", "nics", &format!("spec: {{devices: {kinds}}}")),
        gpu_class(),
        device_class("mig", "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'mig'"),
        device_class("nic", "device.driver == 'nic.example.com'"),
    ];
    for app in 0..random.u32(3..7) {
        let (name, is_shared) = (format!("app-{app}"), app > 0 && random.u32(0..5) == 0);
        let devices = if app == 0 { gpus("") } else { devices(&mut random) };
        objects.push(if is_shared { resource_claim(&name, &devices) } else { claim_template(&name, &devices) });
        let cpu = format!("{}m", random.u32(1..30) * 100);
        for replica in 0..random.u32(1..6) {
            let pod = pod(&format!("{name}-{replica}"), &cpu).namespace("default");
            objects.push(if is_shared { pod.sharing(&name) } else { pod.devices_from(&name) });
        }
    }
    objects.extend((0..random.u32(0..4)).map(|it| pod(&format!("web-{it}"), "1").namespace("default")));
    values(objects)
}

fn devices(random: &mut Rng) -> String {
    let of_class =
        |class: &str, more: String| format!("{{name: {class}, exactly: {{deviceClassName: {class}, {more}}}}}");
    let count = format!("count: {}", random.u32(1..4));
    match random.u32(0..7) {
        0 => gpus("allocationMode: All"),
        1 => {
            let ways = [("a", cards(random)), ("b", cards(random))];
            let ways = ways.map(|(name, more)| format!("{{name: {name}, deviceClassName: {GPU}, {more}}}"));
            format!("requests: [{{name: gpu, firstAvailable: [{}]}}]", ways.join(", "))
        }
        2 => format!(
            "requests: [{}], constraints: [{{matchAttribute: gpu.nvidia.com/parentUUID}}]",
            of_class("mig", count)
        ),
        3 => format!("requests: [{}], constraints: [{{matchAttribute: nic.example.com/numa}}]", of_class("nic", count)),
        4 => format!("requests: [{}, {{name: gpu, exactly: {{deviceClassName: {GPU}}}}}]", of_class("nic", count)),
        _ => gpus(&cards(random)),
    }
}

fn cards(random: &mut Rng) -> String {
    let expressions = [
        "true",
        "device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('20Gi'))",
        "device.capacity['gpu.nvidia.com'].memory.compareTo(quantity('30Gi')) < 0",
        "device.attributes['gpu.nvidia.com'].architecture in ['Ampere', 'Hopper']",
        "device.attributes['gpu.nvidia.com'].productName.lowerAscii().matches('^.*(t4|a10g).*$')",
        "cel.bind(it, device.attributes['gpu.nvidia.com'], it.cudaComputeCapability.isGreaterThan(semver('8.0.0')))",
    ];
    format!("count: {}, {}", random.u32(1..4), device_selector(expressions[random.usize(..expressions.len())]))
}
