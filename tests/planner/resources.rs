//! What a pod asks for, and what a node has left to give.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

#[track_caller]
fn assert_gets(instance_type: &str, manifests: impl IntoIterator<Item = Manifest>) {
    assert_eq!(plan([m5_pool()].into_iter().chain(manifests)).launched(), [instance_type]);
}

#[test]
fn init_containers_count_at_their_peak_and_sidecars_throughout() {
    let init = |cpu: &str, more: &str| format!("{{name: init, resources: {{requests: {{cpu: {cpu}}}}}, {more}}}");
    let with = |containers: &[String]| pod("a", "1").spec(&format!("initContainers: [{}]", containers.join(",")));
    let sidecar = init("1", "restartPolicy: Always");
    assert_gets("m5.large", [with(&[init("1500m", ""), init("1500m", "")])]);
    assert_gets("m5.xlarge", [with(&[init("3", "")])]);
    assert_gets("m5.xlarge", [with(&[init("3", ""), sidecar.clone()])]);
    assert_gets("m5.2xlarge", [with(&[sidecar, init("3", "")])]);
}

#[test]
fn overhead_and_pod_level_resources_count() {
    assert_gets("m5.xlarge", [pod("a", "1").spec("overhead: {cpu: 1}")]);
    assert_gets("m5.xlarge", [pod("a", "1").spec("resources: {requests: {cpu: 3}}")]);
    let class = object("node.k8s.io/v1", "RuntimeClass", "vm", "{handler: vm, overhead: {podFixed: {cpu: 1}}}");
    assert_gets("m5.xlarge", [class, pods("a", 1, "1").spec("runtimeClassName: vm")]);
}

#[test]
fn a_limit_or_a_limit_range_stands_in_for_a_missing_request() {
    assert_gets("m5.xlarge", [pod("a", "1").container("resources: {limits: {memory: 10Gi}}")]);
    assert_gets("m5.large", [pod("a", "1").container("resources: {limits: {cpu: 8}}")]);
    let range =
        object("v1", "LimitRange", "defaults", "spec: {limits: [{type: Container, defaultRequest: {memory: 10Gi}}]}");
    assert_gets("m5.xlarge", [range, pods("a", 1, "1")]);
}

#[test]
fn the_class_sets_pods_reservations_and_disk() {
    let kubelet = |yaml: &str| class().with("spec.kubelet", yaml);
    assert_eq!(plan([m5_pool(), kubelet("maxPods: 2"), pods("a", 6, "10m")]).launches.len(), 3);
    assert_gets("m5.xlarge", [kubelet("systemReserved: {cpu: 1}"), pod("a", "1")]);
    assert_gets("m5.xlarge", [kubelet("evictionHard: {memory.available: 3Gi}"), pod("a", "1").requests("memory: 5Gi")]);

    let hoarder = || pod("a", "1").requests("ephemeral-storage: 100Gi");
    assert!(plan([m5_pool(), hoarder()]).reason_of("a").contains("ephemeral-storage"));
    let disk = class().with("spec.blockDeviceMappings", "[{deviceName: /dev/xvda, ebs: {volumeSize: 200Gi}}]");
    assert_gets("m5.large", [disk, hoarder()]);
}

#[test]
fn only_pods_that_ask_for_a_gpu_buy_one() {
    let plan = plan([
        pool("default", "m5.large, g4dn.xlarge"),
        pod("trainer", "3").requests("nvidia.com/gpu: 1"),
        pod("web", "1500m"),
        pod("odd", "1").requests("example.com/dongle: 1"),
    ]);
    assert_eq!(plan.launched(), ["g4dn.xlarge", "m5.large"]);
    assert!(plan.reason_of("odd").contains("example.com/dongle"));
}

#[test]
fn a_daemon_counts_only_where_it_will_run() {
    assert_gets("m5.large", [daemon("agent", "1").select(ARCH, "arm64"), pod("a", "1")]);
    assert_gets("m5.xlarge", [daemon("agent", "1").select("karpenter.sh/initialized", "true"), pod("a", "1")]);
    let tolerant = pod("a", "1").spec("tolerations: [{operator: Exists}]");
    let plan = plan([m5_pool().taint("reserved", "NoSchedule"), daemon("agent", "1"), tolerant]);
    assert_eq!(plan.launched(), ["m5.large"]);
}

#[test]
fn spare_room_is_used_unless_its_node_is_closed() {
    let with = |node: Manifest| plan([m5_pool(), node, pod("old", "2").on("n"), pod("a", "1500m")]);
    assert_eq!(with(node("n", A)).node_of("a"), "n");
    assert_eq!(with(node("n", A).spec("unschedulable: true")).launched(), ["m5.large"]);
    assert_eq!(with(node("n", A).terminating()).launched(), ["m5.large"]);
}

#[test]
fn a_host_port_is_taken_once_for_each_protocol() {
    assert_eq!(plan([m5_pool(), pods("a", 3, "100m").host_port(80)]).launches.len(), 3);
    let udp = pod("b", "100m").container("ports: [{hostPort: 80, protocol: UDP}]");
    assert_gets("m5.large", [pod("a", "100m").host_port(80), udp]);
}

#[test]
fn volumes_fix_the_zone_and_use_up_attachments() {
    let manifests =
        [m5_pool(), node("n", B), attach_limit("n", 1), pod("a", "1").claim("one"), pod("b", "1").claim("two")];
    let plan = plan(manifests.into_iter().chain(volume("one", B)).chain(volume("two", B)));
    assert_eq!((plan.placements.len(), plan.zones()), (1, vec![B]));
}

#[test]
fn a_pod_with_a_missing_claim_gets_no_node_and_starves_nobody() {
    let plan =
        plan([m5_pool(), pod("a", "1").claim("absent").priority(9), pod("huge", "99").priority(9), pod("b", "1")]);
    assert_eq!((plan.unplaced(), plan.launched()), (vec!["a", "huge"], vec!["m5.large"]));
    assert!(plan.reason_of("a").contains("absent"));
}
