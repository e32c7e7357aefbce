//! What AWS lets each kind of node do: its volumes, its interfaces, its rack, and Fargate.

use tenon_manifests::{Source, embedded_catalog, read_catalog};
use tenon_model::{NodeType, Sizing};
use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

#[test]
fn volume_slots_are_those_of_the_ebs_driver() {
    let slots = |name: &str, further_interfaces| {
        NodeType::new(
            embedded_catalog().get(name).unwrap().clone(),
            &Sizing { further_interfaces, ..Sizing::default() },
        )
        .volume_slots
    };
    assert_eq!(["m7g.large", "g5.48xlarge", "d3.8xlarge", "m7i.large"].map(|name| slots(name, 0)), [26, 8, 2, 31]);
    assert_eq!(["m7g.large", "m7i.large"].map(|name| slots(name, 2)), [24, 31]);
}

#[test]
fn a_catalog_takes_the_columns_that_it_lacks_from_the_embedded_one() {
    let sheet = "name,arch,vcpu,memory_mib,enis,ipv4_per_eni,zones,on_demand_usd_per_hour,efa_interfaces\n\
        m5.large,amd64,2,8192,3,10,eu-west-1a,0.1,2\nown.large,amd64,2,8192,3,10,eu-west-1a,0.1,\n";
    let catalog = read_catalog(&Source::from_text("old.csv", sheet)).unwrap();
    assert_eq!(
        Vec::from_iter(catalog.types.iter().map(|it| (it.branch_interfaces, it.efa_interfaces))),
        [(9, 2), (0, 0)]
    );
}

#[test]
fn the_class_reserves_interfaces_and_memory_and_rules_out_types_that_cannot_run_it() {
    let nodes = |class: Manifest| plan([pool("default", "m5.large"), class, pods("a", 25, "10m")]).launches.len();
    assert_eq!((nodes(class()), nodes(class().spec("reservedENIs: 1"))), (1, 2));
    let hungry = pod("a", "1").requests("memory: 6Gi");
    assert_eq!(plan([m5_pool(), class().spec("vmMemoryOverheadPercent: 0.25"), hungry]).launched(), ["m5.xlarge"]);
    for (spec, launched) in
        [("{}", "t2.large"), ("ipPrefixCount: 1", "m5.large"), ("connectionTracking: {udpTimeout: 30}", "m5.large")]
    {
        assert_eq!(
            plan([pool("default", "t2.large, m5.large"), class().spec(spec), pod("a", "1")]).launched(),
            [launched]
        );
    }
}

#[test]
fn a_slice_of_a_gpu_is_offered_only_by_a_pool_that_names_it() {
    let asking = pod("a", "1").container("resources: {limits: {nvidia.com/gpu: 1}}");
    let family = |operator, names| open_pool("default").require("karpenter.k8s.aws/instance-family", operator, names);
    assert_eq!(plan([family("In", "g6, g6f"), asking.clone()]).launched(), ["g6f.large"]);
    assert!(!plan([family("NotIn", "m5"), asking]).launched()[0].contains("6f."));
}

#[test]
fn spot_alternatives_cost_at_most_half_as_much_again() {
    let spot =
        open_pool("default").require(CAPACITY, "In", "spot").require(TYPE, "In", "m5.large, m5a.large, m5.xlarge");
    assert_eq!(plan([spot, pod("a", "1")]).launches[0].alternatives, ["m5.large".into()]);
}

#[test]
fn a_volume_stays_on_its_side_of_a_racks_link() {
    let of_rack =
        [("outpost-id", "op-1"), ("region", "us-east-1"), ("partition", "aws"), ("account-id", "'1'"), ("zone", A)];
    let terms =
        of_rack.map(|(key, value)| expression(&format!("topology.ebs.csi.aws.com/{key}"), "In", value)).join(", ");
    let on_rack = object("v1", "PersistentVolume", "near", "spec: {csi: {driver: ebs.csi.aws.com}}")
        .with("spec.nodeAffinity.required", &format!("nodeSelectorTerms: [{{matchExpressions: [{terms}]}}]"));
    let [_, its_claim] = volume("near", A);
    let rest = [m5_pool(), on_rack, its_claim, pod("near", "1").claim("near"), pod("far", "1").claim("far")];
    let plan = plan(outpost("{m5.xlarge: 4}").into_iter().chain(volume("far", A)).chain(rest));
    assert_eq!(["near", "far"].map(|pod| plan.launch_of(pod).node_pool.as_str()), ["rack", "default"]);
}

#[test]
fn pools_and_classes_of_one_rack_share_its_slots() {
    let [class, pool] = outpost("{m5.large: 3}");
    let second = open_pool("second").spec("nodeClassRef: {kind: OutpostNodeClass, name: second}");
    let of = |pool: &str| pods(pool, 2, "1500m").select("tenon.dev/nodepool", pool);
    let plan = plan([class.clone().with("metadata.name", "second"), class, pool, second, of("rack"), of("second")]);
    assert_eq!((plan.launches.len(), plan.unschedulable.len()), (3, 1));
    assert!(plan.unschedulable[0].reason.contains("3 m5.large slots of op-1"));
}

#[test]
fn fargate_gets_no_pod_that_would_break_there() {
    let firewall = |namespace: &str| {
        object("networking.k8s.io/v1", "NetworkPolicy", "deny", "spec: {podSelector: {}}").namespace(namespace)
    };
    let reason = |more: &[Manifest]| {
        let plan = plan(fargate("default").iter().chain(more));
        plan.unschedulable.first().map(|it| it.reason.to_string()).unwrap_or_default()
    };
    let small = || pod("a", "100m");
    assert_eq!(reason(&[small(), firewall("default-2"), firewall("blog")]), "");
    for (manifests, words) in [
        (vec![small(), firewall("default")], "NetworkPolicy"),
        (vec![small().spec("volumes: [{name: eks-pod-identity-token, projected: {}}]")], "Pod Identity"),
        (vec![small().container("securityContext: {capabilities: {add: [NET_ADMIN]}}")], "capabilities"),
        (vec![small().annotations("tenon.dev/fargate: 'false'")], "tenon.dev/fargate"),
    ] {
        assert!(reason(&manifests).contains(words), "{words}: {}", reason(&manifests));
    }
}
