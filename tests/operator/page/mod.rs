//! `tenon ui` and `tenon status` against a running operator, with the page in a real browser.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;
use tenon_tests::process::{Server, free_ports, holds, http, wait_for};

use super::production::await_metric;
use super::rollouts::run_on;

const HOSTILE: &str = "<img src=x onerror=document.title='run'><script>document.title='run'</script>";

fn check(mode: &str, url: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(repository().join("tests/operator/page/check.mjs")).args([mode, url]);
    command
}

fn serve(cluster: &Cluster, port: u16) -> (Server, String) {
    let mut command = tenon();
    command.args(["ui", "--port", &port.to_string()]).env("KUBECONFIG", cluster.kubeconfig());
    let server = Server::start(&mut command, &cluster.path("ui.log"));
    let url = wait_for("the page's address", || {
        server.log().split_whitespace().find(|word| word.starts_with("http://")).map(String::from).ok_or(server.log())
    });
    (server, url)
}

/// `TENON_SCREENSHOT=FILE.png` keeps a picture of the page.
#[test]
fn the_page_answers_whoever_is_on_call_and_says_when_it_is_stale() {
    let (mut cluster, [port]) = (Cluster::bare(), free_ports());
    let [metrics] = free_ports();
    cluster.run(&[&format!("--listen=127.0.0.1:{metrics}")]);
    let screenshot = std::env::var("TENON_SCREENSHOT").ok();
    let words = if screenshot.is_some() { "the quarter's books are being closed" } else { HOSTILE };
    let hold = serde_json::json!({ "module": "builtin:rules", "config": { "allow": "false", "message": words } });
    let pool = pool("default", "m5.large, m5.xlarge");
    cluster.put([
        class(),
        pool.clone(),
        namespace("shop"),
        namespace("search"),
        team_policy("shop", &hold.to_string()),
    ]);
    cluster.put([pods("web", 3, "1500m").namespace("shop"), pods("index", 2, "3").namespace("search")]);
    let node = cluster.await_running("*", 5).into_iter().find(|(pod, _)| pod.contains("web")).unwrap().1;
    cluster.put([pod("huge", "64").namespace("shop"), pool.labels("release: b")]);
    let overview = wait_for("a waiting pod, a held node and the ideal", || {
        let overview: Value = run_on(&cluster, &["status", "-o", "json"]).stdout.parse().unwrap_or_default();
        let is_held =
            |it: &Value| it["name"] == *node && it["hold"]["by"].as_str().is_some_and(|by| by.contains(words));
        let is_whole = overview["nodes"].as_array().is_some_and(|nodes| nodes.iter().any(is_held))
            && overview["problems"][0]["name"] == "shop/huge"
            && overview["ideal"]["costPerHour"].as_f64() > Some(0.5);
        holds(is_whole, &overview).map(|()| overview)
    });
    assert!(overview["waiting"][0]["why"].as_str().unwrap().contains("it needs"), "{overview:#}");
    await_metric(metrics, "tenon_policy_call_seconds_count{policy=\"shop/rules\"}");
    let text = run_on(&cluster, &["status"]).success();
    for part in ["Problem: No node can be had for pod shop/huge", "WAITING POD", words, "IDEAL/H", "Launching"] {
        assert!(run_on(&cluster, &["status", "--rows", "99"]).success().contains(part), "{part} in {text}");
    }
    let stranger = finish(tenon().arg("status").env("KUBECONFIG", cluster.kubeconfig_of("shop", "default")), "");
    assert!(stranger.stdout.is_empty() && stranger.stderr.contains("You may not get decisions"), "{}", stranger.stderr);

    let (_server, url) = serve(&cluster, port);
    assert!(http(port, "GET /overview.json", "").contains(" 404 "), "the address has a secret part");
    finish(check("look", &url).args(["shop/huge", &node, "shop", words]).args(screenshot), "").success();
    println!("{}", finish(&mut check("large", &url), "").success());

    let mut browser = check("restart", &url).stdout(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(browser.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(said.next().as_deref(), Some("fresh"));
    cluster.stop();
    assert_eq!(said.next().as_deref(), Some("stale"));
    cluster.run(&[]);
    assert_eq!(said.next().as_deref(), Some("recovered"));
    assert!(browser.wait().unwrap().success());
}
