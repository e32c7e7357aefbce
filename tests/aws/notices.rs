//! Maintenance that is days away, and an instance that ends unannounced.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tenon_tests::cluster::text;
use tenon_tests::manifests::*;

use super::account::Site;

fn announce(site: &Site, instance: &Value, event: &str, status: &str, start: Timestamp) {
    let detail = json!({
        "eventArn": event,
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

    let [sooner, start, later] = [2, 5, 9].map(|days| in_minutes(days * 24 * 60));
    let await_deadline = |site: &Site, start: Timestamp| {
        let deadline = format!("{:.0}", start - SignedDuration::from_hours(1));
        site.await_any("nodeclaims.tenon.dev", &deadline, |claim| claim["status"]["held"]["until"] == deadline);
    };
    announce(&site, &first, "reboot", "upcoming", sooner);
    await_deadline(&site, sooner);
    announce(&site, &first, "reboot", "upcoming", start);
    announce(&site, &first, "retirement", "upcoming", later);
    await_deadline(&site, start);
    site.run(&[]);
    announce(&site, &first, "reboot", "closed", start);
    await_deadline(&site, later);
    announce(&site, &first, "retirement", "closed", later);
    let is_free = |claim: &Value| claim["status"]["maintenance"].is_null() && claim["status"]["driftedSince"].is_null();
    site.await_any("nodeclaims.tenon.dev", "the maintenance to be called off", is_free);

    announce(&site, &first, "stop", "upcoming", in_minutes(40));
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
