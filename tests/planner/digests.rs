//! The digests by which the operator knows a pod again, and finds that a node has drifted.

use std::sync::Arc;

use tenon_model::{Image, LaunchConfig, ResolvedNodeClass, ShapeHash, Stamp};
use tenon_tests::manifests::*;

use super::fixture::Fixture;

fn digest_of(pod: Manifest) -> ShapeHash {
    let fixture = Fixture::new([m5_pool(), node("a", A), pod]);
    let input = fixture.plan_input();
    input.bound.iter().chain(&input.pending).next().expect("there is a pod").shape.digest()
}

#[test]
fn a_pod_keeps_its_digest_when_binding_gives_it_the_zone_and_region_of_its_node() {
    for domain in ["topology.kubernetes.io", "topology.k8s.io"] {
        let plain = pod("web", "1");
        let by_own_zone = plain.clone().spread(HOST, "web", &format!("matchLabelKeys: [{domain}/zone]"));
        let with_a_zone = plain.clone().labels(&format!("{domain}/zone: {B}"));
        for pending in [plain, by_own_zone, with_a_zone] {
            let bound = pending.clone().on("a").labels(&format!("{{{domain}/zone: {A}, {domain}/region: us-east-1}}"));
            assert_eq!(digest_of(bound), digest_of(pending.clone()), "{pending}");
        }
    }
    assert_ne!(digest_of(pod("web", "1").labels("zone: a")), digest_of(pod("web", "1")));
}

fn stamp_of(pool: Manifest, class: Manifest) -> Stamp {
    let fixture = Fixture::new([pool, class]);
    let offered = &fixture.plan_input().pool_offerings[0];
    Stamp { pool: offered.pool.fields.clone(), class: offered.class.fields.clone() }
}

/// Why a node that was made from the usual pool and class has drifted from these. `image` is the node's, if it is known.
fn drift_from(pool: Manifest, edited: Manifest, image: Option<&str>) -> Option<String> {
    let fixture = Fixture::new([pool, edited, member("a")]);
    let input = fixture.plan_input();
    let (mut node, mut offered) = (input.nodes[0].clone(), (*input.pool_offerings[0]).clone());
    let managed = node.managed.as_mut().unwrap();
    managed.stamp = Some(stamp_of(m5_pool(), class()));
    managed.launch_config = Some(Arc::new(LaunchConfig { image: image.map(Into::into), ..LaunchConfig::default() }));
    let images = vec![Image { id: "ami-1".into(), architecture: "amd64".into(), hardware: None, created_at: None }];
    Arc::make_mut(&mut offered.class).resolved = image.map(|_| ResolvedNodeClass { images, ..Default::default() });
    tenon_planner::drift(&input, &node, &offered).map(|drift| drift.to_string())
}

#[test]
fn an_edit_that_would_launch_the_same_node_is_no_drift() {
    let default_disk = "{deviceName: /dev/xvda, rootVolume: false, \
        ebs: {volumeSize: 20480Mi, volumeType: gp3, encrypted: true, deleteOnTermination: true}}";
    for edit in [
        "metadataOptions: {httpEndpoint: enabled, httpProtocolIPv6: disabled, httpPutResponseHopLimit: 1}",
        "{detailedMonitoring: false, amiFamily: AL2023, userData: '', tags: {}, kubelet: {kubeReserved: {}}}",
        "{subnetSelectorTerms: [{id: subnet-2}], securityGroupSelectorTerms: [{id: sg-2}], ipPrefixCount: 2}",
        &format!("blockDeviceMappings: [{default_disk}]"),
    ] {
        assert_eq!(drift_from(m5_pool(), class().with("spec", edit), None), None, "{edit}");
    }
}

#[test]
fn drift_names_the_fields_that_changed() {
    for (edit, named) in [
        ("metadataOptions: {httpTokens: optional}", "spec.metadataOptions has"),
        ("blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 20Gi}}]", "spec.blockDeviceMappings has"),
        ("{userData: more, kubelet: {maxPods: 9}}", "spec.kubelet.maxPods, spec.userData have"),
    ] {
        let drift = drift_from(m5_pool(), class().with("spec", edit), None);
        assert_eq!(drift.unwrap(), format!("its class's {named} changed since its launch"));
    }
    let drift = drift_from(m5_pool().taint("gpu", "NoSchedule"), class(), None);
    assert_eq!(drift.unwrap(), "its pool's spec.template.spec.taints has changed since its launch");
}

#[test]
fn a_new_image_selector_drifts_a_node_unless_it_is_known_to_select_the_nodes_image() {
    let drift = |image| drift_from(m5_pool(), class().with("spec.amiSelectorTerms.0.alias", "al2023@v2"), image);
    assert_eq!(drift(None).unwrap(), "its class's spec.amiSelectorTerms has changed since its launch");
    assert_eq!(drift(Some("ami-0")).unwrap(), "its class no longer selects its image");
    assert_eq!(drift(Some("ami-1")), None);
}

#[test]
fn the_digests_of_fields_stay_as_claims_have_stored_them() {
    let disk = "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 50Gi}}]";
    let class = class().with("spec", disk).with("spec", "{userData: text, metadataOptions: {httpTokens: optional}}");
    let stamp = stamp_of(m5_pool().taint("gpu", "NoSchedule"), class);
    let text = serde_json::json!([stamp.pool, stamp.class]).to_string();
    assert_eq!(tenon_model::template_digest(&text), 8_742_591_154_823_597_493, "{text}");
}
