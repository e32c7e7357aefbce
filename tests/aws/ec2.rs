//! Launching, interruptions and collection on EC2.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tenon_tests::cluster::{name, text};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use super::account::{Site, regional_class, thrifty};

const FLEET: &str = "ec2:CreateFleet";

fn ids(instances: &[Value]) -> BTreeSet<String> {
    instances.iter().map(|it| text(&it["id"]).into()).collect()
}

#[test]
fn pods_get_instances_in_one_call_which_are_replaced_when_interrupted_and_end_when_unused() {
    let site = Site::start("ec2");
    let spot =
        open_pool("default").require(CAPACITY, "In", "spot").require(TYPE, "In", "m5.large, m5a.large, m5.xlarge");
    let web = |count| pods("web", count, "1500m").apart(HOST, "web");
    site.await_ready("ec2nodeclasses", "default", None);
    site.put([web(3)]);
    site.await_event("NoNode", "");
    site.put([thrifty(spot).labels("{team: shop, node-role.kubernetes.io/web: ''}")]);
    site.await_running("web", 3);
    let first = site.await_tidy(3);
    // Live prices make zone b the cheapest, and m5a the cheapest type.
    assert!(
        first.iter().all(|it| it["zone"] == B && it["type"] == "m5a.large" && it["lifecycle"] == "spot"),
        "{first:?}"
    );
    assert_eq!(site.claims()[0]["spec"]["pricePerHour"], 0.043);
    let [fleet] = &site.aws.calls(FLEET)[..] else { panic!("{:?}", site.aws.calls(FLEET)) };
    assert_eq!(fleet["TargetCapacitySpecification.TotalTargetCapacity"], "3");
    assert_eq!(fleet["SpotOptions.AllocationStrategy"], "price-capacity-optimized");
    assert_eq!(fleet["LaunchTemplateConfigs.1.Overrides.2.InstanceType"], "m5.large");
    assert!(!fleet.to_string().contains("karpenter"), "{fleet}");
    assert!(site.list("nodes").iter().all(|it| it["metadata"]["labels"]["node-role.kubernetes.io/web"] == ""));

    let instance = |index: usize| json!({ "instance-id": first[index]["id"], "state": "running" });
    site.aws.notify("aws.ec2", "EC2 Instance State-change Notification", instance(2));
    site.aws.notify(
        "aws.ec2",
        "EC2 Spot Instance Interruption Warning",
        json!({ "instance-id": "i-of-another-cluster" }),
    );
    for _ in 0..2 {
        site.aws.notify("aws.ec2", "EC2 Spot Instance Interruption Warning", instance(0));
    }
    let affected = json!([{ "entityValue": first[2]["id"] }]);
    let over = json!({ "service": "EC2", "eventTypeCategory": "scheduledChange", "statusCode": "closed", "affectedEntities": affected });
    site.aws.notify("aws.health", "AWS Health Event", over);
    let affected = json!([{ "entityValue": first[1]["id"] }]);
    let health = json!({ "service": "EC2", "eventTypeCategory": "scheduledChange", "affectedEntities": affected });
    site.aws.notify("aws.health", "AWS Health Event", health);
    site.await_moved("web", 3, &ids(&first[..2]));
    let second = site.await_tidy(3);
    assert_eq!(second[0]["id"], first[2]["id"]);
    assert!(second[1..].iter().all(|it| it["type"] != "m5a.large" || it["zone"] != B), "{second:?}");
    site.aws.notify("aws.ec2", "EC2 Instance Rebalance Recommendation", instance(2));
    site.await_event("SpotRebalanceRecommendation", "");
    site.await_moved("web", 3, &ids(&first));
    wait_for("the queue to be empty", || {
        let which = json!({ "QueueUrl": site.aws.state()["queue"], "AttributeNames": ["All"] });
        let counts = site.aws.call("sqs", "get_queue_attributes", which)["Attributes"].take();
        holds(
            counts["ApproximateNumberOfMessages"] == "0" && counts["ApproximateNumberOfMessagesNotVisible"] == "0",
            counts,
        )
    });

    site.put([web(0)]);
    site.await_tidy(0);
    assert_eq!(site.aws.instances().len(), 6);
}

#[test]
fn no_throttling_lost_reply_or_crash_gives_a_claim_two_instances() {
    let mut site = Site::start("ec2");
    let web = |count| pods("web", count, "1500m");
    // More of each than the SDK retries by itself.
    let faults = [["RequestLimitExceeded"; 5], ["lose"; 5]].concat();
    site.aws.set(json!({ "faults": { FLEET: faults }, "lag": 4 }));
    site.put([pool("default", "m5.large"), web(1)]);
    site.await_running("web", 1);
    assert_eq!(site.aws.instances().len(), 1);

    // The operator dies in the call. Its successor cannot see the instance yet, and would pick another subnet.
    let crash_in_a_launch = |site: &mut Site, count: u32| {
        let before = site.aws.instances().len();
        site.aws.set(json!({ "faults": { FLEET: ["hang"] }, "lag": 3600, "nodes_join": false }));
        site.put([web(count)
            .select(ZONE, A)
            .with("metadata.name", &format!("web-{count}"))
            .with("spec.replicas", "1")]);
        wait_for("the instance", || holds(site.aws.instances().len() > before, ()));
        site.stop();
    };
    crash_in_a_launch(&mut site, 2);
    let tags = json!({ "Resources": [site.aws.state()["subnets"]["a"]], "Tags": [{ "Key": "cluster" }] });
    site.aws.call("ec2", "delete_tags", tags);
    site.run(&[]);
    site.await_event("CloudError", "IdempotentParameterMismatch");
    site.aws.set(json!({ "lag": 0, "nodes_join": true }));
    site.await_running("web", 2);
    wait_for("one instance for each token", || {
        let tokens: BTreeSet<_> = site.aws.instances().iter().map(|it| it["token"].to_string()).collect();
        assert_eq!(tokens.len(), site.aws.instances().len());
        holds(site.aws.running().len() == site.claims().len(), ())
    });

    // This time the claim is deleted meanwhile, so nothing knows its instance.
    let known: BTreeSet<String> = site.claims().iter().map(|it| name(it).into()).collect();
    crash_in_a_launch(&mut site, 3);
    let orphan = site.aws.instances().pop().unwrap();
    site.kubectl(&["delete", "deployment", "web-3", "--cascade=foreground"]);
    for claim in site.claims().iter().filter(|it| !known.contains(name(it))) {
        site.kubectl(&["delete", "nodeclaims.tenon.dev", name(claim), "--wait=false"]);
    }
    site.aws.set(json!({ "lag": 6 }));
    site.run(&[]);
    wait_for("the claim to go", || holds(site.claims().iter().all(|it| it["spec"]["token"] != orphan["token"]), ()));
    assert!(!ids(&site.aws.running()).contains(text(&orphan["id"])));
}

#[test]
fn each_refusal_gets_its_own_reaction() {
    let mut site = Site::bare("ec2", "");
    let any = open_pool("default").require(TYPE, "In", "m5.large, m5a.large");
    site.put([any]);
    let subnets = site.aws.state()["subnets"].take();
    let everywhere = |code: &str| json!([{ "code": code, "type": "m5a.large" }]);
    // Unhindered, a pod gets a spot m5a.large in zone b.
    let cases = [
        (everywhere("UnauthorizedOperation"), json!({ "type": "m5.large", "fleets": 1 })),
        (everywhere("InsufficientInstanceCapacity"), json!({ "type": "m5.large", "zone": B, "lifecycle": "spot" })),
        (json!([{ "code": "UnfulfillableCapacity", "zone": B }]), json!({ "zone": A, "lifecycle": "spot" })),
        (
            json!([{ "code": "Unsupported", "zone": B }, { "code": "InsufficientInstanceCapacity", "lifecycle": "spot" }]),
            json!({ "zone": A, "lifecycle": "on-demand" }),
        ),
        (
            json!([{ "code": "MaxSpotInstanceCountExceeded", "lifecycle": "spot" }]),
            json!({ "lifecycle": "on-demand", "fleets": 2 }),
        ),
        (
            json!([{ "code": "AuthFailure.ServiceLinkedRoleCreationNotPermitted", "lifecycle": "spot" }]),
            json!({ "lifecycle": "on-demand", "fleets": 2 }),
        ),
        (
            json!(["a", "b"].map(|it| json!({ "code": "InsufficientFreeAddressesInSubnet", "subnet": subnets[it] }))),
            json!({ "subnet": subnets["a2"], "type": "m5a.large", "lifecycle": "spot" }),
        ),
    ];
    let mut count = 0;
    let mut add_a_pod = |site: &Site| {
        count += 1;
        site.put([pods("web", count as u32, "1500m")]);
        count
    };
    for (shortages, expected) in cases {
        // It forgets the last case's shortages.
        site.run(&[]);
        site.aws.set(json!({ "shortages": shortages }));
        let before = site.aws.calls(FLEET).len();
        let count = add_a_pod(&site);
        site.await_running("web", count);
        site.await_ready("ec2nodeclasses", "default", None);
        let mut newest = site.await_tidy(count).pop().unwrap();
        newest["fleets"] = json!(site.aws.calls(FLEET).len() - before);
        assert!(
            expected.as_object().unwrap().iter().all(|(key, value)| newest[key] == *value),
            "{shortages}: {newest}"
        );
    }
    site.await_event("LaunchedAlternative", "chose m5.large at $0.0480 an hour. The plan had m5a.large at $0.0430");
    site.await_event("NoCapacity", "Service Quotas");
    site.await_event("NoCapacity", "create-service-linked-role");

    site.aws.set(json!({ "shortages": [{ "code": "ProfileUnknown" }] }));
    let count = add_a_pod(&site);
    site.await_event("NoCapacity", "iamInstanceProfile");
    for name in site.aws.state()["templates"].as_object().unwrap().keys() {
        site.aws.call("ec2", "delete_launch_template", json!({ "LaunchTemplateName": name }));
    }
    site.aws.set(json!({ "shortages": [] }));
    site.await_running("web", count);

    site.aws.set(json!({ "shortages": [{ "code": "InvalidParameterValue" }] }));
    let (before, count) = (site.aws.calls(FLEET).len(), add_a_pod(&site));
    site.await_ready("nodepools", "default", Some("ec2:CreateFleet failed with InvalidParameterValue"));
    assert_eq!(site.aws.calls(FLEET).len(), before + 1);
    site.aws.set(json!({ "shortages": [] }));
    site.put([regional_class().spec("ipPrefixCount: 0")]);
    site.await_running("web", count);

    site.aws.set(json!({ "denied": [FLEET] }));
    let count = add_a_pod(&site);
    site.await_ready("nodepools", "default", Some("ec2:CreateFleet is not permitted"));
    site.aws.set(json!({ "denied": [] }));
    site.put([regional_class().spec("detailedMonitoring: true")]);
    site.await_running("web", count);
}

#[test]
fn collection_ends_only_what_is_tenons_and_has_no_ready_node() {
    let mut site = Site::start("ec2");
    site.put([pool("default", "m5.large"), pods("web", 2, "1500m")]);
    site.await_running("web", 2);
    let launched = site.await_tidy(2);
    let stray = |cluster: &str| {
        let tags =
            json!([{ "Key": "tenon.dev/cluster", "Value": cluster }, { "Key": "tenon.dev/launch", "Value": "lost" }]);
        let tagged = |kind: &str| json!([{ "ResourceType": kind, "Tags": tags }]);
        let template = json!({ "LaunchTemplateName": format!("tenon-of-{cluster}"), "LaunchTemplateData": { "ImageId": "ami-1" }, "TagSpecifications": tagged("launch-template") });
        site.aws.call("ec2", "create_launch_template", template);
        let instance =
            json!({ "ImageId": "ami-1", "MinCount": 1, "MaxCount": 1, "TagSpecifications": tagged("instance") });
        site.aws.call("ec2", "run_instances", instance)["Instances"][0]["InstanceId"].take()
    };
    let (leaked, foreign) = (stray("shop"), stray("other"));

    // One claim is lost while the operator is away, as in a restore from a backup. The other's instance vanishes.
    site.stop();
    let claim = site.claims().into_iter().find(|it| it["status"]["nodeName"] == launched[0]["id"]).unwrap();
    site.kubectl(&[
        "patch",
        "nodeclaims.tenon.dev",
        name(&claim),
        "--type=merge",
        "-p",
        r#"{"metadata": {"finalizers": []}}"#,
    ]);
    site.kubectl(&["delete", "nodeclaims.tenon.dev", name(&claim)]);
    site.run(&[]);
    let state = |id: &Value| {
        site.aws.call("ec2", "describe_instances", json!({ "InstanceIds": [id] }))["Reservations"][0]["Instances"][0]["State"]["Name"].take()
    };
    wait_for("the leak to be collected", || holds(state(&leaked) == "terminated", ()));
    wait_for("the unused templates to be collected", || {
        let templates = site.aws.call("ec2", "describe_launch_templates", json!({}))["LaunchTemplates"].take();
        holds(
            templates.as_array().unwrap().iter().map(|it| &it["LaunchTemplateName"]).eq([&json!("tenon-of-other")]),
            &templates,
        )
    });
    for id in [&foreign, &launched[0]["id"], &launched[1]["id"]] {
        assert_eq!(state(id), "running", "{id}");
    }
}

#[test]
fn a_reservation_is_filled_first_and_launches_go_on_without_live_prices() {
    let mut site = Site::bare("ec2", "");
    let denied = ["pricing:GetProducts", "ec2:DescribeSpotPriceHistory"];
    site.aws
        .set(json!({ "reservations": { "cr-1": ["m5.large", B, 2], "cr-2": ["m5.large", A, 9] }, "denied": denied }));
    site.run(&[]);
    let pool = open_pool("default").require(TYPE, "In", "m5.large").require(CAPACITY, "In", "reserved, on-demand");
    site.put([regional_class().spec("capacityReservationSelectorTerms: [{id: cr-1}]")]);
    site.await_any("ec2nodeclasses.tenon.dev", "the reservation", |it| {
        it["status"]["capacityReservations"][0]["slots"] == 2
    });
    site.put([pool, pods("web", 3, "1500m")]);
    site.await_running("web", 3);
    assert_eq!(site.await_tidy(3).iter().filter(|it| it["reservation"] == "cr-1").count(), 2);
    let mut prices: Vec<_> = site
        .claims()
        .iter()
        .map(|it| format!("{} {}", text(&it["spec"]["capacityType"]), it["spec"]["pricePerHour"].as_f64().unwrap()))
        .collect();
    prices.sort();
    assert_eq!(prices, ["on-demand 0.096", "reserved 0", "reserved 0"]);
    assert!(site.operator().log().contains("on-demand prices are the embedded ones"));
}
