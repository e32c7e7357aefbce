//! The digests by which the operator knows a pod again.

use tenon_model::ShapeHash;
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
