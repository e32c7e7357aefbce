//! The chart, failover, and what the operator shows of itself.

use std::process::Command;

use serde_json::{Value, json};
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::cluster::{Cluster, NAMESPACE};
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, http, wait_for};

fn get(port: u16, path: &str) -> String {
    http(port, &format!("GET {path}"), "")
}

#[track_caller]
pub fn await_metric(port: u16, line: &str) {
    wait_for(line, || {
        let text = get(port, "/metrics");
        holds(text.contains(line), text)
    });
}

#[test]
fn the_chart_has_the_current_definitions() {
    let shipped = std::fs::read_to_string(repository().join("deploy/chart/files/crds.yaml")).unwrap();
    assert!(shipped == finish(tenon().arg("crds"), "").success(), "run: tenon crds > deploy/chart/files/crds.yaml");
}

#[test]
fn a_standby_is_warm_and_takes_over_from_a_leader_that_hangs_or_leaves() {
    let cluster = Cluster::bare();
    let policy = team_policy("default", "{module: 'builtin:instance-filter', config: {allow: [m5.large]}}");
    cluster.put([m5_pool(), policy, pods("web", 1, "1500m")]);
    let [port] = free_ports();
    let mut first = cluster.replica("first", &[]);
    cluster.await_running("web", 1);
    let mut second = cluster.replica("second", &[&format!("--listen=127.0.0.1:{port}")]);
    await_metric(port, "tenon_policies_loaded 1");
    await_metric(port, "tenon_leader 0");

    first.signal("STOP");
    cluster.put([pods("web", 2, "1500m")]);
    cluster.await_running("web", 2);
    await_metric(port, "tenon_leader 1");
    first.signal("CONT");
    wait_for("the old leader to end", || holds(!first.is_running(), first.log()));
    assert!(first.log().contains("the lease has gone to \"second\""), "{}", first.log());
    assert_eq!(cluster.claims().len(), 2);

    second.signal("TERM");
    wait_for("the leader to end", || holds(!second.is_running(), second.log()));
    assert_eq!(cluster.kubectl(&["get", "lease", "tenon", "-n", NAMESPACE, "-ojsonpath={.spec.holderIdentity}"]), "");
}

#[test]
fn removing_the_chart_keeps_the_nodes_and_installing_it_again_picks_them_up() {
    let mut cluster = Cluster::start();
    cluster.put([m5_pool().with("spec.disruption", "consolidateAfter: 0s"), pods("web", 1, "1")]);
    cluster.await_running("web", 1);
    let nodes = cluster.nodes();
    cluster.stop();
    cluster.helm(&["uninstall", "tenon"]);
    assert_eq!((cluster.nodes(), cluster.claims().len()), (nodes.clone(), 1));

    cluster.install("cloud=sim");
    cluster.run(&[]);
    cluster.put([pods("web", 0, "1")]);
    cluster.await_gone(&nodes);
}

#[test]
fn the_operator_outlasts_a_restart_of_the_api_server() {
    let mut cluster = Cluster::start();
    cluster.put([m5_pool(), pods("web", 1, "1500m")]);
    cluster.await_running("web", 1);
    cluster.restart_api_server();
    cluster.put([pods("web", 2, "1500m")]);
    cluster.await_running("web", 2);
    assert_eq!(cluster.claims().len(), 2);
}

#[test]
fn a_namespaces_admin_may_manage_its_team_policies_and_nothing_else_of_tenons() {
    let cluster = Cluster::bare();
    cluster.put([namespace("shop")]);
    cluster.kubectl(&["create", "rolebinding", "owner", "-n", "shop", "--clusterrole=admin", "--user=owner"]);
    let may = |what: &[&str]| {
        cluster.try_kubectl(&[&["auth", "can-i", "--as=owner"], what].concat(), "").stdout.trim() == "yes"
    };
    wait_for("the roles to be aggregated", || holds(may(&["create", "teampolicies", "-n", "shop"]), ()));
    assert!(!may(&["create", "teampolicies", "-n", "default"]));
    assert!(!may(&["patch", "teampolicies", "--subresource=status", "-n", "shop"]));
    for resource in ["platformpolicies", "nodepools", "nodeclaims", "nodedeadlines", "disruptionpauses"] {
        assert!(!may(&["create", resource, "-A"]), "{resource}");
    }
}

#[test]
fn the_dashboard_and_the_alerts_are_valid_and_name_only_metrics_that_exist() {
    let (mut cluster, [port]) = (Cluster::bare(), free_ports());
    cluster.run(&[&format!("--listen=127.0.0.1:{port}")]);
    cluster.put([m5_pool().limits("cpu: 100"), pods("web", 1, "1")]);
    for line in [
        "tenon_pool_limit{pool=\"default\",resource=\"cpu\"} 100",
        "tenon_pool_requests{pool=\"default\",resource=\"cpu\"} 1.0",
        "tenon_pool_allowed_disruptions{pool=\"default\",reason=\"Drifted\"} 1",
        "tenon_nodes{pool=\"default\",state=\"Ready\"} 1",
        "tenon_nodes_created_total{pool=\"default\",reason=\"Provisioned\",capacity_type=\"on-demand\"} 1",
        "tenon_node_phase_seconds_count{phase=\"Registering\"} 1",
        "tenon_pod_startup_seconds_count{until=\"Ready\"} 1",
        "tenon_pods{state=\"Ready\"} 1",
        "tenon_build_info{version=",
    ] {
        await_metric(port, line);
    }
    await_metric(port, "tenon_team_dollars_per_hour{team=\"default\"} 0.096");
    await_metric(port, "tenon_commands_total{verb=\"Launch\",outcome=\"Done\"} 1");
    await_metric(port, "tenon_pod_landings_total{planned=\"true\"} 1");
    for release in ["v1", "v1.1"] {
        let released = repository().join("tests/surface").join(release).join("metrics.txt");
        std::fs::read_to_string(released).unwrap().lines().for_each(|line| await_metric(port, line));
    }
    assert!(get(port, "/healthz").contains(" 200 "));

    let read = |path: &str| std::fs::read_to_string(repository().join("deploy").join(path)).unwrap();
    let (dashboard, alerts) = (read("dashboard.json"), read("chart/files/alerts.yaml"));
    let panels = dashboard.parse::<Value>().unwrap()["panels"].take();
    let targets = panels.as_array().unwrap().iter().filter_map(|panel| panel["targets"].as_array()).flatten();
    let queries = targets.map(|target| json!({ "record": "panel", "expr": target["expr"] }));
    let as_rules = json!({ "groups": [{ "name": "dashboard", "rules": queries.collect::<Vec<_>>() }] }).to_string();
    for rules in [&as_rules, &alerts] {
        finish(
            Command::new("promtool").args(["check", "rules", "--lint=none"]).arg(cluster.write("rules.yaml", rules)),
            "",
        )
        .success();
    }
    finish(Command::new("promtool").args(["test", "rules"]).arg(repository().join("tests/operator/alerts.yaml")), "")
        .success();
    let (served, all) = (get(port, "/metrics"), dashboard + &alerts);
    let words =
        |text: &str| text.split(|it: char| !it.is_alphanumeric() && it != '_').map(String::from).collect::<Vec<_>>();
    let (known, named) = (words(&served), words(&all));
    // These have no series until there is a rollout, a policy, an end of a node, or AWS. Other tests look for them.
    let elsewhere = [
        "rollout_stopped",
        "rollout_old_nodes",
        "policy_call_seconds",
        "policy_failures",
        "nodes_terminated",
        "aws_calls",
        "cloud_notices",
    ];
    let is_known =
        |word: &String| known.contains(word) || elsewhere.iter().any(|it| word.starts_with(&format!("tenon_{it}")));
    let unknown: Vec<_> = named.iter().filter(|word| word.starts_with("tenon_") && !is_known(word)).collect();
    assert!(unknown.is_empty(), "{unknown:?}");
}

#[test]
fn the_chart_needs_only_a_cluster_name_and_on_fargate_a_region_and_a_role() {
    let cluster = Cluster::installed("clusterName=shop");
    let chart = repository().join("deploy/chart");
    let render = |values: &str| {
        finish(Command::new("helm").args(["template", "-n", NAMESPACE, "--set", values]).arg(&chart), "")
    };
    assert!(render("replicas=2").stderr.contains("set clusterName"));
    assert!(render("clusterName=shop,home=fargate").stderr.contains("set region and roleArn"));
    let role = "arn:aws:iam::123456789012:role/tenon";
    let values =
        format!("clusterName=shop,home=fargate,region=eu-west-1,roleArn={role},fargateLogGroup=/eks/shop,replicas=0");
    cluster.helm(&["upgrade", "tenon", &chart.display().to_string(), "--set", &values]);

    let field = |object: &str, path: &str| {
        cluster.kubectl(&["get", object, "-n", NAMESPACE, &format!("-ojsonpath={{{path}}}")])
    };
    let pod: Value = field("deployment/tenon", ".spec.template.spec").parse().unwrap();
    let container = &pod["containers"][0];
    assert_eq!(
        (&pod["dnsPolicy"], &container["resources"]["limits"]),
        (&json!("Default"), &container["resources"]["requests"])
    );
    assert!(container["env"].as_array().unwrap().contains(&json!({ "name": "AWS_REGION", "value": "eu-west-1" })));
    assert!(field("serviceaccount/tenon", ".metadata.annotations").contains(role));
    assert!(
        cluster.kubectl(&["get", "configmap/aws-logging", "-n", "aws-observability", "-oyaml"]).contains("/eks/shop")
    );
}
