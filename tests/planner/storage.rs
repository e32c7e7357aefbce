//! Claims whose class provisions nothing or has a finite capacity, and pods that must follow a volume.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

const STATIC: &str = "kubernetes.io/no-provisioner";

/// A pod with a claim of its own name.
fn claimant(name: &str, class: &str, size: &str) -> [Manifest; 2] {
    [pod(name, "100m").claim(name), unbound_claim(name, class, size)]
}

#[test]
fn each_free_volume_goes_to_one_claim_that_it_suits() {
    let disks = [("small", "10Gi", "n"), ("large", "100Gi", "m")]
        .map(|(name, size, node)| free_volume(name, "local", size, (HOST, node)));
    let cluster = [m5_pool(), member("n"), member("m"), storage_class("local", STATIC)];
    let claimants = [("a", "50Gi"), ("b", "50Gi"), ("c", "5Gi")].map(|(name, size)| claimant(name, "local", size));
    let plan = plan([&cluster[..], &disks, claimants.as_flattened()].concat());
    assert_eq!((plan.node_of("a"), plan.node_of("c"), plan.unplaced()), ("m", "n", vec!["b"]));
    assert!(plan.launches.is_empty() && plan.reason_of("b").contains("StorageClass local provisions nothing"));
}

#[test]
fn free_volumes_of_zones_get_nodes_there() {
    let volumes = [B, C].map(|zone| free_volume(zone, "old", "10Gi", (ZONE, zone)));
    let set = stateful_set("db", 3, "1")
        .with("spec.volumeClaimTemplates", "[{metadata: {name: data}, spec: {storageClassName: old}}]");
    let plan = plan([m5_pool(), storage_class("old", STATIC), set].into_iter().chain(volumes));
    assert_eq!((plan.zones(), plan.unplaced()), (vec![B, C], vec!["db-2"]));
    assert!(plan.reason_of("db-2").contains("too few free volumes"));
}

#[test]
fn pods_that_share_a_claim_share_its_volume() {
    let volumes = [B, C].map(|zone| free_volume(zone, "old", "10Gi", (ZONE, zone)));
    let readers = [pods("web", 3, "100m").claim("site").apart(HOST, "web"), unbound_claim("site", "old", "1Gi")];
    assert_eq!(
        plan([m5_pool(), storage_class("old", STATIC)].into_iter().chain(volumes).chain(readers)).zones(),
        [B; 3]
    );
}

#[test]
fn a_new_node_with_local_disks_is_expected_to_bring_volumes_but_only_while_it_is_young() {
    let with_nodes = |nodes: &[Manifest]| {
        let cluster = [pool("default", "m5.xlarge, m5d.xlarge"), storage_class("local", STATIC)];
        plan([&cluster, nodes, &claimant("db", "local", "1Gi")].concat())
    };
    let made_at =
        |time: &str| member("n").labels(&format!("{TYPE}: m5d.xlarge")).with("metadata.creationTimestamp", time);
    assert_eq!(with_nodes(&[]).launched(), ["m5d.xlarge"]);
    assert_eq!(with_nodes(&[made_at("'2026-01-14T11:55:00Z'")]).node_of("db"), "n");
    assert_eq!(with_nodes(&[made_at("'2026-01-14T11:00:00Z'")]).launched(), ["m5d.xlarge"]);
}

#[test]
fn published_capacity_decides_among_nodes_and_zones() {
    let with = |more: &[Manifest]| {
        plan([&[m5_pool()], &tracked_class("lvm")[..], &claimant("db", "lvm", "50Gi"), more].concat())
    };
    let on = |node: &str, size: &str| storage_capacity("lvm", size, (HOST, node));
    assert_eq!(with(&[member("m"), member("n"), on("m", "10Gi"), on("n", "60Gi")]).node_of("db"), "n");
    assert_eq!(with(&[member("m"), on("m", "10Gi")]).launched(), ["m5.large"]);

    let in_zone = |zone: &str, size: &str| storage_capacity("lvm", size, (ZONE, zone));
    assert_eq!(with(&[in_zone(A, "10Gi"), in_zone(C, "1Ti")]).zones(), [C]);
    assert!(
        with(&[A, B, C].map(|zone| in_zone(zone, "10Gi"))).reason_of("db").contains("no capacity for a volume of 50Gi")
    );
}

#[test]
fn the_first_of_a_chain_goes_where_the_last_can_follow() {
    for zone in [A, B, C] {
        let chain =
            [pod("cache", "3"), pod("api", "2").near(ZONE, "cache"), pod("db", "1").near(ZONE, "api").claim("data")];
        let plan = plan([m5_pool()].into_iter().chain(volume("data", zone)).chain(chain));
        assert!(plan.unplaced().is_empty() && plan.zones().iter().all(|it| *it == zone), "{plan:?}");
    }
}

#[test]
fn followers_in_two_zones_each_get_a_pod_to_join() {
    let follower = |name: &str, zone: &str| pod(name, "1").near(ZONE, "api").select(ZONE, zone);
    assert!(plan([m5_pool(), pods("api", 2, "1"), follower("b", B), follower("c", C)]).unplaced().is_empty());
}
