//! A real etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, TryLockError};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::binary::{Finished, finish};
use crate::manifests::Manifest;
use crate::process::{Server, free_ports, holds, wait_for};

/// Each control plane takes a core to start and half a gigabyte to run, so only a few run at once.
static TURNS: [Mutex<()>; 3] = [const { Mutex::new(()) }; 3];

fn take_turn() -> MutexGuard<'static, ()> {
    loop {
        for turn in &TURNS {
            match turn.try_lock() {
                Ok(turn) => return turn,
                Err(TryLockError::Poisoned(turn)) => return turn.into_inner(),
                Err(TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(100)),
            }
        }
    }
}

pub struct ControlPlane {
    /// Dropped in order: clients before the API server, and all before their folder.
    servers: Vec<Server>,
    api_server_flags: Vec<String>,
    folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

/// A program from `KUBEBUILDER_ASSETS` if it is there, and otherwise from the `PATH`.
fn tool(name: &str) -> Command {
    let asset = std::env::var_os("KUBEBUILDER_ASSETS").map(|folder| Path::new(&folder).join(name));
    Command::new(asset.filter(|path| path.exists()).unwrap_or_else(|| name.into()))
}

impl ControlPlane {
    /// Starts every component, and returns once the API server is ready.
    pub fn start() -> Self {
        Self::with_scheduler(&json!({}))
    }

    /// The same, with this profile for kube-scheduler.
    pub fn with_scheduler(profile: &Value) -> Self {
        let mut plane = Self::api_server("");
        let client = [
            format!("--kubeconfig={}", plane.kubeconfig().display()),
            "--leader-elect=false".into(),
            "--secure-port=0".into(),
            "--kube-api-qps=1000".into(),
            "--kube-api-burst=1000".into(),
        ];
        plane.servers.insert(0, plane.scheduler(profile));
        let signing_key = format!("--service-account-private-key-file={}", plane.path("signing.key").display());
        plane.serve("kube-controller-manager", &[&client[..], &[signing_key]].concat());
        plane
    }

    /// Only etcd and the API server, which adds no taint or finalizer that a controller would have to remove.
    pub fn without_controllers() -> Self {
        Self::api_server(",TaintNodesByCondition,StorageObjectInUseProtection")
    }

    /// A kube-scheduler with one profile, which runs until it is dropped.
    pub fn scheduler(&self, profile: &Value) -> Server {
        let config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "clientConnection": { "kubeconfig": self.kubeconfig(), "qps": 1000, "burst": 1000 },
            "leaderElection": { "leaderElect": false },
            "profiles": [profile],
        });
        let mut command = tool("kube-scheduler");
        command.arg("--secure-port=0").arg("--config").arg(self.write("scheduler.json", config.to_string()));
        Server::start(&mut command, &self.path("kube-scheduler.log"))
    }

    fn api_server(disabled_plugins: &str) -> Self {
        let turn = take_turn();
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let mut plane = Self { servers: Vec::new(), api_server_flags: Vec::new(), folder, _turn: turn };
        plane.start_api_server(disabled_plugins);
        plane
    }

    fn start_api_server(&mut self, disabled_plugins: &str) {
        let [client_port, peer_port, api_port] = free_ports();
        let (etcd, peer) = (format!("http://127.0.0.1:{client_port}"), format!("http://127.0.0.1:{peer_port}"));
        let place = self.folder.path().display().to_string();
        self.serve(
            "etcd",
            &[
                format!("--data-dir={place}/etcd"),
                format!("--listen-client-urls={etcd}"),
                format!("--advertise-client-urls={etcd}"),
                format!("--listen-peer-urls={peer}"),
                format!("--initial-advertise-peer-urls={peer}"),
                format!("--initial-cluster=default={peer}"),
                "--unsafe-no-fsync".into(),
                "--log-level=error".into(),
            ],
        );
        finish(Command::new("openssl").args(["genrsa", "-out", &format!("{place}/signing.key"), "2048"]), "").success();
        let token = format!("{:032x}", fastrand::u128(..));
        self.write("tokens.csv", format!("{token},admin,admin,system:masters\n"));
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{ "name": "test", "cluster": {
                "server": format!("https://127.0.0.1:{api_port}"),
                "certificate-authority": format!("{place}/certificates/apiserver.crt"),
            } }],
            "users": [{ "name": "admin", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "admin" } }],
        });
        self.write("kubeconfig", kubeconfig.to_string());
        let rules = json!([{ "level": "Metadata", "userGroups": ["system:serviceaccounts"], "omitStages": ["RequestReceived"] }]);
        self.write(
            "audit.json",
            json!({ "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules }).to_string(),
        );
        self.api_server_flags = vec![
            format!("--audit-policy-file={place}/audit.json"),
            format!("--audit-log-path={place}/audit.log"),
            format!("--etcd-servers={etcd}"),
            format!("--secure-port={api_port}"),
            format!("--cert-dir={place}/certificates"),
            format!("--token-auth-file={place}/tokens.csv"),
            format!("--service-account-key-file={place}/signing.key"),
            format!("--service-account-signing-key-file={place}/signing.key"),
            "--service-account-issuer=https://kubernetes.default.svc".into(),
            "--service-cluster-ip-range=10.0.0.0/24".into(),
            "--authorization-mode=RBAC".into(),
            "--bind-address=127.0.0.1".into(),
            "--advertise-address=127.0.0.1".into(),
            "--endpoint-reconciler-type=none".into(),
            // Otherwise a pod is refused until its namespace's default account has been made.
            format!("--disable-admission-plugins=ServiceAccount{disabled_plugins}"),
        ];
        self.serve_api();
    }

    /// Kills it, and returns once a new one is ready.
    pub fn restart_api_server(&mut self) {
        // Only etcd was started before it.
        drop(self.servers.remove(self.servers.len() - 2));
        self.serve_api();
    }

    fn serve_api(&mut self) {
        let server =
            Server::start(tool("kube-apiserver").args(&self.api_server_flags), &self.path("kube-apiserver.log"));
        self.servers.insert(self.servers.len() - 1, server);
        wait_for("the API server", || {
            let ready = self.try_kubectl(&["get", "--raw", "/readyz"], "");
            holds(ready.status == Some(0), ready.stderr)
        });
    }

    fn serve(&mut self, name: &str, arguments: &[String]) {
        let log = self.path(&format!("{name}.log"));
        self.servers.insert(0, Server::start(tool(name).args(arguments), &log));
    }

    /// A place in a folder that is removed with the control plane.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path)).expect("the folder can be made");
        std::fs::write(&path, contents).expect("the file can be written");
        path
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.path("kubeconfig")
    }

    /// A kubeconfig that acts as a service account, in its namespace.
    #[track_caller]
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let token = self.kubectl(&["create", "token", account, "-n", namespace]);
        let mut config: Value =
            std::fs::read_to_string(self.kubeconfig()).unwrap_or_default().parse().expect("it is JSON");
        config["users"][0]["user"]["token"] = token.trim().into();
        config["contexts"][0]["context"]["namespace"] = namespace.into();
        self.write(&format!("kubeconfig-{account}"), config.to_string())
    }

    /// The verbs of the requests that service accounts have made.
    pub fn verbs_of_service_accounts(&self) -> BTreeSet<String> {
        let log = std::fs::read_to_string(self.path("audit.log")).unwrap_or_default();
        log.lines().filter_map(|line| Some(line.parse::<Value>().ok()?["verb"].as_str()?.to_owned())).collect()
    }

    /// The API over plain HTTP, as the admin, on the port that it returns.
    pub fn proxy(&self) -> (Server, u16) {
        let ([port], mut command) = (free_ports(), tool("kubectl"));
        command.arg("--kubeconfig").arg(self.kubeconfig()).args(["proxy", &format!("--port={port}")]);
        (Server::start(&mut command, &self.path("proxy.log")), port)
    }

    pub fn try_kubectl(&self, arguments: &[&str], input: &str) -> Finished {
        let mut command = tool("kubectl");
        command.arg("--kubeconfig").arg(self.kubeconfig()).arg("--cache-dir").arg(self.path("kubectl-cache"));
        finish(command.args(arguments), input)
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> String {
        self.try_kubectl(arguments, "").success()
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        self.try_kubectl(&["apply", "--server-side", "--force-conflicts", "-f", "-"], manifests).success();
    }

    #[track_caller]
    pub fn put(&self, manifests: impl IntoIterator<Item = Manifest>) {
        let items: Vec<String> = manifests.into_iter().map(|manifest| manifest.to_string()).collect();
        self.apply(&format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{}]}}"#, items.join(",")));
    }

    /// Returns once every CustomResourceDefinition is served.
    #[track_caller]
    pub fn await_definitions(&self) {
        self.kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"]);
    }

    /// The objects of a resource, such as `pods` or `nodeclaims.tenon.dev`, in every namespace.
    #[track_caller]
    pub fn list(&self, resource: &str) -> Vec<Value> {
        let path = match resource.split_once('.') {
            Some((plural, group)) => format!("/apis/{group}/v1/{plural}"),
            None => format!("/api/v1/{resource}"),
        };
        let mut list: Value =
            serde_json::from_str(&self.kubectl(&["get", "--raw", &path])).expect("the API gives JSON");
        serde_json::from_value(list["items"].take()).expect("a list has items")
    }
}
