//! `tenon savings`.

use serde_json::Value;
use tenon_tests::binary::{Finished, finish, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use super::support::{assert_dollars, sorted};
use crate::cli::report::in_a_browser;

struct Report {
    finished: Finished,
    page: String,
    sheet: String,
}

fn savings(arguments: &[&str], manifests: &[Manifest]) -> Report {
    let (folder, input) =
        (tempfile::tempdir().unwrap(), Vec::from_iter(manifests.iter().map(Manifest::to_string)).join("\n"));
    let finished = finish(
        tenon().current_dir(folder.path()).args(["savings", "-f", "-", "--csv", "teams.csv"]).args(arguments),
        &input,
    );
    let [page, sheet] = ["tenon-savings.html", "teams.csv"]
        .map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap_or_default());
    Report { finished, page, sheet }
}

#[track_caller]
fn findings(manifests: &[Manifest]) -> Value {
    savings(&["-o", "json"], manifests).finished.success().parse().unwrap()
}

/// An m5.xlarge of a managed node group, with one pod of 1 CPU that is named after it.
fn grouped(name: &str, group: &str, team: &str) -> [Manifest; 2] {
    let labels = format!(
        "{{{TYPE}: m5.xlarge, {ARCH}: amd64, eks.amazonaws.com/nodegroup: {group}, eks.amazonaws.com/capacityType: ON_DEMAND}}"
    );
    [
        node(name, A).labels(&labels),
        running(name, "1", name).namespace(team).select("eks.amazonaws.com/nodegroup", group),
    ]
}

fn choice(findings: &Value, action: &str) -> f64 {
    let found = findings["choices"].as_array().unwrap().iter().find(|it| it["action"] == action);
    found.unwrap_or_else(|| panic!("no {action} in {findings:#}"))["savingsPerHour"].as_f64().unwrap()
}

#[test]
fn node_groups_keep_their_types_and_their_pods_and_each_choice_is_priced() {
    let web = ["a", "b", "c"].map(|name| grouped(name, "web", "shop")).concat();
    let [spot, batch] = grouped("d", "batch", "jobs");
    let others = [
        spot.labels("eks.amazonaws.com/capacityType: SPOT"),
        batch,
        node("odd", A).labels(&format!("{TYPE}: z9.huge")).taint("own", "NoSchedule"),
        pod("waiting", "1"),
    ];
    let found = findings(&[&web[..], &others].concat());
    assert_dollars(&found["today"]["billPerHour"], 3.0 * 0.192 + 0.0768);
    assert_dollars(&found["withTenon"]["billPerHour"], 0.192 + 0.0768);
    assert_eq!([&found["today"]["nodes"], &found["withTenon"]["nodes"], &found["evictions"]], [4, 2, 2]);
    assert!((1.0..3600.0).contains(&found["secondsToReach"].as_f64().unwrap()), "{found:#}");
    assert!((choice(&found, "Allow spot") - 0.192 * 0.6).abs() < 1e-6);
    assert!(choice(&found, "Allow Arm") > 0.0 && choice(&found, "Allow more instance types") > 0.0);

    assert_eq!(sorted(&found["teams"], "name"), ["jobs", "shop"]);
    assert_dollars(&found["teams"][0]["costPerHour"], 3.0 * 0.192);
    assert!((0.7..0.85).contains(&(found["teams"][0]["idlePerHour"].as_f64().unwrap() / (3.0 * 0.192))), "{found:#}");
    let unseen = found["unseen"].to_string();
    assert!(
        ["neither priced nor changed: odd", "Pending pods are left out", "Savings Plans"]
            .iter()
            .all(|it| unseen.contains(it)),
        "{unseen}"
    );
}

#[test]
fn holds_and_commitments_are_respected_and_a_hold_is_named() {
    let mut cluster = ["a", "b", "c"].map(|name| grouped(name, "web", "shop")).concat();
    cluster[0] = cluster[0].clone().annotations("cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'");
    let found = findings(
        &[&cluster[..], &["b", "c"].map(|name| pod_budget(name, "maxUnavailable: 0").namespace("shop"))].concat(),
    );
    assert_eq!([&found["withTenon"]["nodes"], &found["evictions"]], [3, 0]);
    let lifted =
        found["choices"].as_array().unwrap().iter().filter(|it| it["action"].as_str().unwrap().starts_with("Lift "));
    assert!(
        (lifted.map(|it| it["savingsPerHour"].as_f64().unwrap()).sum::<f64>() - 2.0 * 0.192).abs() < 1e-6,
        "{found:#}"
    );

    let reserved = commitment("ri", "type: ReservedInstance, instanceType: m5.xlarge, count: 2, dollarsPerHour: 0.24");
    let found = findings(&[&cluster[..], &[reserved]].concat());
    assert_dollars(&found["today"]["billPerHour"], 0.24 + 0.192);
    assert_dollars(&found["withTenon"]["billPerHour"], 0.24);
    assert_eq!(found["evictions"], 1);
}

#[test]
fn karpenters_pools_are_taken_as_they_are() {
    let of_karpenter = |name| [member(name), running(name, "1", name)];
    let found = findings(&[&[m5_pool().of_karpenter()], &["a", "b"].map(of_karpenter).concat()[..]].concat());
    assert_eq!(found["withTenon"], found["today"]);
    assert!(choice(&found, "Turn on consolidation") >= 0.192 - 1e-6);

    let nothing = savings(&[], &[pod("a", "1")]).finished;
    assert!(nothing.status == Some(2) && nothing.stderr.contains("there is no Linux node"), "{nothing:?}");
}

#[test]
fn the_page_fits_a_phone_and_names_stay_text_in_it_and_in_the_sheet() {
    const NAME: &str = "=1+1,<img src=x onerror=document.title=1>";
    let report = savings(&[], &[grouped("a", "web", &format!("'{NAME}'")), grouped("b", "web", "shop")].concat());
    assert!(
        report
            .finished
            .success()
            .starts_with("The nodes cost $280.32 a month. Tenon would bring that to $140.16, which is 50.0% less.")
    );
    assert!(report.sheet.contains(&format!("\n\"'{NAME}\",1,0.1920,")), "{}", report.sheet);
    assert!(
        !report.page.contains("http:") && !report.page.contains("https:") && report.page.contains("default-src 'none'")
    );

    // Chromium's window is at least 500 pixels wide, so the page is narrowed within it.
    let probe = "(document.documentElement.style.width = '360px', [document.images.length, document.querySelector('td').textContent.length, \
        document.querySelectorAll('.tiles div').length, document.body.scrollWidth > 360])";
    let rendered = in_a_browser(&report.page, probe);
    assert!(rendered.contains(&format!("<title>[0,{},5,false]</title>", NAME.len())), "{rendered}");
}

#[test]
fn a_reader_is_promised_what_the_operator_then_reaches() {
    let mut cluster = Cluster::start();
    let pool = pool("default", "m5.large, m5.xlarge, m5.2xlarge").with("spec.disruption", "budgets: [{nodes: 30%}]");
    let apps = |replicas| {
        [pods("web", replicas, "900m"), pods("api", replicas, "1700m"), pod_budget("web", "maxUnavailable: 2")]
    };
    cluster.put([pool.clone()].into_iter().chain(apps(12)));
    cluster.await_running("*", 24);
    cluster.put(apps(6));
    cluster.await_running("*", 12);
    cluster.stop();
    cluster.put([pool.with("spec.disruption.consolidateAfter", "0s")]);

    let groups = "['', apps, policy, storage.k8s.io, networking.k8s.io, scheduling.k8s.io, node.k8s.io, tenon.dev]";
    cluster.put([object(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        "reader",
        &format!("rules: [{{apiGroups: {groups}, resources: ['*'], verbs: [get, list, watch]}}]"),
    )]);
    cluster.kubectl(&["create", "serviceaccount", "reader"]);
    cluster.kubectl(&[
        "create",
        "clusterrolebinding",
        "reader",
        "--clusterrole=reader",
        "--serviceaccount=default:reader",
    ]);
    let as_reader = |arguments: &[&str]| -> Value {
        let mut command = tenon();
        command.env("KUBECONFIG", cluster.kubeconfig_of("default", "reader")).current_dir(cluster.path(""));
        finish(command.args(arguments).args(["-o", "json"]), "").success().parse().unwrap()
    };
    let found = as_reader(&["savings"]);
    let [today, promised] = ["today", "withTenon"].map(|it| found[it]["billPerHour"].as_f64().unwrap());
    assert!(promised < 0.7 * today, "{found:#}");

    let _operator = cluster.replica("tenon", &[]);
    let reached = wait_for("the promised bill", || {
        let bill = as_reader(&["plan", "--live", "--fresh"])["billPerHour"]["before"].as_f64().unwrap();
        holds((bill - promised).abs() <= 0.05 * today && cluster.homes("*").len() == 12, (today, promised, bill))
            .map(|()| bill)
    });
    println!("from ${today}: ${promised} promised, ${reached} reached");
}

#[test]
fn a_dump_from_another_region_gets_a_warning_and_starts_when_its_newest_node_was_made() {
    let [node, pod] = grouped("a", "web", "shop");
    let node = node.labels(&format!("{ZONE}: eu-west-1a")).with("metadata.creationTimestamp", "'2026-09-01T00:00:00Z'");
    let finished = savings(&["-o", "json"], &[node, pod]).finished;
    assert!(finished.stderr.contains("zones that the catalog lacks, such as eu-west-1a: 1."), "{}", finished.stderr);
    assert_eq!(finished.success().parse::<Value>().unwrap()["at"], "2026-09-01T00:00:00Z");
}

#[test]
fn files_with_no_nodes_are_sent_to_plan() {
    let finished = savings(&[], &[m5_pool(), pods("web", 2, "1")]).finished;
    assert!(finished.status != Some(0) && finished.stderr.contains("`tenon plan -f`"), "{}", finished.stderr);
}

#[test]
fn a_pod_with_no_owner_stays_in_the_bill_and_a_node_with_no_price_is_mentioned() {
    let ownerless = |name| {
        let [node, _] = grouped(name, "web", "shop");
        [node, pod(name, "1").on(name).ready()]
    };
    let unknown = node("odd", A).labels(&format!("{TYPE}: z9.huge")).taint("own", "NoSchedule");
    let cluster = [["a", "b", "c"].map(ownerless).concat(), vec![unknown]].concat();
    let found = findings(&cluster);
    let spot = choice(&found, "Allow spot");
    assert!(0.0 < spot && spot < found["withTenon"]["billPerHour"].as_f64().unwrap() * 0.7, "{found:#}");
    assert!(savings(&[], &cluster).finished.success().contains("no known price: 1."));
}
