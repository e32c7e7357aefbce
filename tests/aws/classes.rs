//! What a class becomes at launch, why one is not ready, and when its nodes drift.

use serde_json::{Value, json};
use tenon_tests::cluster::text;
use tenon_tests::editor::Editor;
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, wait_for};

use super::account::{NETWORK, Site, instance_class, regional_class, thrifty};
use crate::operator::production::await_metric;

fn class_of(name: &str, spec: &str) -> Manifest {
    let network = format!("spec: {{role: node, {NETWORK}, securityGroupSelectorTerms: [{{name: nodes}}]}}");
    object("tenon.dev/v1", "EC2NodeClass", name, &network).spec(spec)
}

#[test]
fn each_family_boots_with_the_users_data_and_the_image_for_its_hardware() {
    let types = ["m5.large", "m5a.large", "m6g.large", "g4dn.xlarge", "g5.xlarge", "inf2.xlarge"];
    let site = Site::start_in("ec2", json!({ "types": types }));
    let source = site.aws.call("ec2", "run_instances", json!({ "ImageId": "ami-1", "MinCount": 1, "MaxCount": 1 }));
    let image = json!({ "InstanceId": source["Instances"][0]["InstanceId"], "Name": "golden-1" });
    let golden = site.aws.call("ec2", "create_image", image)["ImageId"].take();
    let mime = r#"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"//\"\n\n--//\nContent-Type: text/x-shellscript\n\necho one\n--//\nContent-Type: application/node.eks.aws\n\nspec: {}\n--//--\n"#;
    let disk = "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100G, iops: 4000}}]";
    let toml =
        r#"[settings]\nmotd = 'hello'\n[settings.kubernetes]\ncluster-name = 'other'\nnode-labels = {own = 'yes'}"#;
    site.put([
        regional_class().spec(&format!(r#"{{userData: "{mime}", kubelet: {{maxPods: 20}}, tags: {{team: shop}}, {disk}, instanceStorePolicy: RAID0}}"#)),
        class_of("rocket", &format!(r#"{{amiSelectorTerms: [{{alias: bottlerocket@latest}}], userData: "{toml}", kubelet: {{maxPods: 21}}, gpuSharing: {{timeSlicing: {{replicas: 4}}, mig: {{partitions: 7}}}}}}"#)),
        class_of("own", "{amiFamily: Custom, amiSelectorTerms: [{name: 'golden-*'}], userData: '#!/bin/join'}"),
    ]);
    site.await_any("ec2nodeclasses.tenon.dev", "the edit", |it| {
        it["status"]["conditions"][0]["observedGeneration"] == 2
    });
    let of_class = |name: &str, types| pool(name, types).spec(&format!("nodeClassRef: {{name: {name}}}"));
    let on = |name: &str, pool: &str| {
        pods(name, 1, "1500m").select("tenon.dev/nodepool", pool).spec("tolerations: [{key: team, operator: Exists}]")
    };
    let with =
        |name: &str, device: &str| on(name, "default").container(&format!("resources: {{limits: {{{device}: 1}}}}"));
    site.put([
        of_class("default", "m6g.large, g4dn.xlarge, inf2.xlarge"),
        of_class("rocket", "m5.large").taint("team", "NoSchedule"),
        of_class("own", "m5a.large"),
        on("arm", "default").select(ARCH, "arm64"),
        with("gpu", "nvidia.com/gpu"),
        with("neuron", "aws.amazon.com/neuron"),
        on("rocket", "rocket"),
        on("own", "own"),
        of_class("rocket", "g5.xlarge").with("metadata.name", "sliced"),
        on("sliced", "sliced").container("resources: {limits: {nvidia.com/gpu: 1}}"),
    ]);
    site.await_running("*", 6);
    let (instances, templates) = (site.await_tidy(6), site.aws.state()["templates"].take());
    let launched = |name: &str, image: &str| -> &Value {
        let instance = instances.iter().find(|it| it["type"] == name).unwrap();
        assert_eq!(instance["image"], image);
        &templates[text(&instance["template"])]
    };
    launched("g4dn.xlarge", "ami-al2023-x86_64-nvidia-1");
    launched("inf2.xlarge", "ami-al2023-x86_64-neuron-1");
    let linux = launched("m6g.large", "ami-al2023-arm64-standard-1");
    let places = ["echo one", "spec: {}", r#""cidr":"172.20.0.0/16""#, r#""strategy":"RAID0""#, r#""maxPods":20"#]
        .map(|words| text(&linux["UserData"]).find(words).unwrap_or_else(|| panic!("{words} in {linux}")));
    assert!(places[..3].is_sorted(), "{linux}");
    for (key, value) in [
        ("BlockDeviceMapping.1.Ebs.VolumeSize", "94"),
        ("BlockDeviceMapping.1.Ebs.VolumeType", "gp3"),
        ("MetadataOptions.InstanceMetadataTags", "disabled"),
        ("MetadataOptions.HttpTokens", "required"),
        ("MetadataOptions.HttpPutResponseHopLimit", "1"),
    ] {
        assert_eq!(linux[key], value, "{linux}");
    }
    let profile = site.aws.call(
        "iam",
        "get_instance_profile",
        json!({ "InstanceProfileName": linux["IamInstanceProfile.Name"] }),
    );
    assert_eq!(profile["InstanceProfile"]["Roles"][0]["RoleName"], "node");

    let rocket = launched("m5.large", "ami-bottlerocket-x86_64-standard-1");
    for words in [
        r#"motd = "hello""#,
        r#"cluster-name = "shop""#,
        r#"own = "yes""#,
        "max-pods = 21",
        r#"cluster-dns-ip = "172.20.0.10""#,
        r#"team = [":NoSchedule"]"#,
    ] {
        assert!(text(&rocket["UserData"]).contains(words), "{words} in {rocket}");
    }
    let sliced = launched("g5.xlarge", "ami-bottlerocket-x86_64-nvidia-1");
    for words in [r#"device-sharing-strategy = "time-slicing""#, "replicas = 4", r#""a100.40gb" = "7""#] {
        assert!(text(&sliced["UserData"]).contains(words) && !text(&rocket["UserData"]).contains(words), "{words}");
    }
    assert_eq!(rocket["BlockDeviceMapping.2.DeviceName"], "/dev/xvdb");
    assert_eq!(launched("m5a.large", text(&golden))["UserData"], "#!/bin/join");
}

#[test]
fn a_class_that_cannot_launch_says_why() {
    let site = Site::start("ec2");
    let al2023 = "amiSelectorTerms: [{alias: al2023@latest}]";
    let cases = [
        ("amiSelectorTerms: [{alias: windows2022@latest}]".into(), "windows2022 is not supported"),
        ("amiFamily: AL2, amiSelectorTerms: [{id: ami-1}]".into(), "AL2 is not supported"),
        ("amiSelectorTerms: [{alias: al2023@v19990101}]".into(), "no image al2023@v19990101 for Kubernetes 1.34"),
        ("amiFamily: Custom, amiSelectorTerms: [{name: none}]".into(), "no image matches"),
        ("amiFamily: Custom, amiSelectorTerms: [{owner: self}]".into(), "a term of spec.amiSelectorTerms is empty"),
        (r#"amiSelectorTerms: [{alias: bottlerocket@latest}], userData: "a = 1\necho""#.into(), "see its line 2"),
        (format!("{al2023}, placementGroupSelector: {{name: near}}"), "no placement group matches"),
        (format!("{al2023}, networkInterfaces: [{{deviceIndex: 1}}]"), "add one with networkCardIndex 0"),
        (format!("{al2023}, tags: {{karpenter.sh/nodepool: a}}"), "spec.tags has karpenter.sh/nodepool"),
        (format!("{al2023}, instanceProfile: node"), "either spec.role or spec.instanceProfile"),
        (format!("{al2023}, role: nobody"), "iam:AddRoleToInstanceProfile failed"),
        (format!("{al2023}, userData: {}", "x".repeat(16_300)), "shorten it"),
    ];
    site.put(
        cases.iter().enumerate().map(|(index, (spec, _))| class_of(&format!("case-{index}"), &format!("{{{spec}}}"))),
    );
    for (index, (_, words)) in cases.iter().enumerate() {
        site.await_ready("ec2nodeclasses", &format!("case-{index}"), Some(words));
    }
    let on_rack = "spec: {role: node, subnetSelectorTerms: [{tags: {Name: rack}}]}";
    site.put([
        object("tenon.dev/v1", "EC2NodeClass", "rack", on_rack),
        m5_pool().spec("nodeClassRef: {name: rack}"),
        pods("web", 1, "1"),
    ]);
    site.await_ready("nodepools", "default", Some("use an OutpostNodeClass"));
    site.await_event("NoNode", "");
    assert!(site.aws.instances().is_empty());
}

#[test]
fn a_team_keeps_its_production_pods_from_an_image_until_that_is_a_week_old() {
    let site = Site::start("ec2");
    let shop = Editor::of(&site, "shop");
    shop.apply_example("week-old-images");
    let web = |name, env| pods(name, 1, "1500m").namespace("shop").labels(&format!("env: {env}"));
    site.put([thrifty(pool("default", "m5.large")), web("web", "production"), web("preview", "staging")]);
    let (production, old) = (site.await_running("web", 1), site.await_running("preview", 1).into_values().collect());
    let days_ago = |days: i64| jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days);
    site.aws.set(json!({ "release": 2, "released_at": days_ago(6) }));
    site.await_moved("preview", 1, &old);
    site.await_hold("TeamPolicy shop/week-old-images");
    assert_eq!(site.homes("web"), production);

    site.aws.set(json!({ "released_at": days_ago(8) }));
    site.await_moved("web", 1, &production.into_values().collect());
}

#[test]
fn a_node_drifts_when_its_image_its_subnet_its_security_groups_or_the_clusters_authority_change() {
    let site = Site::start("ec2");
    site.put([
        instance_class("EC2NodeClass", "default"),
        thrifty(pool("default", "m5.large")),
        pods("web", 1, "1").select(ZONE, A),
    ]);
    site.await_running("web", 1);
    let subnets = site.aws.state()["subnets"].take();
    let replaced_after = |change: &dyn Fn()| {
        site.await_tidy(1);
        let old = site.nodes();
        change();
        site.await_moved("web", 1, &old);
        site.await_tidy(1).remove(0)
    };
    assert_eq!(replaced_after(&|| site.aws.set(json!({ "release": 2 })))["image"], "ami-al2023-x86_64-standard-2");
    let untag = || {
        drop(site.aws.call(
            "ec2",
            "delete_tags",
            json!({ "Resources": [subnets["a"]], "Tags": [{ "Key": "cluster" }] }),
        ))
    };
    assert_eq!(replaced_after(&untag)["subnet"], subnets["a2"]);
    let tags = json!([{ "ResourceType": "security-group", "Tags": [{ "Key": "cluster", "Value": "shop" }] }]);
    let group = json!({ "GroupName": "more", "Description": "more", "TagSpecifications": tags });
    replaced_after(&|| drop(site.aws.call("ec2", "create_security_group", group.clone())));
    assert_eq!(site.claims()[0]["status"]["securityGroupIDs"].as_array().unwrap().len(), 2);
    let rotated =
        replaced_after(&|| site.aws.set(json!({ "cluster": { "certificateAuthority": { "data": "bmV3" } } })));
    assert!(text(&site.aws.template_of(&rotated)["UserData"]).contains(r#""certificateAuthority":"bmV3""#));
    assert_eq!(site.aws.instances().len(), 5);
}

#[test]
fn a_young_image_waits_and_during_its_soak_scale_ups_get_the_last_good_image_and_user_data() {
    let (mut site, [port]) = (Site::start("ec2"), free_ports());
    let aged = |data: &str| {
        let spec = format!("{{amiSelectorTerms: [{{alias: al2023@latest, minAge: 168h}}], userData: 'echo {data}'}}");
        class_of("default", &spec)
    };
    let pool = thrifty(pool("default", "m5.large")).with("spec.disruption.canary.soak", "1h");
    site.put([aged("one")]);
    site.await_any("ec2nodeclasses.tenon.dev", "the edit", |it| {
        it["status"]["conditions"][0]["observedGeneration"] == 2
    });
    site.put([pool, pods("web", 2, "1500m")]);
    site.await_running("web", 2);
    let days_ago = |days: i64| jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days);
    site.aws.set(json!({ "release": 2, "released_at": days_ago(6) }));
    site.put([aged("two")]);
    site.await_event("Rollout", "must stay healthy");
    let images =
        |site: &Site| Vec::from_iter(site.aws.instances().iter().map(|it| text(&it["image"]).chars().last().unwrap()));
    assert_eq!(images(&site), ['1'; 3]);

    site.aws.set(json!({ "released_at": days_ago(8) }));
    wait_for("a second canary", || holds(images(&site).contains(&'2') && site.aws.running().len() == 2, images(&site)));
    site.await_running("web", 2);
    site.run(&[&format!("--listen=127.0.0.1:{port}")]);
    site.put([pods("web", 3, "1500m")]);
    site.await_running("web", 3);
    let newest = site.aws.instances().pop().unwrap();
    assert_eq!(newest["image"], "ami-al2023-x86_64-standard-1");
    assert!(text(&site.aws.template_of(&newest)["UserData"]).contains("echo one"));

    site.aws.notify("aws.ec2", "EC2 Instance Rebalance Recommendation", json!({ "instance-id": newest["id"] }));
    await_metric(port, "tenon_aws_calls_total{action=\"ec2:CreateFleet\",outcome=\"Done\"}");
    await_metric(port, "tenon_cloud_notices_total{kind=\"Rebalance\"} 1");
}
