//! A rack: its slots, its upgrades and its link.

use serde_json::json;
use tenon_tests::cluster::text;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use super::account::{OUTPOST, Site, instance_class, thrifty};

const RACK: &str = "tenon.dev/outpost";

fn rack_pool() -> Manifest {
    thrifty(open_pool("rack").spec("nodeClassRef: {kind: OutpostNodeClass, name: rack}"))
}

fn start(weather: serde_json::Value) -> Site {
    let site = Site::start_in("ec2,outpost", weather);
    site.put([instance_class("OutpostNodeClass", "rack").spec(&format!("outpostARN: '{OUTPOST}'")), rack_pool()]);
    site.await_ready("nodepools", "rack", None);
    site
}

/// Waits for this many instances on the rack, and in the region.
#[track_caller]
fn await_split(site: &Site, split: [usize; 2]) {
    wait_for(&format!("the split {split:?}"), || {
        let (rack, region): (Vec<_>, Vec<_>) = site.aws.running().into_iter().partition(|it| it["on_rack"] == true);
        holds([rack.len(), region.len()] == split, (rack, region))
    });
    site.await_tidy(split[0] + split[1]);
}

#[test]
fn the_rack_fills_first_spills_to_the_region_and_takes_pods_back() {
    let site = start(json!({ "others_on_rack": ["m5.large"] }));
    site.put([thrifty(pool("default", "m5.large"))]);
    site.await_ready("nodepools", "default", None);
    site.put([pods("web", 2, "1500m")]);
    site.await_running("web", 2);
    await_split(&site, [1, 1]);
    let (state, on_rack) = (site.aws.state(), site.aws.running().into_iter().find(|it| it["on_rack"] == true).unwrap());
    assert_eq!(on_rack["lifecycle"], "on-demand");
    assert_eq!(state["templates"][text(&on_rack["template"])]["BlockDeviceMapping.1.Ebs.VolumeType"], "gp2");
    assert_eq!(site.aws.calls("ec2:CreateFleet").len(), 2, "the slots were counted, so no launch failed");

    site.put([pods("pinned", 1, "1500m").select(RACK, "op-0123456789abcdef0")]);
    site.await_event("NoNode", "m5.large slots");
    site.kubectl(&["delete", "deployment", "pinned", "--cascade=foreground"]);
    site.aws.set(json!({ "others_on_rack": [] }));
    await_split(&site, [2, 0]);

    let stopping = json!({ "instance-id": on_rack["id"], "state": "stopping" });
    site.aws.notify("aws.ec2", "EC2 Instance State-change Notification", stopping);
    site.await_moved("web", 2, &[text(&on_rack["id"]).into()].into());
    site.put([pods("web", 0, "1500m")]);
    await_split(&site, [0, 0]);
}

#[test]
fn a_full_rack_is_upgraded_once_its_pool_may_drain_first_and_is_left_alone_without_its_link() {
    let site = start(json!({ "slots": { "m5.large": 1 } }));
    site.put([pods("web", 1, "1500m")]);
    site.await_running("web", 1);
    let old = site.nodes();
    site.aws.set(json!({ "release": 2 }));
    site.await_hold("the 1 m5.large slots of op-0123456789abcdef0");
    site.put([rack_pool().with("spec.disruption", "drainWhenFull: true")]);
    site.await_moved("web", 1, &old);
    let new = site.await_tidy(1);
    assert_eq!(new[0]["image"], "ami-al2023-x86_64-standard-2");

    site.aws.set(json!({ "link_is_down": true }));
    site.await_ready("nodepools", "rack", Some("its link may be down"));
    // Long enough for a repair to be due.
    let since = r#"{"status": {"conditions": [{"type": "Ready", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}"#;
    site.kubectl(&["patch", "node", text(&new[0]["id"]), "--subresource=status", "-p", since]);
    site.await_hold("link is down");
    site.aws.set(json!({ "link_is_down": false }));
    site.await_ready("nodepools", "rack", None);
    assert_eq!((site.await_tidy(1), site.aws.instances().len()), (new, 2));
}

#[test]
fn where_slots_cannot_be_counted_a_failed_launch_shows_that_the_rack_is_full() {
    let site = start(json!({ "denied": ["outposts:ListAssets"] }));
    site.put([pool("default", "m5.large")]);
    site.await_ready("nodepools", "default", None);
    site.put([pods("web", 3, "1500m")]);
    site.await_running("web", 3);
    await_split(&site, [2, 1]);
}
