//! The kinds and the gaps that real repositories have.

use serde_json::Value;
use tenon_tests::manifests::*;

use super::support::{assert_has, plan, run, stream};

fn planned(manifests: impl IntoIterator<Item = Manifest>) -> Vec<String> {
    let plan = plan(&stream([m5_pool()].into_iter().chain(manifests)));
    assert_eq!(plan["unschedulable"], serde_json::json!([]));
    let pods = plan["launches"].as_array().unwrap().iter().flat_map(|it| it["pods"].as_array().unwrap());
    let mut names: Vec<String> = pods.filter_map(Value::as_str).map(|it| it.replace("default/", "")).collect();
    names.sort();
    names
}

fn stderr(command: &str, manifests: impl IntoIterator<Item = Manifest>) -> String {
    run(&[command, "-f", "-"], &stream(manifests)).stderr
}

fn rollout(name: &str, spec: &str) -> Manifest {
    object("argoproj.io/v1alpha1", "Rollout", name, "spec: {strategy: {canary: {steps: [{setWeight: 5}]}}}")
        .with("spec", spec)
}

const TEMPLATE: &str = "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app}]}}";

#[test]
fn rollouts_and_replication_controllers_are_planned_and_simulated() {
    let controller = object(
        "v1",
        "ReplicationController",
        "old",
        &format!("spec: {{replicas: 2, selector: {{app: web}}, {TEMPLATE}}}"),
    );
    let borrower =
        rollout("canary", "{replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: lender}}");
    let manifests = [controller, rollout("web", TEMPLATE), borrower, pods("lender", 0, "1")];
    assert_eq!(planned(manifests.clone()), ["canary-0", "canary-1", "old-0", "old-1", "web-0"]);

    let events = scenario(
        "{duration: 1h, events: [{after: 5m, scale: default/old, replicas: 9}, {after: 9m, rollout: default/canary}]}",
    );
    let input = stream(manifests.into_iter().chain([m5_pool(), class(), events]));
    let ended = run(&["simulate", "-f", "-", "-o", "json"], &input);
    assert_eq!(ended.stderr, "");
    assert!(ended.success().parse::<Value>().unwrap()["cost"].as_f64() > Some(0.1));
}

#[test]
fn an_autoscalers_least_stands_in_only_where_no_replicas_are_stated() {
    let unstated = object("apps/v1", "Deployment", "web", &format!("spec: {{{TEMPLATE}}}"));
    let manifests = [autoscaler("web", 3, 9), unstated, pods("api", 1, "1"), autoscaler("api", 3, 9)];
    assert_eq!(planned(manifests), ["api-0", "web-0", "web-1", "web-2"]);
}

#[test]
fn each_object_with_a_generated_name_is_one_of_its_own() {
    let unnamed = |it: Manifest| it.with("metadata", "{name: '', generateName: run-}");
    assert_eq!(planned([unnamed(pod("a", "1")), unnamed(job("a", "1"))]), ["run-00001", "run-00002-0"]);
}

#[test]
fn one_warning_names_all_that_makes_pods_and_is_not_counted() {
    let manifests = [
        m5_pool(),
        class(),
        cron_job("nightly", "0 3 * * *", "1").with("spec.jobTemplate.spec.activeDeadlineSeconds", "60"),
        object("monitoring.coreos.com/v1", "Prometheus", "main", "spec: {}"),
        object("ray.io/v1", "RayCluster", "ray", &format!("spec: {{headGroupSpec: {{{TEMPLATE}}}}}")),
        object("sparkoperator.k8s.io/v1beta2", "SparkApplication", "pi", "spec: {executor: {instances: 2}}"),
        rollout("orphan", "workloadRef: {kind: Deployment, name: absent}"),
        object("v1", "Service", "web", "spec: {ports: [{port: 80}]}"),
        scenario("duration: 1h"),
    ];
    let warning = stderr("plan", manifests.clone());
    assert_has(&warning, &["CronJob nightly; Prometheus main; RayCluster ray; Rollout orphan; SparkApplication pi."]);
    assert_eq!(warning.lines().count(), 1, "{warning}");
    assert_has(&stderr("simulate", manifests), &["not counted: Prometheus main;"]);
}

#[test]
fn a_claims_missing_class_is_named_and_assumed() {
    let manifests = [pod("db", "1").claim("data"), unbound_claim("data", "gp3", "1Gi")];
    assert_eq!(planned(manifests.clone()), ["db"]);
    assert_has(&stderr("plan", manifests), &["default/data", "StorageClass gp3 was not given"]);
}

#[test]
fn what_the_catalog_lacks_is_put_down_to_its_region() {
    let new_type = stderr("plan", [pool("default", "trn9.48xlarge")]);
    assert!(new_type.contains("us-east-1's") && !new_type.contains("did you mean"), "{new_type}");
    assert_has(&stderr("plan", [pool("default", "m5.larg")]), &["did you mean m5.large?"]);
    assert_has(
        &stderr("plan", [open_pool("default").require(ZONE, "In", "eu-west-1a")]),
        &["eu-west-1a", "us-east-1's", "tenon catalog"],
    );
    assert_has(&stderr("plan", [pod("a", "1").select(ZONE, "eu-west-1a")]), &["eu-west-1a", "us-east-1's"]);
}

#[test]
fn a_patch_points_to_kustomize() {
    assert_has(&stderr("plan", [object("apps/v1", "Deployment", "web", "spec: {replicas: 3}")]), &["kustomize build"]);
    let overlay = object("kustomize.config.k8s.io/v1beta1", "Kustomization", "prod", "namespace: prod");
    assert_has(&stderr("plan", [overlay]), &["not applied", "kustomize build"]);
}

#[test]
fn a_pool_of_eks_auto_mode_is_planned_and_migrated() {
    let pool = open_pool("general").of_karpenter().spec("nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass}");
    let pool = pool.require("eks.amazonaws.com/instance-family", "In", "r6i").require(
        "eks.amazonaws.com/instance-cpu",
        "Gt",
        "'2'",
    );
    let class = object(
        "eks.amazonaws.com/v1",
        "NodeClass",
        "default",
        "spec: {role: node, snatPolicy: Random, ephemeralStorage: {size: 160Gi}}",
    );
    let manifests = [pool, class, pod("a", "1").requests("ephemeral-storage: 100Gi")];
    assert_eq!(plan(&stream(manifests.clone()))["launches"][0]["instanceType"], "r6i.xlarge");

    let ended = run(&["migrate", "-f", "-"], &stream(manifests));
    assert_has(&ended.stderr, &["EKS Auto Mode", "spec.snatPolicy", "Bottlerocket"]);
    assert_has(&ended.success(), &["karpenter.k8s.aws/instance-family", "kind: EC2NodeClass", "160Gi"]);
}

#[test]
fn limits_name_the_object_and_a_daemon_set_that_fits_nowhere_is_a_warning() {
    let names: Vec<String> = (0..65).map(|it| format!("example.com/r{it}: 1")).collect();
    let greedy = pods("greedy", 1, "1").requests(&format!("{{{}}}", names.join(", ")));
    let warnings = stderr("plan", [m5_pool(), greedy, daemon("typo", "500"), pod("web", "1")]);
    assert_has(&warnings, &["Deployment greedy: it names more than 64 resources", "DaemonSet default/typo: No node"]);

    let scale = |name: &str| format!("{{after: 1m, scale: default/{name}, replicas: 150000}}");
    let crowd = scenario(&format!("events: [{}, {}]", scale("a"), scale("b")));
    assert_has(
        &stderr("simulate", [pods("a", 1, "1"), pods("b", 1, "1"), crowd]),
        &["300000 pods", "default/b", "200000"],
    );
}

#[test]
fn a_traces_namespace_must_be_one() {
    for namespace in ["CI", "ci."] {
        let trace = format!("name,cpu_milli,memory_mib,creation_time,namespace\na,1,1,0,{namespace}\n");
        let ended = run(&["simulate", "--trace", "-"], &trace);
        assert_eq!(ended.status, Some(2));
        assert_has(&ended.stderr, &[":2:", "is no namespace", "write \"ci\""]);
    }
}
