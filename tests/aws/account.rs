//! The proxy's account, and a cluster whose operator uses it.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use tenon_tests::binary::{Finished, finish, repository, tenon};
use tenon_tests::cluster::{Cluster, name, text};
use tenon_tests::manifests::{Manifest, object};
use tenon_tests::process::{Server, free_ports, holds, http, wait_for};

pub const OUTPOST: &str = "arn:aws:outposts:us-east-1:123456789012:outpost/op-0123456789abcdef0";
pub const NETWORK: &str = "subnetSelectorTerms: [{tags: {cluster: shop}}]";

pub struct Account {
    port: u16,
    policy: Value,
    _proxy: Server,
    folder: TempDir,
}

impl Account {
    /// With a kubeconfig, its instances join that cluster. The operator's key gets the policy of `tenon iam`, and no more.
    pub fn start(kubeconfig: Option<&Path>, launchers: &str) -> Self {
        let ([port], folder) = (free_ports(), tempfile::tempdir().unwrap());
        let mut python = Command::new(repository().join(".tools/aws/bin/python"));
        python
            .arg("-B")
            .arg(repository().join("tests/aws/proxy"))
            .arg(port.to_string())
            .arg(folder.path())
            .args(kubeconfig);
        let proxy = Server::start(python.envs(seclusion()), &folder.path().join("proxy.log")).showing(30);
        let scope =
            ["--cluster-name=shop", "--node-roles=node", "--interruption-queue=shop", "--ecr-repositories=policies"];
        let policy = iam(&[&["--launchers", launchers][..], &scope].concat());
        let account = Self { port, policy, _proxy: proxy, folder };
        account.set(json!({ "policy": account.policy }));
        account
    }

    /// Gives the key `operator` this policy instead.
    pub fn grant(&mut self, policy: Value) {
        self.set(json!({ "policy": policy }));
        self.policy = policy;
    }

    fn request(&self, line: &str, body: &Value) -> Value {
        let response = http(self.port, line, &body.to_string());
        response.split_once("\r\n\r\n").and_then(|(_, body)| body.parse().ok()).unwrap_or_else(|| panic!("{response}"))
    }

    /// Sets fields of the proxy's `Weather`.
    pub fn set(&self, weather: Value) {
        self.request("POST /_control", &weather);
    }

    /// Calls moto itself, as boto3 would.
    pub fn call(&self, service: &str, method: &str, arguments: Value) -> Value {
        self.request("POST /_call", &json!([service, method, arguments]))
    }

    pub fn state(&self) -> Value {
        self.request("GET /_state", &Value::Null)
    }

    /// Has a simulator of IAM judge every request that the operator has made, and `more`. See `judge.mjs`.
    pub fn judge(&self, more: &[Value]) -> Value {
        let needs = [self.state()["needs"].as_array().unwrap(), more].concat();
        let question = json!({ "policy": self.policy, "needs": needs });
        finish(Command::new("node").arg(repository().join("tests/aws/judge.mjs")), &question.to_string())
            .success()
            .parse()
            .unwrap()
    }

    /// The launch template that an instance was made from.
    pub fn template_of(&self, instance: &Value) -> Value {
        self.state()["templates"][text(&instance["template"])].take()
    }

    /// All that were ever launched, oldest first.
    pub fn instances(&self) -> Vec<Value> {
        let mut all: Vec<Value> = self.state()["instances"].as_object().unwrap().values().cloned().collect();
        all.sort_by(|a, b| a["at"].as_f64().partial_cmp(&b["at"].as_f64()).unwrap());
        all
    }

    pub fn running(&self) -> Vec<Value> {
        self.instances().into_iter().filter(|it| it["running"] == true).collect()
    }

    /// The parameters of each call of an action.
    pub fn calls(&self, action: &str) -> Vec<Value> {
        self.state()["calls"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["action"] == action)
            .map(|it| it["form"].clone())
            .collect()
    }

    pub fn notify(&self, source: &str, kind: &str, detail: Value) {
        let event = json!({ "source": source, "detail-type": kind, "detail": detail });
        self.call(
            "sqs",
            "send_message",
            json!({ "QueueUrl": self.state()["queue"], "MessageBody": event.to_string() }),
        );
    }

    pub fn environment(&self, key: &str) -> Vec<(String, String)> {
        let own = [
            ("AWS_ENDPOINT_URL", &*format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ACCESS_KEY_ID", key),
            ("AWS_SECRET_ACCESS_KEY", "secret"),
            ("AWS_REGION", "us-east-1"),
            ("TENON_CLUSTER_NAME", "shop"),
            ("TENON_INTERRUPTION_QUEUE", "shop"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        own.into_iter().chain(seclusion().map(|(name, value)| (name.into(), value.into()))).collect()
    }

    /// A command, run by the key `admin`, which may do anything, or by `operator`.
    pub fn tenon(&self, key: &str, arguments: &[&str]) -> Finished {
        finish(
            tenon().args(arguments).envs(self.environment(key)).env("KUBECONFIG", self.folder.path().join("none")),
            "",
        )
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.state()["violations"], json!([]), "the operator did what its policy or AWS does not allow");
            assert_eq!(self.judge(&[])["denied"], json!([]), "the policy's resources or conditions deny these");
        }
    }
}

/// Keeps the SDKs from the metadata service, from proxies and from the user's own files.
fn seclusion() -> [(&'static str, &'static str); 4] {
    [
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ("NO_PROXY", "127.0.0.1"),
    ]
}

pub fn iam(arguments: &[&str]) -> Value {
    let mut command = tenon();
    command.arg("iam").args(arguments).env("TENON_REGION", "us-east-1");
    if !arguments.iter().any(|it| it.starts_with("--pod-execution-roles")) {
        command.arg("--pod-execution-roles=pods");
    }
    finish(&mut command, "").success().parse().unwrap()
}

/// `expected` has some of the fields of a request, and null for those that must be absent.
#[track_caller]
pub fn assert_fields(request: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(request[key], *value, "{key} in {request:#}");
    }
}

pub fn instance_class(kind: &str, name: &str) -> Manifest {
    let spec = format!("spec: {{role: node, {NETWORK}, securityGroupSelectorTerms: [{{tags: {{cluster: shop}}}}]}}");
    object("tenon.dev/v1", kind, name, &spec).spec("amiSelectorTerms: [{alias: al2023@latest}]")
}

pub fn regional_class() -> Manifest {
    instance_class("EC2NodeClass", "default")
}

/// A pool that removes a node as soon as it is not needed.
pub fn thrifty(pool: Manifest) -> Manifest {
    pool.with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '100%'}]}")
}

pub struct Site {
    pub aws: Account,
    cluster: Cluster,
}

impl Deref for Site {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl DerefMut for Site {
    fn deref_mut(&mut self) -> &mut Cluster {
        &mut self.cluster
    }
}

impl Site {
    /// Without the operator.
    pub fn bare(launchers: &str, values: &str) -> Self {
        let mut cluster = Cluster::installed(&format!("clusterName=shop,{values}"));
        cluster.put([regional_class()]);
        let aws = Account::start(Some(&cluster.kubeconfig()), launchers);
        let own = [("TENON_CLOUD", "aws"), ("TENON_AWS_REFRESH", "2s"), ("TENON_AWS_SETTLE_TIME", "8s")];
        cluster.environment = aws.environment("operator");
        cluster.environment.extend(own.map(|(name, value)| (name.into(), value.into())));
        Self { aws, cluster }
    }

    pub fn start(launchers: &str) -> Self {
        Self::start_in(launchers, json!({}))
    }

    pub fn start_in(launchers: &str, weather: Value) -> Self {
        let mut site = Self::bare(launchers, "");
        site.aws.set(weather);
        site.run(&[]);
        site
    }

    /// Waits until instances, claims and nodes pair off, and returns the instances.
    #[track_caller]
    pub fn await_tidy(&self, count: usize) -> Vec<Value> {
        wait_for(&format!("{count} instances, each with a claim and a node"), || {
            let (running, claims) = (self.aws.running(), self.claims());
            let ids: BTreeSet<String> = running.iter().map(|it| text(&it["id"]).into()).collect();
            let claimed: BTreeSet<String> = claims.iter().map(|it| text(&it["status"]["nodeName"]).into()).collect();
            let is_tidy = [ids.len(), claims.len()] == [count; 2] && ids == claimed && ids == self.nodes();
            holds(is_tidy, (&ids, claimed, self.nodes())).map(|()| running)
        })
    }

    /// Waits until a class's or a pool's `Ready` condition is true, or is false with these words.
    #[track_caller]
    pub fn await_ready(&self, plural: &str, object: &str, words: Option<&str>) -> Value {
        self.await_any(&format!("{plural}.tenon.dev"), &format!("{object} to say {words:?}"), |it| {
            let mut conditions = it["status"]["conditions"].as_array().into_iter().flatten();
            let says = |ready: &Value| {
                words.map_or(ready["status"] == "True", |words| text(&ready["message"]).contains(words))
            };
            name(it) == object && conditions.any(|it| it["type"] == "Ready" && says(it))
        })
    }
}
