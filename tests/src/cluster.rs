//! A control plane with Tenon's resources and its operator.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use crate::binary::{finish, repository, tenon};
use crate::control_plane::{ControlPlane, Seed};
use crate::manifests::{TYPE, class};
use crate::process::{Server, free_ports, holds, wait_for};
use serde_json::{Value, json};

/// The operator's.
pub const NAMESPACE: &str = "tenon";

const TIMES_VARIABLE: &str = "TENON_SIM_TIMES";
const SHORT_TIMES: &str =
    "cloudController=1s,network=2s,startupTaint=2s,devices=2s,storageDriver=1s,podStart=1s,podStop=1s,detach=1s";

pub struct Cluster {
    /// For the operator.
    pub environment: Vec<(String, String)>,
    operator: Option<Server>,
    plane: ControlPlane,
}

impl Deref for Cluster {
    type Target = ControlPlane;

    fn deref(&self) -> &ControlPlane {
        &self.plane
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

#[track_caller]
fn helm(plane: &ControlPlane, arguments: &[&str]) {
    let mut helm = Command::new("helm");
    helm.args(arguments).args(["--namespace", NAMESPACE]).env("KUBECONFIG", plane.kubeconfig());
    finish(helm.env("HELM_CACHE_HOME", plane.path("helm")).env("HELM_CONFIG_HOME", plane.path("helm")), "").success();
}

/// With no pods, since nothing here could run them. The operator runs outside, as the chart's service account.
fn install(plane: &ControlPlane, values: &str) {
    let chart = repository().join("deploy/chart").display().to_string();
    let values = &format!("replicas=0,policyRegistries={{localhost}},{}", values.trim_end_matches(','));
    helm(plane, &["install", "tenon", &chart, "--create-namespace", "--set", values]);
    plane.await_definitions();
}

impl Cluster {
    /// With only the chart, installed with these values. Helm runs once for each set of values.
    pub fn installed(values: &str) -> Self {
        static SEEDS: Mutex<BTreeMap<String, Arc<OnceLock<Seed>>>> = Mutex::new(BTreeMap::new());
        let slot = SEEDS.lock().unwrap().entry(values.trim_end_matches(',').into()).or_default().clone();
        let plane = ControlPlane::from_seed(slot.get_or_init(|| Seed::new(|plane| install(plane, values))));
        // An API server is ready a moment before it tells clients of the custom resources that it found stored.
        let defined = plane.list("customresourcedefinitions.apiextensions.k8s.io").len();
        wait_for("Tenon's resources to be discovered", || {
            let found = plane.try_kubectl(&["api-resources", "--api-group=tenon.dev", "-oname"], "");
            holds(found.stdout.lines().count() == defined, found)
        });
        Self { environment: Vec::new(), operator: None, plane }
    }

    pub fn on(plane: ControlPlane, values: &str) -> Self {
        let cluster = Self { environment: Vec::new(), operator: None, plane };
        cluster.install(values);
        cluster
    }

    /// Without the operator.
    pub fn bare() -> Self {
        let cluster = Self::installed("cloud=sim");
        cluster.put([class()]);
        cluster
    }

    pub fn start() -> Self {
        let mut cluster = Self::bare();
        cluster.run(&[]);
        cluster
    }

    pub fn start_lifelike() -> Self {
        let mut cluster = Self::bare();
        cluster.run_lifelike("", &[]);
        cluster
    }

    #[track_caller]
    pub fn helm(&self, arguments: &[&str]) {
        helm(self, arguments);
    }

    pub fn install(&self, values: &str) {
        install(self, values);
    }

    pub fn replica(&self, identity: &str, flags: &[&str]) -> Server {
        let mut command = tenon();
        command
            .args(["run", "--identity", identity])
            .args(flags)
            .env("TENON_CLOUD", "sim")
            .envs(self.environment.clone());
        if self.environment.iter().all(|(name, _)| name != TIMES_VARIABLE) {
            command.arg("--sim-instant");
        }
        command.env("KUBECONFIG", self.kubeconfig_of(NAMESPACE, "tenon"));
        command.env("TENON_SIM_BOOT_TIME", "1s").env("TENON_POLICY_POLL", "1s").env("TENON_LOG_LEVEL", "debug");
        command.env("TENON_DEREGISTRATION_DELAY", "0s");
        Server::start(&mut command, &self.path(&format!("{identity}.log"))).showing(60)
    }

    /// The chart's webhooks call a Service, which nothing here routes. Returns the flag that serves their new address.
    pub fn point_webhooks_here(&self) -> String {
        let ([port], resource) = (free_ports(), "mutatingwebhookconfigurations/0400-tenon");
        let mut configuration: Value = self.kubectl(&["get", resource, "-ojson"]).parse().expect("kubectl prints JSON");
        for webhook in configuration["webhooks"].as_array_mut().into_iter().flatten() {
            let hook = text(&webhook["name"]).trim_end_matches(".tenon.dev");
            webhook["clientConfig"] = json!({ "url": format!("https://127.0.0.1:{port}/{hook}") });
        }
        self.kubectl(&[
            "patch",
            resource,
            "--type=merge",
            "-p",
            &json!({ "webhooks": configuration["webhooks"] }).to_string(),
        ]);
        format!("--webhook-listen=127.0.0.1:{port}")
    }

    #[track_caller]
    pub fn await_webhook_certificate(&self) -> String {
        wait_for("the webhook's certificate", || {
            let field = "-ojsonpath={.webhooks[0].clientConfig.caBundle}";
            let bundle = self.kubectl(&["get", "mutatingwebhookconfigurations/0400-tenon", field]);
            holds(!bundle.is_empty(), ()).map(|()| bundle)
        })
    }

    /// Kills the operator if it runs, and starts it.
    pub fn run(&mut self, flags: &[&str]) {
        self.stop();
        self.operator = Some(self.replica("tenon", flags));
    }

    /// The same, but from now on nodes go through every step of a real one's life, each in a second or two.
    /// `times` changes some of those, as `--sim-times` does.
    pub fn run_lifelike(&mut self, times: &str, flags: &[&str]) {
        let times = format!("{SHORT_TIMES},{times}").trim_end_matches(',').to_owned();
        self.environment.push((TIMES_VARIABLE.into(), times));
        self.run(flags);
    }

    pub fn restart_api_server(&mut self) {
        self.plane.restart_api_server();
    }

    pub fn operator(&self) -> &Server {
        self.operator.as_ref().expect("the operator runs")
    }

    pub fn stop(&mut self) {
        self.operator = None;
    }

    pub fn claims(&self) -> Vec<Value> {
        self.list("nodeclaims.tenon.dev")
    }

    pub fn nodes(&self) -> BTreeSet<String> {
        self.list("nodes").iter().map(|node| name(node).into()).collect()
    }

    /// The node of each running pod with the label `app: APP`, or of every one for `*`.
    pub fn homes(&self, app: &str) -> BTreeMap<String, String> {
        let is_running = |pod: &&Value| {
            (app == "*" || pod["metadata"]["labels"]["app"] == app)
                && pod["status"]["phase"] == "Running"
                && pod["metadata"]["deletionTimestamp"].is_null()
        };
        let pods = self.list("pods");
        pods.iter().filter(is_running).map(|pod| (name(pod).into(), text(&pod["spec"]["nodeName"]).into())).collect()
    }

    #[track_caller]
    pub fn await_running(&self, app: &str, count: usize) -> BTreeMap<String, String> {
        wait_for(&format!("{count} pods of {app}"), || {
            let homes = self.homes(app);
            holds(homes.len() == count, homes.len()).map(|()| homes)
        })
    }

    /// Waits until kube-scheduler has found no node for so many pods.
    #[track_caller]
    pub fn await_unschedulable(&self, count: usize) {
        wait_for("kube-scheduler", || {
            let pods = self.list("pods");
            let found = pods.iter().filter(|pod| pod["status"]["conditions"][0]["reason"] == "Unschedulable").count();
            holds(found == count, found)
        });
    }

    /// Waits until all of an app's pods run on nodes other than these.
    #[track_caller]
    pub fn await_moved(&self, app: &str, count: usize, from: &BTreeSet<String>) {
        wait_for(&format!("{app} to leave {from:?}"), || {
            let homes = self.homes(app);
            holds(homes.len() == count && !homes.values().any(|node| from.contains(node)), homes)
        });
    }

    #[track_caller]
    pub fn await_gone(&self, nodes: &BTreeSet<String>) {
        wait_for("the nodes and their claims to go", || {
            let left: BTreeSet<String> = self.claims().iter().map(|it| name(it).into()).chain(self.nodes()).collect();
            holds(left.is_disjoint(nodes), left)
        });
    }

    pub fn types_of(&self, app: &str) -> BTreeSet<String> {
        let homes: BTreeSet<String> = self.homes(app).into_values().collect();
        let nodes = self.list("nodes");
        nodes
            .iter()
            .filter(|it| homes.contains(name(it)))
            .map(|it| text(&it["metadata"]["labels"][TYPE]).into())
            .collect()
    }

    /// Each state of a core resource's objects, as the API server saw it, since a resource version.
    pub fn history(&self, resource: &str, version: &str) -> Vec<Value> {
        let path = format!("/api/v1/{resource}?watch=1&timeoutSeconds=2&resourceVersion={version}");
        let object = |line: &str| line.parse::<Value>().expect("a watch gives JSON")["object"].take();
        self.kubectl(&["get", "--raw", &path]).lines().map(object).collect()
    }

    /// Waits for an Event whose message has the words, and returns it.
    #[track_caller]
    pub fn await_event(&self, reason: &str, words: &str) -> Value {
        wait_for(&format!("a {reason} Event with {words:?}"), || {
            let events: Vec<Value> = self.list("events").into_iter().filter(|it| it["reason"] == reason).collect();
            let found = events.iter().find(|event| text(&event["message"]).contains(words)).cloned();
            found.ok_or_else(|| format!("{:?}", events.iter().map(|it| &it["message"]).collect::<Vec<_>>()))
        })
    }

    /// Waits until some object of the resource passes the test, and returns it.
    #[track_caller]
    pub fn await_any(&self, resource: &str, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        wait_for(what, || {
            let objects = self.list(resource);
            let statuses = || objects.iter().map(|it| it["status"].to_string()).collect::<Vec<_>>().join("\n");
            objects.iter().find(|it| test(it)).cloned().ok_or_else(statuses)
        })
    }

    /// Waits for a claim that is held by something with these words.
    #[track_caller]
    pub fn await_hold(&self, words: &str) -> Value {
        self.await_any("nodeclaims.tenon.dev", words, |claim| text(&claim["status"]["held"]["by"]).contains(words))
    }
}
