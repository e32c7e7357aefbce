//! `tenon migrate`, and `plan` on Karpenter's older versions.

use serde_json::{Value, json};
use tenon_manifests::{Source, read_document};
use tenon_tests::manifests::*;

use super::support::{assert_has, example, plan, run, stream};

/// The resources, and what was said about them.
#[track_caller]
fn migrate(input: &str) -> (Vec<Value>, String) {
    let ended = run(&["migrate", "-f", "-"], input);
    let remarks = ended.stderr.clone();
    let read = |text: &str| read_document(Source::from_text("output", text)).unwrap().0;
    (ended.success().split("---\n").skip(1).map(read).collect(), remarks)
}

#[test]
fn a_provisioner_keeps_the_defaults_that_later_versions_changed() {
    let (resources, remarks) = migrate(&example("karpenter/v1alpha5.yaml"));
    let [class, pool] = [0, 1].map(|index| &resources[index]["spec"]);
    assert_eq!(class["subnetSelectorTerms"], json!([{ "id": "subnet-0a" }, { "id": "subnet-0b" }]));
    assert_eq!(class["amiSelectorTerms"], json!([{ "alias": "al2@latest" }]));
    assert_eq!(
        (&class["kubelet"]["maxPods"], &class["metadataOptions"]["httpPutResponseHopLimit"]),
        (&json!(20), &json!(2))
    );
    assert_eq!(pool["template"]["spec"]["expireAfter"], "Never");
    assert_eq!(
        (&pool["disruption"]["consolidationPolicy"], &pool["disruption"]["consolidateAfter"]),
        (&json!("WhenEmpty"), &json!("30s"))
    );
    assert_has(&pool["template"]["spec"]["requirements"].to_string(), &["amd64", "on-demand", "instance-generation"]);
    assert_has(&remarks, &["drift was off", "IAM: ", "cannot launch AL2"]);
}

#[test]
fn a_beta_pool_hands_its_kubelet_to_its_class_and_splits_a_shared_one() {
    let beta = example("karpenter/v1beta1.yaml");
    let (resources, _) = migrate(&beta);
    assert_eq!(resources[0]["spec"]["kubelet"]["systemReserved"]["cpu"], "200m");
    assert_eq!(resources[1]["spec"]["template"]["spec"]["expireAfter"], "168h");
    assert_eq!(resources[1]["spec"]["disruption"]["consolidationPolicy"], "WhenEmptyOrUnderutilized");

    let other = beta.split("---").next().unwrap().replace("metadata: {name: general}", "metadata: {name: other}");
    let (resources, _) = migrate(&format!("{beta}---\n{}", other.replace("200m", "900m")));
    let named = |kind: &str, name: &Value| {
        resources.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == *name).unwrap()
    };
    for (pool, reserved) in [("general", "200m"), ("other", "900m")] {
        let class = &named("NodePool", &json!(pool))["spec"]["template"]["spec"]["nodeClassRef"]["name"];
        assert_eq!(named("EC2NodeClass", class)["spec"]["kubelet"]["systemReserved"]["cpu"], reserved);
    }
}

#[test]
fn old_files_and_migrated_ones_give_the_same_plan_and_migrating_again_changes_nothing() {
    let workload = stream([pods("web", 50, "100m")]);
    for file in ["karpenter/v1alpha5.yaml", "karpenter/v1beta1.yaml"] {
        let (resources, _) = migrate(&example(file));
        assert_eq!(plan(&(stream(&resources) + &workload)), plan(&(example(file) + &workload)), "{file}");
        assert_eq!(migrate(&stream(&resources)).0, resources, "{file}");
    }
}

#[test]
fn an_overlay_keeps_its_fields() {
    let spec = format!("spec: {{requirements: [{}], priceAdjustment: '-50%'}}", expression(TYPE, "In", "m5.large"));
    let input = stream([m5_pool(), object("karpenter.sh/v1alpha1", "NodeOverlay", "deal", &spec)]);
    assert_eq!(migrate(&input).0[1]["spec"]["priceAdjustment"], "-50%");
    assert_eq!(plan(&(input + &stream([pod("a", "1")])))["launches"][0]["pricePerHour"], 0.048);
}

#[test]
fn a_capacity_buffer_becomes_a_headroom_with_its_workloads_shape() {
    let buffer =
        |spec: &str| object("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "spare", "{}").with("spec", spec);
    let web = pods("web", 10, "1500m").select(ZONE, B);
    let of_web = "scalableRef: {apiGroup: apps, kind: Deployment, name: web}";
    for (size, replicas) in
        [("percentage: 21", 3), ("replicas: 5, percentage: 21", 5), ("replicas: 5, limits: {cpu: 4}", 2)]
    {
        let headroom = migrate(&stream([buffer(&format!("{{{of_web}, {size}}}")), web.clone()])).0.remove(0);
        assert_eq!(
            (&headroom["spec"]["replicas"], &headroom["spec"]["nodeSelector"]),
            (&json!(replicas), &json!({ ZONE: B }))
        );
    }
    let template = object(
        "v1",
        "PodTemplate",
        "big",
        "template: {spec: {containers: [{name: a, resources: {requests: {cpu: 3}}}]}}",
    );
    let by_template = buffer("{podTemplateRef: {name: big}, replicas: 1}");
    assert_eq!(plan(&stream([m5_pool(), by_template.clone(), template]))["launches"][0]["instanceType"], "m5.xlarge");
    assert_has(&migrate(&stream([by_template])).1, &["warning: ", "add the PodTemplate default/big"]);
}

#[test]
fn what_cannot_be_carried_over_is_named() {
    let input = example("karpenter/v1alpha5.yaml") + "  launchTemplate: golden\n";
    assert_has(&migrate(&input).1, &["warning: ", "spec.launchTemplate", "golden"]);
}

#[test]
fn a_fault_is_placed_in_the_file_as_it_was_written() {
    let ended = run(&["migrate", "-f", "-"], &example("karpenter/v1alpha5.yaml").replace("\"200\"", "lots"));
    assert_eq!((ended.status, &*ended.stdout), (Some(2), ""));
    assert_has(&ended.stderr, &[":10:", "Provisioner batch", "spec.limits.resources.cpu"]);
}

#[test]
fn the_old_annotations_still_protect() {
    let drifted = || pool("default", "m6a.large");
    let pod = running("a", "1", "n").annotations("karpenter.sh/do-not-evict: 'true'");
    assert_has(&plan(&stream([drifted(), member("n"), pod]))["held"].to_string(), &["do-not-evict"]);
    let node = member("n").annotations("karpenter.sh/do-not-consolidate: 'true'");
    assert_has(&plan(&stream([drifted(), node]))["held"].to_string(), &["do-not-consolidate"]);
}

#[test]
fn in_a_cutover_tenons_pool_is_planned_for_without_a_warning_and_a_stopped_one_is_pointed_out() {
    let stopped = pool("default", "c5.large").limits("cpu: '0'").of_karpenter();
    let input = stream([stopped.clone(), class(), m5_pool(), pod("a", "1")]);
    assert_eq!(run(&["plan", "-f-"], &input).stderr, "");
    assert_eq!(plan(&input)["launches"][0]["instanceType"], "m5.large");
    assert_has(&migrate(&stream([stopped])).1, &["spec.limits.cpu", "stops the pool"]);
    let old = object("karpenter.sh/v1alpha5", "Provisioner", "old", "spec: {limits: {resources: {cpu: 0}}}");
    let old = old.with("spec.providerRef", "name: default");
    assert_has(&migrate(&stream([old])).1, &["spec.limits.resources.cpu", "stops the pool"]);
}

#[test]
fn old_resources_are_renamed_where_they_would_replace_newer_ones_of_the_same_name() {
    let old = example("karpenter/v1alpha5.yaml").replace("batch", "default") + "  amiFamily: Bottlerocket\n";
    let new = stream([class().of_karpenter(), m5_pool().of_karpenter()]);
    for input in [format!("{old}{new}"), format!("{new}---\n{old}")] {
        let (resources, remarks) = migrate(&input);
        let spec = |kind: &str, name: &Value| {
            &resources.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == *name).unwrap()["spec"]
        };
        for (pool, alias) in [("default", "al2023@latest"), ("default-v1alpha5", "bottlerocket@latest")] {
            let class = &spec("NodePool", &json!(pool))["template"]["spec"]["nodeClassRef"]["name"];
            assert_eq!(spec("EC2NodeClass", class)["amiSelectorTerms"][0]["alias"], alias, "{pool}");
        }
        assert_eq!(resources.len(), 4);
        assert_has(&remarks, &["became the EC2NodeClass default-v1alpha5", "became the NodePool default-v1alpha5"]);
    }
}

#[test]
fn a_plan_sees_a_provisioners_nodes_also_once_tenon_has_its_converted_resources() {
    let old = example("karpenter/v1alpha5.yaml");
    let its_node = stream([node("n", A).labels("{karpenter.sh/provisioner-name: batch, team: data}")]);
    for input in [old.clone() + &its_node, old.clone() + &stream(migrate(&old).0) + &its_node] {
        let plan = plan(&input);
        assert_eq!(Vec::from_iter(plan["pools"].as_object().unwrap().keys()), ["batch"]);
        assert_eq!(plan["disruptions"][0]["nodes"], json!(["n"]));
        assert!(!run(&["plan", "-f-"], &input).stderr.contains("appears again"));
    }
}
