//! Capacity reservations of each kind, from the launch to their end.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tenon_tests::cluster::{name, text};
use tenon_tests::manifests::*;

use super::account::{Site, assert_fields, regional_class};

const PREFERENCE: &str = "CapacityReservationSpecification.CapacityReservationPreference";

#[test]
fn each_kind_is_launched_in_its_own_market_and_its_nodes_are_drained_or_relabelled_at_its_end() {
    let reservations = |block_lasts: i64, has_plain: bool| {
        let end = format!("{:.0}", Timestamp::now() + SignedDuration::from_mins(block_lasts));
        let mut all = json!({
            "cr-block": ["m5.large", A, 1, { "reservationType": "capacity-block", "endDate": end }],
            "cr-lent": ["m5a.large", A, 1, { "interruptible": "true" }],
            "cr-windows": ["m5.large", B, 9, { "instancePlatform": "Windows" }],
            "cr-dedicated": ["m5a.large", B, 9, { "tenancy": "dedicated" }],
        });
        if has_plain {
            all["cr-plain"] = json!(["c5.xlarge", B, 1]);
        }
        json!({ "reservations": all, "unpriced": ["m5.large"] })
    };
    let site = Site::start_in("ec2", reservations(600, true));
    let terms = ["block", "lent", "plain", "windows", "dedicated"].map(|it| format!("{{id: cr-{it}}}")).join(", ");
    site.put([regional_class().spec(&format!("capacityReservationSelectorTerms: [{terms}]"))]);
    site.await_any("ec2nodeclasses.tenon.dev", "the reservations", |it| {
        text(&it["status"]["unusableCapacityReservations"]["cr-windows"]).contains("for Windows")
    });
    let pool = open_pool("default").require(CAPACITY, "In", "reserved, on-demand");
    site.put([pool.with("spec.disruption", "consolidateAfter: Never"), pods("web", 3, "1").apart(HOST, "web")]);
    site.await_running("web", 3);

    let (instances, fleets) = (site.await_tidy(3), site.aws.calls("ec2:CreateFleet"));
    let node_in = |id: &str| -> Value {
        let instance = instances.iter().find(|it| it["reservation"] == id).unwrap_or_else(|| panic!("{instances:?}"));
        site.list("nodes").into_iter().find(|it| name(it) == instance["id"]).unwrap()
    };
    for (id, market, capacity, kind) in [
        ("cr-block", Some("capacity-block"), "capacity-block", "capacity-block"),
        ("cr-lent", Some("interruptible-capacity-reservation"), "reserved-capacity", "default"),
        ("cr-plain", None, "on-demand", "default"),
    ] {
        let (node, is_lent) = (node_in(id), id == "cr-lent");
        let instance = instances.iter().find(|it| it["id"] == name(&node)).unwrap();
        assert_fields(
            &site.aws.template_of(instance),
            json!({ "InstanceMarketOptions.MarketType": market, PREFERENCE: "capacity-reservations-only" }),
        );
        let fleet = json!({
            "TargetCapacitySpecification.DefaultTargetCapacityType": capacity,
            "ReservedCapacityOptions.ReservationType.1": is_lent.then_some("interruptible-capacity-reservation"),
            "OnDemandOptions.AllocationStrategy": market.is_none().then_some("prioritized"),
        });
        assert_fields(fleets.iter().find(|it| it["ClientToken"] == instance["token"]).unwrap(), fleet);
        let labels = json!({
            CAPACITY: "reserved",
            "karpenter.k8s.aws/capacity-reservation-id": id,
            "karpenter.k8s.aws/capacity-reservation-type": kind,
            "karpenter.k8s.aws/capacity-reservation-interruptible": is_lent.to_string(),
        });
        assert_fields(&node["metadata"]["labels"], labels);
    }

    let [block, plain] = ["cr-block", "cr-plain"].map(|id| name(&node_in(id)).to_owned());
    site.aws.set(reservations(39, false));
    site.await_event("Interrupted", "cr-block is about to end");
    site.await_moved("web", 3, &[block].into());
    site.await_any("nodes", "the new labels", |it| {
        let labels = &it["metadata"]["labels"];
        name(it) == plain
            && labels[CAPACITY] == "on-demand"
            && labels["karpenter.k8s.aws/capacity-reservation-id"].is_null()
    });
    let successor = site.await_tidy(3).remove(2);
    assert!(successor["reservation"].is_null() && successor["type"] != "m5.large", "{successor}");
    assert_fields(&site.aws.template_of(&successor), json!({ PREFERENCE: "none" }));
    assert_eq!(site.aws.instances().len(), 4);
}
