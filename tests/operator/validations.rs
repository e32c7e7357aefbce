//! The API server refuses a resource exactly when Tenon could not read it.

use serde_json::Value;
use tenon_crd::Reader;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::*;

fn pools() -> Vec<Manifest> {
    let pool = || open_pool("default");
    let requirements = [
        (ZONE, "In", ""),
        (ZONE, "NotIn", ""),
        (ZONE, "Exists", "a"),
        ("size", "Gt", "'4'"),
        ("size", "Gte", "'-4'"),
        ("size", "Gt", "four"),
        ("size", "Lt", "'1', '2'"),
        (HOST, "Exists", ""),
        ("karpenter.sh/nodepool", "In", "a"),
        ("karpenter.k8s.aws/instance-famly", "In", "m5"),
        ("karpenter.k8s.aws/instance-famly", "NotIn", "m5"),
        ("karpenter.k8s.aws/instance-family", "In", "m5"),
        (CAPACITY, "In", "spot, on-demand, reserved"),
        (CAPACITY, "In", "spot, ondemand"),
        (ARCH, "NotIn", "x86_64"),
        (ARCH, "In", "arm64"),
        ("topology.k8s.aws/zone-id", "In", "use1-az1"),
        ("karpenter.k8s.aws/placement-group-partition", "In", "'1'"),
    ];
    let budgets = [
        "{nodes: '0', schedule: '@daily', duration: 1h, timeZone: Europe/Paris}",
        "{schedule: '@daily'}",
        "{duration: 1h}",
        "{timeZone: UTC}",
        "{schedule: '@daily', duration: 0h0m}",
        "{schedule: '@daily', duration: Never}",
    ];
    let least =
        |count: u32| format!("requirements: [{{key: {TYPE}, operator: In, values: [a, b], minValues: {count}}}]");
    let mut pools = vec![
        pool().spec(&least(2)),
        pool().spec(&least(3)),
        pool().with("spec.replicas", "2").limits("nodes: 3"),
        pool().with("spec.replicas", "2").limits("{nodes: 3, cpu: 8}"),
        pool().with("spec.replicas", "2").spec("nodeClassRef: {kind: FargateNodeClass}"),
        pool().labels("tenon.dev/nodepool: other"),
        pool().labels("team: shop"),
    ];
    pools.extend(requirements.map(|(key, operator, values)| pool().require(key, operator, values)));
    pools.extend(budgets.map(|budget| pool().with("spec.disruption.budgets", &format!("[{budget}]"))));
    pools
}

fn others() -> Vec<Manifest> {
    let threshold = |amount: &str| class().with("spec.kubelet.evictionHard", &format!("memory.available: '{amount}'"));
    let selecting = |values| format!("matchExpressions: [{}]", expression("app", "In", values));
    let policy =
        |values| team_policy("default", "module: 'builtin:pricing'").with("spec.podSelector", &selecting(values));
    let [rack, _] = outpost("{}");
    let racks = [rack.clone(), rack.clone().with("spec.outpostARN", "op-1"), rack.with("spec.pricePerHour", "2000000")];
    let thresholds = ["500Mi", "5%", "1e9", "1G", "500MB", "half"].map(threshold);
    let overlays = [
        "price: '0.5'",
        "price: cheap",
        "priceAdjustment: '+5%'",
        "priceAdjustment: '5%'",
        "price: '1', priceAdjustment: '-1'",
        "capacity: {cpu: 1}",
        "capacity: {hugepages-2Mi: 1Gi}",
    ];
    let overlays = overlays.map(|spec| object("tenon.dev/v1", "NodeOverlay", "deal", &format!("spec: {{{spec}}}")));
    let commitments = [
        "type: ReservedInstance, instanceType: m5.large, count: 1, zone: us-east-1a",
        "type: ReservedInstance, instanceType: m5.large",
        "type: ReservedInstance, instanceType: m5.large, count: 0",
        "type: ReservedInstance, instanceType: m5.large, count: 1, discountPercent: 5",
        "type: ComputeSavingsPlan, discountPercent: 25, familyDiscountPercents: {c5: 30}",
        "type: ComputeSavingsPlan, discountPercent: 100",
        "type: ComputeSavingsPlan, discountPercent: 25, family: m5",
        "type: InstanceSavingsPlan, discountPercent: 25",
        "type: InstanceSavingsPlan, discountPercent: 25, family: m5",
    ];
    let commitments = commitments.map(|spec| commitment("deal", &format!("{spec}, dollarsPerHour: 1")));
    [&racks[..], &commitments, &overlays, &thresholds, &["", "web"].map(policy)].concat()
}

#[test]
fn the_api_server_and_the_reader_agree() {
    let plane = ControlPlane::without_controllers();
    plane.apply(&tenon_crd::definitions());
    plane.await_definitions();
    for manifest in [pools(), others()].concat().iter().map(ToString::to_string) {
        let fault = Reader::default().read(&manifest.parse::<Value>().unwrap()).err();
        let answer = plane.try_kubectl(&["create", "--dry-run=server", "-f", "-"], &manifest);
        assert_eq!(
            answer.status != Some(0),
            fault.is_some(),
            "{manifest}\nTenon: {fault:?}\nKubernetes: {}",
            answer.stderr
        );
    }
}
