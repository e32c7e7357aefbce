//! `tenon catalog`, `iam`, `doctor` and `outpost`, and the templates in `deploy/aws`.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use tenon_manifests::{Source, embedded_catalog, read_catalog};
use tenon_model::InstanceType;
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::manifests::*;

use super::account::{Account, OUTPOST, Site, iam, instance_class};

#[test]
fn the_discovered_catalog_agrees_with_the_embedded_one_and_plan_reads_it() {
    let aws = Account::start(None, "ec2");
    aws.set(json!({ "types": null }));
    let sheet = aws.tenon("operator", &["catalog", "-o", "csv"]).success();
    let (live, embedded) = (read_catalog(&Source::from_text("live", &*sheet)).unwrap(), embedded_catalog());
    assert_eq!(live.types.len(), embedded.types.len());
    for (live, embedded) in live.types.iter().zip(&embedded.types) {
        let priced = InstanceType {
            on_demand_price: embedded.on_demand_price * 2.0,
            // From 100 Gbit/s a type may have several cards, for which the two sources count differently.
            network_mbps: if embedded.network_mbps < 100_000 { embedded.network_mbps } else { live.network_mbps },
            spot_supported: live.spot_supported,
            spot_prices: live.spot_prices.clone(),
            dedicated_price: (!embedded.bare_metal).then_some(embedded.on_demand_price * 2.0 * 1.25),
            ..(**embedded).clone()
        };
        assert_eq!(**live, priced);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, sheet).unwrap();
    let input = format!("{}\n---\n{}", open_pool("default").require(TYPE, "In", "m5.large"), pod("a", "1"));
    let plan = finish(tenon().args(["plan", "-f", "-", "-o", "json", "--catalog"]).arg(file.path()), &input).success();
    let plan: Value = plan.parse().unwrap();
    assert_eq!(
        (&plan["launches"][0]["zone"], &plan["launches"][0]["pricePerHour"], &plan["notes"]),
        (&json!(B), &json!(0.048), &json!([]))
    );

    aws.set(json!({ "types": ["m5.large"], "denied": ["pricing:GetProducts"] }));
    let fallback = aws.tenon("operator", &["catalog"]);
    assert!(
        fallback.stderr.contains("on-demand prices are the embedded ones of us-east-1, as pricing:GetProducts is not"),
        "{fallback:?}"
    );
    assert!(fallback.success().contains("0.0960"));
}

fn called_actions(folder: &Path, actions: &mut BTreeSet<String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            called_actions(&path, actions);
        } else {
            let text = std::fs::read_to_string(path).unwrap();
            actions.extend(text.split(".called(\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()));
        }
    }
}

/// The proxy also holds every end-to-end test to the policy.
#[test]
fn the_policy_has_every_action_that_the_operator_calls_and_no_other() {
    let mut called = BTreeSet::new();
    called_actions(&repository().join("host/aws/src"), &mut called);
    let of_set_up_commands = [
        "ec2:CreateSubnet",
        "ec2:DescribeReservedInstances",
        "ec2:DescribeVpcs",
        "eks:ListAccessEntries",
        "eks:ListAddons",
        "iam:SimulatePrincipalPolicy",
        "outposts:GetOutpost",
        "savingsplans:DescribeSavingsPlanRates",
        "savingsplans:DescribeSavingsPlans",
    ];
    called.retain(|action| !of_set_up_commands.contains(&&**action));
    let implied = [
        "ec2:CreateTags",
        "ecr:BatchGetImage",
        "ecr:GetDownloadUrlForLayer",
        "eks:TagResource",
        "iam:PassRole",
        "iam:TagInstanceProfile",
    ];
    called.extend(implied.map(String::from));
    let policy = iam(&[
        "--cluster-name=shop",
        "--launchers=ec2,outpost,fargate",
        "--node-roles=node",
        "--interruption-queue=shop",
        "--ecr-repositories=policies",
    ]);
    let granted = policy["Statement"].as_array().unwrap().iter().flat_map(|it| it["Action"].as_array().unwrap());
    assert_eq!(granted.map(|action| action.as_str().unwrap().to_owned()).collect::<BTreeSet<_>>(), called);

    let plain = iam(&["--cluster-name=shop", "--node-roles=node"]).to_string();
    assert!(["sqs:", "outposts:", "Fargate"].iter().all(|words| !plain.contains(words)), "{plain}");
    assert_eq!(finish(tenon().args(["iam", "--cluster-name=shop"]), "").status, Some(2));
}

#[test]
fn the_templates_have_the_current_policy() {
    let policy = |names: [&str; 7]| {
        let flags = [
            "partition",
            "region",
            "account",
            "cluster-name",
            "node-roles",
            "pod-execution-roles",
            "interruption-queue",
        ];
        let flags: Vec<String> = flags.iter().zip(names).map(|(flag, name)| format!("--{flag}=${{{name}}}")).collect();
        iam(&flags.iter().map(String::as_str).chain(["--launchers=ec2,outpost,fargate"]).collect::<Vec<_>>())
    };
    let read = |path: &str| Source::open(&repository().join("deploy/aws").join(path)).unwrap();
    let module: Value = tenon_manifests::read_document(read("terraform/policy.json")).unwrap().0;
    assert_eq!(module, policy(["partition", "region", "account", "cluster", "node_role", "pod_role", "queue"]));
    let stack: Value = tenon_manifests::read_document(read("cloudformation.yaml")).unwrap().0;
    let document =
        stack["Resources"]["OperatorRole"]["Properties"]["Policies"][0]["PolicyDocument"]["Fn::Sub"].as_str().unwrap();
    let names = [
        "AWS::Partition",
        "AWS::Region",
        "AWS::AccountId",
        "ClusterName",
        "NodeRole",
        "PodExecutionRole",
        "Queue.QueueName",
    ];
    assert_eq!(document.parse::<Value>().unwrap(), policy(names));

    let for_commitments: Value = finish(tenon().args(["commitments", "--iam-policy"]), "").success().parse().unwrap();
    assert_eq!(stack["Resources"]["CommitmentsPolicy"]["Properties"]["PolicyDocument"], for_commitments);
    assert_eq!(tenon_manifests::read_document::<Value>(read("terraform/commitments.json")).unwrap().0, for_commitments);
}

#[test]
fn commitments_prints_what_applies_to_the_region_with_only_its_own_policy() {
    let mut aws = Account::start(None, "ec2");
    aws.grant(aws.tenon("admin", &["commitments", "--iam-policy"]).success().parse().unwrap());
    let reserved = |id: &str, more: &str| {
        let terms = "{instanceType: m5.xlarge, instanceCount: 5, scope: Region, productDescription: Linux/UNIX, instanceTenancy: default, \
            state: active, duration: 31536000, fixedPrice: 438, end: '2027-03-01T00:00:00.000Z', recurringCharges: [{amount: 0.07, frequency: Hourly}]}";
        let described = object("", "", "", "{}").with("it", terms).with("it", more).with("it.reservedInstancesId", id);
        described.to_string().parse::<Value>().unwrap()["it"].take()
    };
    let plan = |id, kind, region, family| {
        json!({ "savingsPlanId": id, "savingsPlanType": kind, "region": region, "ec2InstanceFamily": family, "state": "active",
            "commitment": "2.0", "currency": "USD", "end": "2028-01-01T00:00:00.000Z" })
    };
    aws.set(json!({
        "reserved_instances": [
            reserved("a", "{}"),
            reserved("b", &format!("{{scope: Availability Zone, availabilityZone: {B}, instanceCount: 2}}")),
            reserved("few", "instanceCount: 1"),
            reserved("old", "state: retired"),
            reserved("windows", "productDescription: Windows"),
        ],
        "savings_plans": [
            plan("c", "Compute", "", ""),
            plan("d", "EC2Instance", "us-east-1", "m5"),
            plan("far", "EC2Instance", "eu-west-1", "m5"),
            plan("models", "SageMaker", "", ""),
        ],
        "discounts": { "*": 25, "c5": 31, "fargate": 20 },
    }));
    let printed = aws.tenon("operator", &["commitments", "--share", "50%"]);
    for left_out in [
        "windows is left out, as it is for Windows",
        "far is left out, as it is for eu-west-1",
        "models is left",
        "few is left",
    ] {
        assert!(printed.stderr.contains(left_out), "{printed:?}");
    }
    let yaml = printed.success();
    let specs = Vec::from_iter(
        tenon_manifests::read_values(Source::from_text("printed", &*yaml))
            .unwrap()
            .iter_mut()
            .map(|it| it["spec"].take()),
    );
    let (ri, sp) = ("2027-03-01T00:00:00Z", "2028-01-01T00:00:00Z");
    let expected = json!([
        { "type": "ReservedInstance", "instanceType": "m5.xlarge", "count": 2, "dollarsPerHour": 0.24, "until": ri },
        { "type": "ReservedInstance", "instanceType": "m5.xlarge", "count": 1, "zone": B, "dollarsPerHour": 0.12, "until": ri },
        { "type": "ComputeSavingsPlan", "discountPercent": 25, "familyDiscountPercents": { "c5": 31, "fargate": 20 }, "dollarsPerHour": 1, "until": sp },
        { "type": "InstanceSavingsPlan", "family": "m5", "discountPercent": 25, "dollarsPerHour": 1, "until": sp },
    ]);
    assert_eq!(json!(specs), expected);
    let plan: Value = finish(tenon().args(["plan", "-f", "-", "-o", "json", "--now", "2026-06-01T00:00:00Z"]), &yaml)
        .success()
        .parse()
        .unwrap();
    assert_eq!(plan["billPerHour"]["before"], 2.36);
}

#[test]
fn outpost_subnet_makes_one_tagged_subnet_in_a_free_range() {
    let aws = Account::start(None, "outpost");
    let subnet = |more: &[&str]| aws.tenon("admin", &[&["outpost", "subnet", OUTPOST], more].concat()).success();
    let tagged = || {
        let filters = json!({ "Filters": [{ "Name": "tag:tenon.dev/discovery", "Values": ["shop"] }] });
        aws.call("ec2", "describe_subnets", filters)["Subnets"].take()
    };
    assert!(subnet(&["--dry-run"]).starts_with("Would create 10.1.3.0/24"));
    assert_eq!(tagged(), json!([]));
    assert!(subnet(&["--tag", "team=edge"]).starts_with("Created subnet-"));
    assert!(subnet(&[]).contains("exists already"));
    let made = tagged();
    assert_eq!((made.as_array().unwrap().len(), &made[0]["AvailabilityZone"]), (1, &json!(A)));
    assert_eq!(aws.calls("ec2:CreateSubnet")[0]["OutpostArn"], OUTPOST);
}

#[test]
fn doctor_names_each_missing_thing_and_changes_nothing() {
    let site = Site::bare("ec2", "");
    let doctor = || {
        let mut command = tenon();
        command.args(["doctor", "--role=arn:aws:iam::123456789012:role/tenon"]).envs(site.aws.environment("admin"));
        finish(command.env("KUBECONFIG", site.kubeconfig()), "")
    };
    let has = |report: &str, level: &str, words: &str| {
        assert!(
            report.lines().any(|line| line.starts_with(level) && line.contains(words)),
            "{level} {words} in\n{report}"
        );
    };
    let report = doctor().success();
    has(&report, "ok", "the role has every permission");
    has(&report, "ok", "has an access entry");
    has(&report, "warning", "--addon-name eks-pod-identity-agent");
    has(&report, "warning", "--aws-service-name spot.amazonaws.com");
    let old_mode = json!({ "accessConfig": { "authenticationMode": "CONFIG_MAP" } });
    site.aws.set(json!({ "denied": ["pricing:GetProducts"], "cluster": old_mode }));
    site.put([pods("coredns", 0, "1").namespace("kube-system").annotations("eks.amazonaws.com/compute-type: ec2")]);
    let report = doctor().success();
    has(&report, "warning", "lacks pricing:GetProducts");
    has(&report, "warning", "authenticationMode=API_AND_CONFIG_MAP");
    has(&report, "warning", "CoreDNS is kept off Fargate");
    let fix = report.split('\'').find(|part| part.starts_with("[{")).unwrap();
    site.kubectl(&["-n", "kube-system", "patch", "deployment", "coredns", "--type=json", "-p", fix]);

    site.aws.set(json!({ "denied": ["ec2:TerminateInstances", "iam:PassRole"] }));
    site.kubectl(&["delete", "crd", "headrooms.tenon.dev"]);
    let lost = "spec: {role: node, subnetSelectorTerms: [{id: subnet-1}], amiSelectorTerms: [{alias: al2023@v1}]}";
    site.put([object("tenon.dev/v1", "EC2NodeClass", "lost", lost), instance_class("EC2NodeClass", "fine")]);
    let report = doctor();
    assert_eq!(report.status, Some(1));
    for words in [
        "no Headroom resource",
        "lacks ec2:TerminateInstances",
        "lacks iam:PassRole",
        "lost: no subnet",
        "lost: AWS has no image",
    ] {
        has(&report.stdout, "error", words);
    }
    assert!(!report.stdout.contains("CoreDNS"));
    assert!(site.aws.calls("iam:CreateInstanceProfile").is_empty());
}
