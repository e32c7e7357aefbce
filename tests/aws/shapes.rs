//! The request for each shape of node, field by field.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tenon_tests::cluster::{name, text};
use tenon_tests::manifests::*;

use super::account::{Site, assert_fields, instance_class, regional_class};

const PARTITION: &str = "karpenter.k8s.aws/placement-group-partition";

/// A class, a pool and a Deployment that all have this name.
fn shape(name: &str, class: &str, types: &str, replicas: u32) -> [Manifest; 3] {
    let pool = open_pool(name).require(TYPE, "In", types).require(CAPACITY, "In", "on-demand");
    [
        instance_class("EC2NodeClass", name).spec(class),
        pool.spec(&format!("nodeClassRef: {{name: {name}}}")),
        pods(name, replicas, "1500m").select("tenon.dev/nodepool", name),
    ]
}

fn asking([class, pool, pods]: [Manifest; 3], resource: &str) -> [Manifest; 3] {
    [class, pool, pods.container(&format!("resources: {{limits: {{{resource}: 1}}}}"))]
}

fn requiring([class, pool, pods]: [Manifest; 3], key: &str, values: &str) -> [Manifest; 3] {
    [class, pool.require(key, "In", values), pods]
}

fn instances_of(site: &Site, app: &str, count: usize) -> Vec<Value> {
    let homes: BTreeSet<String> = site.await_running(app, count).into_values().collect();
    site.aws.running().into_iter().filter(|it| homes.contains(text(&it["id"]))).collect()
}

fn template_for(site: &Site, app: &str) -> Value {
    site.aws.template_of(&instances_of(site, app, 1)[0])
}

#[test]
fn interfaces_tenancy_and_processor_options_follow_the_class_the_pool_and_the_pods() {
    let types = ["t3.large", "m5.large", "m5.xlarge", "m7i.large", "c5n.18xlarge", "p4d.24xlarge", "g6f.large"];
    let site = Site::start_in("ec2", json!({ "types": types }));
    let listed = "networkInterfaces: [{interfaceType: interface}, {networkCardIndex: 1, interfaceType: efa-only}]";
    let enclaves =
        object("tenon.dev/v1", "NodeOverlay", "enclaves", "spec: {capacity: {eks.amazonaws.com/nitro-sandbox: 1}}")
            .spec(&format!("requirements: [{}]", expression("karpenter.k8s.aws/nitro-sandbox", "In", "'true'")));
    let shapes = [
        asking(shape("trunk", "reservedENIs: 1", "t3.large, m5.large, m5.xlarge", 1), "vpc.amazonaws.com/pod-eni"),
        asking(shape("efa", "{}", "m5.large, p4d.24xlarge", 1), "vpc.amazonaws.com/efa"),
        asking(shape("public", "associatePublicIPAddress: true", "p4d.24xlarge", 1), "vpc.amazonaws.com/efa"),
        shape("no-efa", "{}", "c5n.18xlarge", 1),
        shape("listed", &format!("{{{listed}, ipPrefixCount: 1}}"), "m5.large, c5n.18xlarge, p4d.24xlarge", 1),
        requiring(shape("own", "{}", "m5.large", 1), "karpenter.k8s.aws/instance-tenancy", "dedicated"),
        shape("nested", "cpuOptions: {nestedVirtualization: enabled}", "m5.large, m7i.large", 1),
        asking(shape("enclave", "{}", "m5.large, m5.xlarge", 1), "eks.amazonaws.com/nitro-sandbox"),
        asking(shape("slice", "{}", "g6f.large", 1), "nvidia.com/gpu"),
        shape("sparse", "{kubelet: {podsPerCore: 4}}", "m5.large", 1),
    ];
    site.put([enclaves].into_iter().chain(shapes.into_iter().flatten()));

    let trunk = &instances_of(&site, "trunk", 1)[0];
    assert_eq!(trunk["type"], "m5.large");
    let fleet = site.aws.calls("ec2:CreateFleet").into_iter().find(|it| it["ClientToken"] == trunk["token"]).unwrap();
    for (config, instance_type, limit) in [(1, "m5.large", 20), (2, "m5.xlarge", 44)] {
        let field = |name: &str| &fleet[format!("LaunchTemplateConfigs.{config}.{name}")];
        assert_eq!(field("Overrides.1.InstanceType"), instance_type);
        let template =
            site.aws.template_of(&json!({ "template": field("LaunchTemplateSpecification.LaunchTemplateName") }));
        assert!(text(&template["UserData"]).contains(&format!(r#""maxPods":{limit},"#)), "{template}");
        assert_eq!(template["tags"]["network-interface"]["tenon.dev/cluster"], "shop");
    }
    assert!(!fleet.to_string().contains("network-interface"), "{fleet}");

    let efa = template_for(&site, "efa");
    for card in 0..4 {
        let field = |name: &str| format!("NetworkInterface.{}.{name}", card + 1);
        let expected = json!({
            field("InterfaceType"): "efa",
            field("NetworkCardIndex"): card.to_string(),
            field("DeviceIndex"): card.min(1).to_string(),
            field("SecurityGroupId.1"): efa["NetworkInterface.1.SecurityGroupId.1"].as_str().unwrap(),
        });
        assert_fields(&efa, expected);
    }
    let one = json!({ "NetworkInterface.1.InterfaceType": "efa", "NetworkInterface.2.DeviceIndex": null });
    assert_fields(&template_for(&site, "public"), one);
    let plain = json!({ "NetworkInterface.1.InterfaceType": "interface", "NetworkInterface.2.DeviceIndex": null, "Placement.Tenancy": null });
    assert_fields(&template_for(&site, "no-efa"), plain);
    let listed = json!({
        "NetworkInterface.1.InterfaceType": "interface",
        "NetworkInterface.1.Ipv4PrefixCount": "1",
        "NetworkInterface.2.InterfaceType": "efa-only",
        "NetworkInterface.2.NetworkCardIndex": "1",
        "NetworkInterface.2.DeviceIndex": "0",
        "NetworkInterface.2.Ipv4PrefixCount": null,
    });
    assert_fields(&template_for(&site, "listed"), listed);
    assert_fields(&template_for(&site, "own"), json!({ "Placement.Tenancy": "dedicated", "Placement.GroupId": null }));
    let claim = site.claims().into_iter().find(|it| it["spec"]["nodePool"] == "own").unwrap();
    assert_eq!(claim["spec"]["pricePerHour"], 0.24);
    assert_fields(&template_for(&site, "nested"), json!({ "CpuOptions.NestedVirtualization": "enabled" }));
    assert_fields(&template_for(&site, "enclave"), json!({ "EnclaveOptions.Enabled": "true" }));
    assert_eq!(instances_of(&site, "slice", 1)[0]["image"], "ami-al2023-x86_64-nvidia-1");
    assert!(text(&template_for(&site, "sparse")["UserData"]).contains(r#""maxPods":8,"#));
}

#[test]
fn a_placement_group_keeps_its_zone_its_limit_or_its_partitions() {
    let groups = json!({ "near": "cluster", "apart": "spread", "racks": "partition" });
    let site = Site::start_in("ec2", json!({ "placement_groups": groups }));
    let [class, pool, spread] =
        requiring(shape("racks", "placementGroupSelector: {id: pg-racks}", "m5.large", 3), PARTITION, "'1', '2', '3'");
    site.put([class, pool, spread.spread(PARTITION, "racks", "")]);
    site.put(shape("near", "placementGroupSelector: {name: near}", "m5.large", 3));
    site.put(requiring(shape("apart", "placementGroupSelector: {name: apart}", "m5.large", 8), ZONE, B));

    let near = instances_of(&site, "near", 3);
    assert!(near.iter().all(|it| it["zone"] == near[0]["zone"]), "{near:?}");
    assert_fields(
        &site.aws.template_of(&near[0]),
        json!({ "Placement.GroupId": "pg-near", "Placement.PartitionNumber": null }),
    );
    site.await_any("ec2nodeclasses.tenon.dev", "the group's zone", |it| {
        it["status"]["placementGroup"]["zone"] == near[0]["zone"]
    });
    instances_of(&site, "apart", 7);
    site.await_event("NoNode", "the 7 instances that placement group pg-apart may have");

    let partition =
        |it: &Value| (text(&it["id"]).to_owned(), site.aws.template_of(it)["Placement.PartitionNumber"].take());
    let partitions: BTreeMap<String, Value> = instances_of(&site, "racks", 3).iter().map(partition).collect();
    assert_eq!(BTreeSet::from_iter(partitions.values().map(text)), ["1", "2", "3"].into());
    for node in site.list("nodes").iter().filter(|it| partitions.contains_key(name(it))) {
        let labels = json!({ PARTITION: partitions[name(node)], "karpenter.k8s.aws/placement-group-id": "pg-racks" });
        assert_fields(&node["metadata"]["labels"], labels);
    }
}

#[test]
fn an_ipv6_cluster_gets_no_xen_type_and_a_spot_order_that_an_overlay_set_is_kept() {
    let network = json!({ "kubernetesNetworkConfig": { "serviceIpv6Cidr": "fd12:3456::/108", "ipFamily": "ipv6" } });
    let site = Site::start_in("ec2", json!({ "types": ["t2.large", "m5.large", "m5a.large"], "cluster": network }));
    let deal =
        format!("spec: {{requirements: [{}], priceAdjustment: '-20%'}}", expression(TYPE, "In", "t2.large, m5.large"));
    let class = regional_class().to_string().replace("al2023@", "bottlerocket@");
    site.apply(&class);
    site.put([object("tenon.dev/v1", "NodeOverlay", "deal", &deal)]);
    let status = site.await_any("ec2nodeclasses.tenon.dev", "the edit", |it| {
        it["status"]["amis"].to_string().contains("bottlerocket")
    });
    let subnet = status["status"]["subnets"].as_array().unwrap().iter().find(|it| it["zone"] == A).unwrap();
    site.put([
        open_pool("default").require(CAPACITY, "In", "spot"),
        pods("web", 1, "1").select("topology.k8s.aws/zone-id", text(&subnet["zoneID"])),
    ]);

    let instance = &instances_of(&site, "web", 1)[0];
    assert_fields(instance, json!({ "type": "m5.large", "zone": A }));
    let fleet = json!({
        "SpotOptions.AllocationStrategy": "capacity-optimized-prioritized",
        "LaunchTemplateConfigs.1.Overrides.2.InstanceType": "m5a.large",
        "LaunchTemplateConfigs.1.Overrides.2.Priority": "1.0",
        "LaunchTemplateConfigs.2.Overrides.1.InstanceType": null,
    });
    assert_fields(&site.aws.calls("ec2:CreateFleet")[0], fleet);
    let template = site.aws.template_of(instance);
    assert_fields(
        &template,
        json!({ "NetworkInterface.1.Ipv6AddressCount": "1", "NetworkInterface.1.PrimaryIpv6": "true" }),
    );
    assert!(text(&template["UserData"]).contains(r#"cluster-dns-ip = "fd12:3456::a""#), "{template}");
}
