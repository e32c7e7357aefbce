//! The chart's values, and what the API server makes of them.

use std::process::Command;

use serde_json::{Value, json};
use tenon_tests::binary::{Finished, finish, repository};
use tenon_tests::cluster::{Cluster, NAMESPACE};
use tenon_tests::process::{holds, wait_for};
use tenon_tests::surface::documents;

fn render(values: &str) -> Finished {
    finish(Command::new("helm").args(["template", "tenon", "-f-"]).arg(repository().join("deploy/chart")), values)
}

fn rendered(kind: &str, values: &str) -> Value {
    documents(&render(values).success()).into_iter().find(|it| it["kind"] == kind).unwrap()
}

pub fn pod_spec(values: &str) -> Value {
    rendered("Deployment", values)["spec"]["template"]["spec"].take()
}

const KARPENTERS: &str = "
settings: {clusterName: shop, interruptionQueue: notices, isolatedVPC: true}
serviceAccount: {annotations: {eks.amazonaws.com/role-arn: 'arn:aws:iam::1:role/tenon'}}
serviceMonitor: {enabled: false, additionalLabels: {release: metrics}}
imagePullSecrets: [{name: login}]
podLabels: {team: platform}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
extraVolumes: [{name: authority, configMap: {name: authority}}]
controller:
  image: {repository: example.com/tenon, tag: '0.2'}
  resources: {requests: {cpu: 2, memory: 2Gi}}
  env: [{name: HTTPS_PROXY, value: 'http://proxy:3128'}]
  extraVolumeMounts: [{name: authority, mountPath: /authority}]
replicas: 0
";

#[test]
fn karpenters_names_work_and_a_value_that_would_be_ignored_is_refused() {
    let pod = pod_spec(KARPENTERS);
    let container = &pod["containers"][0];
    assert_eq!(
        (&container["image"], &container["resources"]["requests"]["cpu"]),
        (&json!("example.com/tenon:0.2"), &json!(2))
    );
    for (name, value) in
        [("TENON_CLUSTER_NAME", "shop"), ("TENON_ISOLATED_VPC", "true"), ("HTTPS_PROXY", "http://proxy:3128")]
    {
        assert!(container["env"].as_array().unwrap().contains(&json!({ "name": name, "value": value })), "{name}");
    }
    assert_eq!(pod["topologySpreadConstraints"][0]["labelSelector"]["matchLabels"]["app.kubernetes.io/name"], "tenon");
    assert_eq!(
        rendered("ServiceMonitor", "{cloud: sim, serviceMonitor: true}")["spec"]["endpoints"][0]["port"],
        "http"
    );
    for (values, words) in [("settings: {reservedENIs: '1'}", "spec.reservedENIs"), ("controller: {envs: []}", "envs")]
    {
        let refused = render(&format!("{{cloud: sim, {values}}}"));
        assert!(refused.status == Some(1) && refused.stderr.contains(words), "{refused:?}");
    }
}

#[test]
fn on_fargate_too_the_operator_keeps_off_the_nodes_that_it_manages() {
    let pod = pod_spec("{clusterName: shop, home: fargate, region: us-east-1, roleArn: 'arn:aws:iam::1:role/tenon'}");
    assert!(pod["affinity"]["nodeAffinity"].to_string().contains("karpenter.sh/nodepool"), "{pod}");
    assert!(pod["affinity"]["podAntiAffinity"].is_null());
}

#[test]
fn the_api_server_takes_those_values_and_queues_the_lease_and_the_writes_apart() {
    let cluster = Cluster::start();
    for schema in ["tenon-leader-election", "tenon-workload"] {
        let series = format!("apiserver_flowcontrol_dispatched_requests_total{{flow_schema=\"{schema}\"");
        wait_for(schema, || holds(cluster.kubectl(&["get", "--raw", "/metrics"]).contains(&series), ()));
    }
    let (chart, values) = (repository().join("deploy/chart"), cluster.write("values.yaml", KARPENTERS));
    cluster.helm(&["upgrade", "tenon", chart.to_str().unwrap(), "-f", values.to_str().unwrap()]);
    let volume = "-ojsonpath={.spec.template.spec.volumes[1].name}";
    assert_eq!(cluster.kubectl(&["get", "deployment", "tenon", "-n", NAMESPACE, volume]), "authority");
}
