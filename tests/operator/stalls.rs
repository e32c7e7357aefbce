//! An operator that is stuck, or whose way to the API server is a hard one.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tenon_tests::binary::{finish, tenon, tenon_path};
use tenon_tests::cluster::{Cluster, NAMESPACE};
use tenon_tests::manifests::*;
use tenon_tests::process::{Server, free_ports, holds, http, wait_for};

use super::production::await_metric;
use super::relay::{Verdict, relay};

fn kubeconfig_of(cluster: &Cluster) -> Value {
    std::fs::read_to_string(cluster.kubeconfig()).unwrap().parse().unwrap()
}

fn relayed_kubeconfig(cluster: &Cluster, judge: impl Fn(&str) -> Verdict + Send + Sync + 'static) -> PathBuf {
    let mut config = kubeconfig_of(cluster);
    let port = relay(cluster.proxy_port(), judge);
    config["clusters"][0]["cluster"] = json!({ "server": format!("http://127.0.0.1:{port}") });
    cluster.write("kubeconfig-relayed", config.to_string())
}

/// `command` is `tenon`, or something that runs it with the arguments that follow.
fn start_first(cluster: &Cluster, mut command: Command, kubeconfig: PathBuf, port: u16) -> Server {
    command.args(["run", "--cloud=sim", "--identity=first", "--namespace", NAMESPACE]).env("KUBECONFIG", kubeconfig);
    command.env("TENON_STALL_TIMEOUT", "20s").env("TENON_LISTEN", format!("127.0.0.1:{port}"));
    command.env("TENON_SIM_INSTANT", "true");
    Server::start(&mut command, &cluster.path("first.log")).showing(30)
}

fn is_listing(request: &str, resource: &str) -> bool {
    request.starts_with("GET ") && request.contains(&format!("/{resource}?")) && !request.contains("watch=true")
}

#[test]
fn a_leader_that_cannot_list_says_so_and_makes_way_for_the_standby() {
    let (cluster, [port]) = (Cluster::bare(), free_ports());
    cluster.put([m5_pool(), pods("web", 1, "1")]);
    let refusing = |request: &str| if is_listing(request, "csinodes") { Verdict::Refuse(403) } else { Verdict::Pass };
    let mut first = start_first(&cluster, tenon(), relayed_kubeconfig(&cluster, refusing), port);
    for line in ["tenon_leader 1", "tenon_watch_failures_total{kind=\"CSINode\"}", "tenon_synced 0"] {
        await_metric(port, line);
    }
    let [port] = free_ports();
    let _second = cluster.replica("second", &[&format!("--listen=127.0.0.1:{port}")]);
    wait_for("the leader to end", || holds(!first.is_running(), first.log()));
    assert!(first.log().contains("CSINode is behind: refused; giving up the lease"), "{}", first.log());
    cluster.await_running("web", 1);
    await_metric(port, "tenon_synced 1");
}

#[test]
fn a_listing_that_hangs_is_asked_for_again_and_one_that_expires_gets_larger_pages() {
    let (cluster, [port]) = (Cluster::bare(), free_ports());
    let class = |index| object("storage.k8s.io/v1", "StorageClass", &format!("class-{index}"), "provisioner: none");
    cluster.put((0..101).map(class).chain([m5_pool(), pods("web", 1, "1")]));
    let has_hung = AtomicBool::new(false);
    let hard = move |request: &str| match request {
        _ if is_listing(request, "headrooms") && !has_hung.swap(true, Ordering::Relaxed) => Verdict::Hang,
        _ if request.contains("continue=") => Verdict::Refuse(410),
        _ => Verdict::Pass,
    };
    let _first = start_first(&cluster, tenon(), relayed_kubeconfig(&cluster, hard), port);
    cluster.await_running("web", 1);
    for line in ["{kind=\"Headroom\"} 1", "{kind=\"StorageClass\"}", "tenon_synced 1"] {
        await_metric(port, line);
    }
}

#[test]
fn a_leader_whose_log_is_no_longer_read_fails_its_probe_and_loses_the_lease() {
    let (cluster, [port]) = (Cluster::bare(), free_ports());
    let pipe = cluster.path("pipe");
    finish(Command::new("mkfifo").arg(&pipe), "").success();
    let never_read = File::options().read(true).write(true).open(&pipe).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"exec "$@" 2>"$0""#]).arg(&pipe).arg(tenon_path());
    shell.envs(tenon().get_envs().filter_map(|(name, value)| Some((name, value?))));
    let _first = start_first(&cluster, shell, cluster.kubeconfig(), port);
    cluster.put([m5_pool(), pods("web", 1, "3")]);
    cluster.await_running("web", 1);

    // Once the pipe is full, the controller blocks on the line that tells of its next launch.
    let mut fill = Command::new("dd");
    fill.args(["if=/dev/zero", "bs=1", "oflag=nonblock"]).arg(format!("of={}", pipe.display()));
    finish(&mut fill, "");
    cluster.put([pods("web", 2, "3")]);
    wait_for("the probe to fail", || {
        let answer = http(port, "GET /healthz", "");
        holds(answer.contains(" 503 ") && answer.contains("the controller has taken no step"), answer)
    });
    let _second = cluster.replica("second", &[]);
    cluster.await_running("web", 2);
    drop(never_read);
}

#[test]
fn commands_go_through_a_proxy_as_kubectls_do() {
    let cluster = Cluster::bare();
    let mut config = kubeconfig_of(&cluster);
    let server = config["clusters"][0]["cluster"]["server"].as_str().unwrap();
    let was_used = Arc::new(AtomicBool::new(false));
    let tunnelling = {
        let was_used = was_used.clone();
        move |request: &str| {
            was_used.store(request.starts_with("CONNECT "), Ordering::Relaxed);
            Verdict::Tunnel
        }
    };
    let proxy = format!("http://127.0.0.1:{}", relay(server.rsplit(':').next().unwrap().parse().unwrap(), tunnelling));
    let is_proxied = |kubeconfig: PathBuf, variables: &[(&str, &str)]| {
        let mut snapshot = tenon();
        for name in ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"] {
            snapshot.env_remove(name);
        }
        snapshot.arg("snapshot").env("KUBECONFIG", kubeconfig).envs(variables.iter().copied());
        assert!(finish(&mut snapshot, "").success().contains("EC2NodeClass"));
        was_used.swap(false, Ordering::Relaxed)
    };
    assert!(!is_proxied(cluster.kubeconfig(), &[("HTTPS_PROXY", &proxy), ("NO_PROXY", "127.0.0.1")]));
    assert!(!is_proxied(cluster.kubeconfig(), &[("HTTPS_PROXY", &proxy)]));
    config["clusters"][0]["cluster"]["proxy-url"] = proxy.into();
    assert!(is_proxied(cluster.write("kubeconfig-proxied", config.to_string()), &[]));
}
