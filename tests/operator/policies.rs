//! Policies are loaded from every source, and swapped while the operator runs.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

use serde_json::Value;
use tenon_policy::digest;
use tenon_policy::sources::built_in;
use tenon_tests::guests;
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, wait_for};
use tenon_tests::registry::{Registry, Signer};

use tenon_tests::cluster::{Cluster, text};

use super::production::await_metric;

/// Cheapest first. A pod of [`launch`] fills one.
const TYPES: &str = "m7g.large, c6i.large, m5.large";

fn cluster(flags: impl FnOnce(&Cluster) -> Vec<String>) -> Cluster {
    let mut cluster = Cluster::bare();
    cluster.put([pool("default", TYPES), namespace("shop"), namespace("blog")]);
    let flags = flags(&cluster);
    cluster.run(&flags.iter().map(String::as_str).collect::<Vec<_>>());
    cluster
}

/// The type that a new pod of the namespace gets.
#[track_caller]
fn launch(cluster: &Cluster, namespace: &str, app: &str) -> String {
    cluster.put([pod(app, "1500m").namespace(namespace)]);
    cluster.await_running(app, 1);
    cluster.types_of(app).pop_first().unwrap()
}

fn only(module: &str, instance_type: &str) -> Manifest {
    team_policy("shop", &format!("{{module: '{module}', config: {{allow: [{instance_type}]}}}}"))
}

fn filter() -> &'static [u8] {
    built_in("instance-filter").unwrap()
}

/// The same policy with another digest: a custom section is added.
fn edition(number: u8) -> Vec<u8> {
    [filter(), &[0, 3, 1, b'v', number]].concat()
}

/// Waits until the latest spec has been judged, and the status passes the test.
#[track_caller]
fn await_status(cluster: &Cluster, what: &str, test: impl Fn(&Value) -> bool) -> Value {
    let is_it = |it: &Value| {
        it["status"]["conditions"][1]["observedGeneration"] == it["metadata"]["generation"] && test(&it["status"])
    };
    cluster.await_any("teampolicies.tenon.dev", what, is_it)["status"].take()
}

#[track_caller]
fn await_live(cluster: &Cluster, module: &[u8]) {
    await_status(cluster, "the module to be live", |status| {
        status["live"]["digest"] == *digest(module) && status["conditions"][1]["status"] == "True"
    });
}

#[track_caller]
fn await_refusal(cluster: &Cluster, words: &str) -> Value {
    await_status(cluster, words, |status| text(&status["conditions"][1]["message"]).contains(words))
}

#[test]
fn an_edit_takes_effect_and_a_broken_one_never_replaces_what_works() {
    let mut cluster = cluster(|_| Vec::new());
    cluster.put([only("builtin:instance-filter", "m5.large")]);
    await_live(&cluster, filter());
    assert_eq!(launch(&cluster, "shop", "first"), "m5.large");

    cluster.put([only("builtin:instance-filter", "c6i.large")]);
    await_live(&cluster, filter());
    assert_eq!(launch(&cluster, "shop", "second"), "c6i.large");

    cluster.put([team_policy("shop", "{module: 'builtin:instance-filter', config: {alow: [m5.large]}}")]);
    let status = await_refusal(&cluster, "alow");
    assert!(text(&status["live"]["config"]).contains("c6i.large"), "{status}");
    cluster.await_event("NotLoaded", "alow");
    cluster.run(&[]);
    assert_eq!(launch(&cluster, "shop", "third"), "c6i.large");

    cluster.put([only("builtin:instance-filter", "m5.large").with("spec.mode", "Audit")]);
    await_live(&cluster, filter());
    assert_eq!(launch(&cluster, "shop", "fourth"), "m7g.large");
    assert_eq!(cluster.await_event("Audit", "")["involvedObject"]["kind"], "TeamPolicy");
}

#[test]
fn a_version_that_fails_its_trial_is_refused_and_a_failing_team_holds_up_nobody() {
    let unruly = std::fs::read(guests::built("tests/guests/unruly")).unwrap();
    let [port] = free_ports();
    let cluster = cluster(|cluster| {
        cluster.write("modules/shop/unruly.wasm", &unruly);
        cluster.write("modules/blog/unruly.wasm", &unruly);
        vec![format!("--policy-dir={}", cluster.path("modules").display()), format!("--listen=127.0.0.1:{port}")]
    });
    let looping = "{module: 'file:unruly.wasm', config: {misdeed: loop}}";
    cluster.put([only("builtin:instance-filter", "m5.large")]);
    await_live(&cluster, filter());
    assert_eq!(launch(&cluster, "shop", "first"), "m5.large");

    cluster.put([team_policy("shop", looping), team_policy("blog", looping)]);
    await_status(&cluster, "a refusal", |it| {
        it["conditions"][1]["status"] == "False" && it["live"]["name"] == "instance-filter"
    });
    cluster.put([pod("stuck", "1500m").namespace("blog")]);
    assert_eq!(launch(&cluster, "shop", "second"), "m5.large");
    assert_eq!(cluster.await_event("PolicyFailed", "")["involvedObject"]["namespace"], "blog");
    cluster.await_event("NoNode", "TeamPolicy blog/rules");
    assert_eq!(cluster.claims().len(), 2);
    await_metric(port, "tenon_policy_failures_total{policy=\"blog/rules\"}");
}

#[test]
fn a_file_is_followed_through_renames_partial_writes_and_link_swaps() {
    let cluster = cluster(|cluster| {
        cluster.write("modules/shop/filter.wasm", edition(1));
        cluster.write("modules/blog/theirs.wasm", filter());
        // Only the watch can notice a change.
        vec![format!("--policy-dir={}", cluster.path("modules").display()), "--policy-poll=1h".into()]
    });
    let at = |name: &str| cluster.path(&format!("modules/shop/{name}"));
    cluster.put([only("file:filter.wasm", "m5.large")]);
    await_live(&cluster, &edition(1));

    std::fs::rename(cluster.write("modules/shop/.filter.tmp", edition(2)), at("filter.wasm")).unwrap();
    await_live(&cluster, &edition(2));

    cluster.write("modules/shop/filter.wasm", &edition(3)[..5000]);
    assert_eq!(await_refusal(&cluster, "filter.wasm")["live"]["digest"], *digest(&edition(2)));
    cluster.write("modules/shop/filter.wasm", edition(3));
    await_live(&cluster, &edition(3));

    // As the kubelet updates a mounted ConfigMap.
    for number in [4, 5] {
        cluster.write(&format!("modules/shop/..{number}/filter.wasm"), edition(number));
        for (target, link) in [(format!("..{number}"), "..data"), ("..data/filter.wasm".into(), "filter.wasm")] {
            symlink(target, at("..new")).unwrap();
            std::fs::rename(at("..new"), at(link)).unwrap();
        }
        await_live(&cluster, &edition(number));
    }
    assert_eq!(launch(&cluster, "shop", "web"), "m5.large");

    cluster.put([only("file:../blog/theirs.wasm", "m5.large")]);
    await_refusal(&cluster, "leaves the policy folder");
}

#[test]
fn a_config_map_is_followed_in_the_policys_own_namespace_only() {
    let cluster = cluster(|_| vec!["--policy-poll=1h".into()]);
    let publish = |namespace: &str, module: &[u8]| {
        let file = format!("--from-file={}", cluster.write("filter.wasm", module).display());
        cluster.apply(&cluster.kubectl(&[
            "create",
            "configmap",
            "modules",
            "-n",
            namespace,
            &file,
            "--dry-run=client",
            "-ojson",
        ]));
    };
    publish("blog", &edition(1));
    cluster.put([only("configmap:modules/filter.wasm", "m5.large")]);
    assert!(await_refusal(&cluster, "not found")["live"].is_null());
    cluster.put([pod("waiting", "1500m").namespace("shop")]);
    cluster.await_event("NoNode", "TeamPolicy shop/rules");
    assert_eq!(launch(&cluster, "blog", "other"), "m7g.large");

    for number in [2, 3] {
        publish("shop", &edition(number));
        await_live(&cluster, &edition(number));
    }
    cluster.await_running("waiting", 1);
    assert_eq!(cluster.types_of("waiting"), BTreeSet::from(["m5.large".into()]));

    let stored =
        || cluster.kubectl(&["get", "configmaps", "-A", "-l", "tenon.dev/last-good", "-oname"]).lines().count();
    wait_for("one record and one module", || holds(stored() == 2, stored()));
    cluster.kubectl(&["delete", "teampolicy", "rules", "-n", "shop"]);
    wait_for("the stored module to go", || holds(stored() == 0, stored()));
}

#[test]
fn a_moved_tag_is_followed_and_the_last_good_module_outlives_the_registry() {
    let mut registry = Registry::start_with_auth();
    let mut cluster = cluster(|_| Vec::new());
    registry.push(cluster.write("1.wasm", edition(1)), "shop/filter:live");
    let policy = only(&registry.reference("shop/filter:live"), "m5.large");
    cluster.put([policy.clone().with("spec.imagePullSecrets", "[{name: login}]")]);
    await_refusal(&cluster, "--policy-registries");

    let allowed = format!("--policy-registries={}", registry.host());
    cluster.run(&[&allowed]);
    let login = format!("--from-literal=.dockerconfigjson={}", registry.docker_config());
    let create_login = |namespace| {
        cluster.kubectl(&[
            "create",
            "secret",
            "generic",
            "login",
            "-n",
            namespace,
            "--type=kubernetes.io/dockerconfigjson",
            &login,
        ])
    };
    create_login("blog");
    await_refusal(&cluster, "\"login\" not found");
    create_login("shop");
    await_live(&cluster, &edition(1));
    registry.push(cluster.write("2.wasm", edition(2)), "shop/filter:live");
    await_live(&cluster, &edition(2));

    // A new pod has neither the old one's memory nor its disk.
    registry.stop();
    cluster.stop();
    cluster.put([pod("early", "1500m").namespace("shop")]);
    let empty_cache = format!("--cache-dir={}", cluster.path("new-cache").display());
    cluster.run(&[&allowed, &empty_cache]);
    cluster.await_running("early", 1);
    assert_eq!(cluster.types_of("early"), BTreeSet::from(["m5.large".into()]));
    assert_eq!(await_refusal(&cluster, "oci://")["live"]["digest"], *digest(&edition(2)));
}

#[test]
fn an_unsigned_module_never_replaces_the_live_one_and_polls_pull_nothing() {
    let (registry, signer) = (Registry::start(), Signer::generate());
    let keys = format!("--policy-keys={}", signer.public_key().display());
    let cluster = cluster(|_| vec![format!("--policy-registries={}", registry.host()), keys]);
    let push = |number| registry.push(cluster.write("filter.wasm", edition(number)), "shop/filter:live");
    signer.sign(&push(1), true);
    cluster.put([only(&registry.reference("shop/filter:live"), "m5.large")]);
    await_live(&cluster, &edition(1));

    let [pulls, polls] = ["\"GET /v2/shop/", "\"HEAD /v2/shop/"].map(|start| move |it: &Registry| it.requests(start));
    let (pulled, polled) = (pulls(&registry), polls(&registry));
    wait_for("three polls", || holds(polls(&registry) >= polled + 3, polls(&registry)));
    assert!(pulled > 0 && pulls(&registry) == pulled);

    let second = push(2);
    assert_eq!(await_refusal(&cluster, "none of the platform's keys")["live"]["digest"], *digest(&edition(1)));
    signer.sign(&second, false);
    await_live(&cluster, &edition(2));
}

#[test]
fn a_new_version_is_tried_on_the_workloads_that_it_governs() {
    let cluster = cluster(|_| Vec::new());
    let at_least = |factor: u32| {
        let config = format!("{{keep: \"instance.cpuMillis >= {factor} * 1000 * int(workload.labels.cpus)\"}}");
        let spec =
            format!("{{module: 'builtin:rules', config: {config}, podSelector: {{matchLabels: {{cpus: '1'}}}}}}");
        team_policy("shop", &spec)
    };
    cluster.put([at_least(1), pod("sized", "1").namespace("shop").labels("cpus: '1'")]);
    cluster.await_running("sized", 1);
    cluster.put([at_least(2)]);
    await_status(&cluster, "the second version", |it| text(&it["live"]["config"]).contains(">= 2"));
}

#[test]
fn a_platform_policy_binds_every_namespace() {
    let cluster = cluster(|_| Vec::new());
    let spec = "spec: {module: 'builtin:instance-filter', config: {deny: ['m7g.*']}}";
    cluster.put([object("tenon.dev/v1", "PlatformPolicy", "no-arm", spec)]);
    cluster.await_any("platformpolicies.tenon.dev", "it to be live", |it| it["status"]["live"].is_object());
    assert_eq!(launch(&cluster, "blog", "web"), "c6i.large");
}

#[test]
fn unreadable_hours_raise_an_event_and_hold_the_pod() {
    let cluster = cluster(|_| Vec::new());
    cluster.put([pods("web", 1, "1").annotations("tenon.dev/maintenance: whenever")]);
    cluster.await_running("web", 1);
    cluster.put([pool("default", TYPES).labels("version: v2")]);
    cluster.await_event("UnreadableHours", "whenever");
    cluster.await_hold("maintenance-window");
}
