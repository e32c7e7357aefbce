//! Maintenance that is days away, and an instance that ends unannounced.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tenon_tests::cluster::text;
use tenon_tests::manifests::*;

use super::account::Site;

fn announce(site: &Site, instance: &Value, status: &str, start: Timestamp) {
    let detail = json!({
        "service": "EC2",
        "eventTypeCategory": "scheduledChange",
        "statusCode": status,
        "startTime": start.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string(),
        "affectedEntities": [{ "entityValue": instance }],
    });
    site.aws.notify("aws.health", "AWS Health Event", detail);
}

#[test]
fn maintenance_is_a_deadline_and_a_lost_instance_is_not_drained() {
    let mut site = Site::start("ec2");
    site.put([pool("default", "m5.large"), pods("web", 1, "1").annotations("tenon.dev/do-not-disrupt: 'true'")]);
    site.await_running("web", 1);
    let first = site.await_tidy(1).remove(0)["id"].take();
    let in_minutes = |minutes| Timestamp::now() + SignedDuration::from_mins(minutes);

    let start = in_minutes(5 * 24 * 60);
    announce(&site, &first, "upcoming", start);
    let held = site.await_hold("do-not-disrupt");
    assert_eq!(held["status"]["maintenanceAt"], format!("{start:.0}"));
    assert_eq!(held["status"]["held"]["until"], format!("{:.0}", start - SignedDuration::from_hours(1)));
    site.run(&[]);
    announce(&site, &first, "closed", start);
    let is_free =
        |claim: &Value| claim["status"]["maintenanceAt"].is_null() && claim["status"]["driftedSince"].is_null();
    site.await_any("nodeclaims.tenon.dev", "the maintenance to be called off", is_free);

    announce(&site, &first, "upcoming", in_minutes(40));
    site.await_moved("web", 1, &BTreeSet::from([text(&first).to_owned()]));
    let second = site.await_tidy(1).remove(0)["id"].take();

    // Its Node is deleted but still looks Ready, so the drain waits for the pod.
    site.aws.call("ec2", "terminate_instances", json!({ "InstanceIds": [second] }));
    assert_eq!(site.await_hold("do-not-disrupt")["status"]["leaving"], "Deleted");
    let silent = r#"{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}"#;
    site.kubectl(&["patch", "node", text(&second), "--subresource=status", "-p", silent]);
    site.await_gone(&BTreeSet::from([text(&second).to_owned()]));
    assert!(site.operator().log().contains("executed verb=FindInstance"));
}
