//! Each statement of the IAM policy is needed. That they are enough is checked when each test's account is dropped.

use serde_json::{Value, json};
use tenon_tests::cluster::name;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};
use tenon_tests::registry::{PASSWORD, Registry, USER};

use super::account::{OUTPOST, Site, instance_class, thrifty};

#[test]
fn without_any_one_statement_a_request_is_denied_and_a_team_pulls_only_its_own_policies_by_the_role() {
    let (registry, mut site) = (Registry::start_with_auth(), Site::bare("ec2,outpost,fargate", ""));
    let cluster = json!({ "zonalShiftConfig": { "enabled": true } });
    site.aws.set(json!({ "cluster": cluster, "registry_login": format!("{USER}:{PASSWORD}") }));
    let host = registry.host();
    site.run(&[&format!("--policy-registries={host}"), &format!("--ecr-registries={host}/policies")]);
    let rack = instance_class("OutpostNodeClass", "rack").spec(&format!("outpostARN: '{OUTPOST}'"));
    site.put([rack, super::fargate::class("default"), thrifty(pool("default", "m5.large")), pods("web", 1, "1")]);
    site.await_running("web", 1);
    site.await_ready("fargatenodeclasses", "serverless", None);
    site.kubectl(&["delete", "deployment/web", "fargatenodeclasses/serverless"]);

    for (team, words) in [("default", "sha256:"), ("other", "wants other credentials")] {
        let module = registry.push("builtin:instance-filter", &format!("policies/{team}/filter:v1"));
        site.put([team_policy("default", &format!("module: '{module}'")).with("metadata.name", team)]);
        site.await_any("teampolicies.tenon.dev", words, |it: &Value| {
            name(it) == team && it["status"].to_string().contains(words)
        });
    }
    site.await_tidy(0);
    wait_for("the profile to go", || holds(!site.aws.calls("eks:DeleteFargateProfile").is_empty(), ()));
    // What ECR would have asked IAM for the first pull. The registry here asks nobody.
    let repository = "arn:aws:ecr:us-east-1:123456789012:repository/policies/default/filter";
    let pull =
        ["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"].map(|it| json!({ "action": it, "resource": repository }));
    assert_eq!(site.aws.judge(&pull), json!({ "denied": [], "needless": [] }));

    let foreign =
        json!({ "action": "ec2:TerminateInstances", "resource": "arn:aws:ec2:us-east-1:123456789012:instance/i-1" });
    assert_eq!(site.aws.judge(std::slice::from_ref(&foreign))["denied"], json!([foreign]));
}
