//! Nodes that do not start, hosts that die, a zone that is shifted away from, and services that do not answer.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::text;
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, http};

use super::account::{Site, regional_class, thrifty};

fn smoke_test(site: &Site) -> tenon_tests::binary::Finished {
    finish(tenon().args(["smoke-test", "--timeout=90s"]).env("KUBECONFIG", site.kubeconfig()), "")
}

#[test]
fn a_class_whose_instances_die_at_boot_is_tried_one_at_a_time_and_says_why_until_it_is_edited() {
    let (mut site, [port]) = (Site::bare("ec2", ""), free_ports());
    site.aws.set(json!({ "dies_at_boot": "Client.InternalError" }));
    site.put([pool("default", "m5.large"), pods("web", 5, "1500m")]);
    site.await_unschedulable(5);
    site.run(&[&format!("--listen=127.0.0.1:{port}")]);
    site.await_event("InstanceFailed", "Client.InternalError");
    site.await_any("nodepools.tenon.dev", "a second failure", |it| {
        let condition = &it["status"]["conditions"][1];
        let says = |words| text(&condition["message"]).contains(words);
        condition["type"] == "NodeRegistrationHealthy"
            && condition["status"] == "False"
            && says("in a row: 2")
            && says("KMS key")
    });
    site.await_tidy(0);
    assert_eq!(site.aws.instances().len(), 6);
    assert!(http(port, "GET /metrics", "").contains(r#"tenon_failed_starts{launcher="ec2",class="default"} 2"#));

    let failed = smoke_test(&site);
    assert!(
        failed.status == Some(1) && failed.stdout.contains("KMS key") && failed.stdout.contains("No instance is left"),
        "{failed:?}"
    );

    site.aws.set(json!({ "dies_at_boot": null }));
    site.put([regional_class().spec("detailedMonitoring: true")]);
    site.await_running("web", 5);
    let report = smoke_test(&site).success();
    assert!(
        report.lines().filter(|line| line.starts_with("ok")).count() == 7 && report.contains("instance profile tenon-"),
        "{report}"
    );
    site.await_tidy(5);
}

#[test]
fn a_failed_status_check_is_repaired_an_event_needs_no_queue_and_a_shifted_zone_is_left_alone() {
    let mut site = Site::bare("ec2", "");
    site.environment.retain(|(name, _)| name != "TENON_INTERRUPTION_QUEUE");
    site.aws.set(json!({ "cluster": { "zonalShiftConfig": { "enabled": true } } }));
    site.run(&[]);
    site.put([
        thrifty(pool("default", "m5.large")),
        pods("web", 1, "1500m").annotations("tenon.dev/do-not-disrupt: 'true'"),
    ]);
    site.await_running("web", 1);
    let first = site.await_tidy(1).remove(0);
    let in_minutes = |minutes| format!("{:.0}", Timestamp::now() + SignedDuration::from_mins(minutes));
    let report = |instance: &Value, facts: Value| site.aws.set(json!({ "statuses": { text(&instance["id"]): facts } }));

    let event = |words| json!({ "event": [{ "instanceEventId": "reboot", "description": words, "notBefore": in_minutes(5000) }] });
    report(&first, event("The host needs a reboot"));
    site.await_any("nodeclaims.tenon.dev", "the event", |it| it["status"]["maintenance"]["reboot"].is_string());
    report(&first, event("[Canceled] The host needs a reboot"));
    site.await_any("nodeclaims.tenon.dev", "its end", |it| it["status"]["maintenance"].is_null());

    let old = site.nodes();
    report(&first, json!({ "system": true, "since": in_minutes(-3) }));
    site.await_event("StatusCheckFailed", "system status");
    site.await_moved("web", 1, &old);
    let second = site.await_tidy(1).remove(0);

    let class = site.await_ready("ec2nodeclasses", "default", None);
    let subnet = class["status"]["subnets"].as_array().unwrap().iter().find(|it| it["zone"] == second["zone"]).unwrap();
    site.aws.set(json!({ "shifted": [subnet["zoneID"]] }));
    site.await_any("ec2nodeclasses.tenon.dev", "the shift", |it| {
        it["status"]["shiftedZones"] == json!([second["zone"]])
    });
    site.put([pods("api", 2, "1500m")]);
    site.await_running("api", 2);
    assert!(site.await_tidy(3)[1..].iter().all(|it| it["zone"] != second["zone"]));
    site.kubectl(&["delete", "deployment", "web"]);
    site.await_hold("the zonal shift away from");

    // While shifts cannot be read, the last one holds and the rest of the class is still looked up.
    let down = json!({ "arc-zonal-shift:GetManagedResource": vec!["RequestLimitExceeded"; 500] });
    site.aws.set(json!({ "faults": down, "shifted": [] }));
    site.put([regional_class().spec("ipPrefixCount: 0")]);
    let class = site.await_any("ec2nodeclasses.tenon.dev", "the edit", |it| {
        it["status"]["conditions"][0]["observedGeneration"] == 2
    });
    assert_eq!(class["status"]["shiftedZones"], json!([second["zone"]]));
    site.aws.set(json!({ "faults": {} }));
    site.await_tidy(2);
}

#[test]
fn a_dry_run_finds_a_denial_and_a_new_leader_launches_while_iam_ssm_and_eks_are_down() {
    let mut site = Site::start_in("ec2", json!({ "denied": ["ec2:RunInstances"] }));
    site.await_ready("ec2nodeclasses", "default", Some("ec2:RunInstances is not permitted"));
    // The organisation may forbid just the type that the dry run names.
    site.aws.set(json!({ "denied": [], "organization_denies_dry_runs": true }));
    site.await_ready("ec2nodeclasses", "default", None);
    assert!(site.aws.instances().is_empty());

    site.stop();
    let down = vec!["RequestLimitExceeded"; 500];
    let faults = json!({ "iam:GetInstanceProfile": down, "ssm:GetParameter": down, "eks:DescribeCluster": down });
    site.aws.set(json!({ "faults": faults }));
    site.run(&[]);
    site.put([pool("default", "m5.large"), pods("web", 1, "1")]);
    site.await_running("web", 1);
}

#[test]
fn a_private_cluster_needs_neither_eks_nor_the_price_list_and_calls_go_through_its_proxy() {
    let mut site = Site::bare("ec2", "");
    // Nothing listens there, so only a call that goes to the proxy gets an answer.
    let [closed] = free_ports();
    let mock = site.environment.iter().find(|(name, _)| name == "AWS_ENDPOINT_URL").unwrap().1.clone();
    let settings = [
        ("AWS_ENDPOINT_URL", &*format!("http://127.0.0.1:{closed}")),
        ("HTTP_PROXY", &mock),
        ("http_proxy", &mock),
        ("NO_PROXY", ""),
        ("no_proxy", ""),
    ];
    site.environment.extend(settings.map(|(name, value)| (name.into(), value.into())));
    site.run(&[
        "--isolated-vpc",
        "--disable-dry-run",
        "--cluster-endpoint=https://api.example.com",
        "--cluster-ca-bundle=b3du",
        "--cluster-service-cidr=10.9.0.0/16",
        "--cluster-version=1.34",
    ]);
    site.put([pool("default", "m5.large"), pods("web", 1, "1")]);
    site.await_running("web", 1);
    let user_data = site.aws.template_of(&site.await_tidy(1)[0])["UserData"].take();
    assert!(
        ["https://api.example.com", "b3du", "10.9.0.0/16"].iter().all(|it| text(&user_data).contains(it)),
        "{user_data}"
    );
    for action in ["eks:DescribeCluster", "pricing:GetProducts", "ec2:CreateFleet (dry run)"] {
        assert!(site.aws.calls(action).is_empty(), "{action}");
    }
}

#[test]
fn a_rejected_gpu_launch_leaves_its_class_ready_and_a_throttled_choice_bars_no_other() {
    let site =
        Site::start_in("ec2", json!({ "shortages": [{ "code": "InvalidBlockDeviceMapping", "type": "g4dn.xlarge" }] }));
    let on_demand = open_pool("default").require(CAPACITY, "In", "on-demand").require(ZONE, "In", A);
    site.put([on_demand, pods("train", 1, "1").container("resources: {limits: {nvidia.com/gpu: 1}}")]);
    site.await_event("NoCapacity", "InvalidBlockDeviceMapping");

    site.aws.set(json!({ "shortages": [{ "code": "RequestLimitExceeded" }] }));
    site.put([pods("web", 1, "1").select("kubernetes.io/arch", "amd64")]);
    site.await_event("NoCapacity", "RequestLimitExceeded");
    site.aws.set(json!({ "shortages": [] }));
    site.await_running("web", 1);
    let fleets = site.aws.calls("ec2:CreateFleet");
    let types = |fleet: &Value| -> Vec<Value> {
        fleet.as_object().unwrap().iter().filter(|it| it.0.ends_with(".InstanceType")).map(|it| it.1.clone()).collect()
    };
    assert!(types(&fleets[1]).len() > 1);
    assert_eq!(types(&fleets[1]), types(&fleets[2]));
}

#[test]
#[ignore = "it takes 80 minutes"]
fn a_class_whose_nodes_never_join_launches_at_most_ten_more_in_an_hour_and_says_why() {
    let sleep_minutes = |minutes| std::thread::sleep(std::time::Duration::from_mins(minutes));
    let mut site = Site::bare("ec2", "");
    site.environment.retain(|(name, _)| name != "TENON_AWS_REFRESH");
    site.aws.set(json!({ "nodes_join": false }));
    site.put([open_pool("default").require("karpenter.k8s.aws/instance-cpu", "In", "'2'"), pods("web", 20, "1500m")]);
    site.await_unschedulable(20);
    site.run(&[]);
    sleep_minutes(14);
    let at_first = site.aws.instances().len();
    site.await_event("StartupTimedOut", "");

    sleep_minutes(60);
    let more = site.aws.instances().len() - at_first;
    let pool = site.await_any("nodepools.tenon.dev", "the reason", |it| {
        let condition = &it["status"]["conditions"][1];
        condition["type"] == "NodeRegistrationHealthy" && condition["status"] == "False"
    });
    let reason = text(&pool["status"]["conditions"][1]["message"]);
    println!("{at_first} at first, then {more}, of which {} still run: {reason}", site.aws.running().len());
    assert!(at_first == 20 && (1..=10).contains(&more) && site.aws.running().len() <= 1);
    assert!(reason.contains("it has not joined the cluster"), "{reason}");
}
