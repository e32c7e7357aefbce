//! A real etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Condvar, Mutex};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::binary::{Finished, finish};
use crate::manifests::Manifest;
use crate::process::{Server, connect, free_ports, holds, http, wait_for};

/// Each control plane takes a core to start and most of a gigabyte to run, so only a few run at once.
static FREE_TURNS: Mutex<usize> = Mutex::new(4);
static TURN_ENDED: Condvar = Condvar::new();

/// The room for one control plane. A test that keeps its own busy can take more, so that fewer run beside it.
pub struct Turn;

impl Turn {
    #[must_use]
    pub fn take() -> Self {
        *TURN_ENDED.wait_while(FREE_TURNS.lock().unwrap(), |free| *free == 0).unwrap() -= 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *FREE_TURNS.lock().unwrap() += 1;
        TURN_ENDED.notify_one();
    }
}

pub struct ControlPlane {
    /// Dropped in order: clients before the API server, and all before their folder.
    servers: Vec<Server>,
    api_server_flags: Vec<String>,
    api_port: u16,
    proxy_port: u16,
    folder: TempDir,
    _turn: Turn,
}

/// The keys and the stored objects of a control plane that has stopped. Any number of others can start from it,
/// each with its own copy.
#[derive(Default)]
pub struct Seed {
    files: Vec<SeedFile>,
}

struct SeedFile {
    name: String,
    /// Without the zeros at its end, which are nearly all of etcd's log.
    contents: Vec<u8>,
    length: u64,
}

impl Seed {
    /// What is left when `prepare` has used a new API server, with no controllers.
    pub fn new(prepare: impl FnOnce(&ControlPlane)) -> Self {
        let mut plane = ControlPlane::api_server(&Self::default(), "", &[]);
        prepare(&plane);
        let mut etcd = plane.servers.pop().expect("etcd is last");
        plane.servers.clear();
        // A kill could lose its last writes.
        etcd.signal("TERM");
        wait_for("etcd to end", || holds(!etcd.is_running(), etcd.log()));

        let mut names = vec!["signing.key".to_owned()];
        for folder in ["certificates", "etcd/member/snap", "etcd/member/wal"] {
            let entries = plane.path(folder).read_dir().expect("the servers have made their folders");
            names.extend(entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())));
        }
        let read = |name: String| {
            const BLANK: [u8; 4096] = [0; 4096];
            let bytes = std::fs::read(plane.path(&name)).expect("the servers' files are readable");
            let blanks = bytes.rchunks(BLANK.len()).take_while(|block| *block == BLANK).count();
            let contents = bytes[..bytes.len() - blanks * BLANK.len()].to_vec();
            SeedFile { name, contents, length: bytes.len() as u64 }
        };
        Self { files: names.into_iter().map(read).collect() }
    }

    fn copy_to(&self, plane: &ControlPlane) {
        for SeedFile { name, contents, length } in &self.files {
            let file = File::options().write(true).open(plane.write(name, contents));
            file.and_then(|file| file.set_len(*length)).expect("the file can be extended");
        }
    }
}

/// A program from `KUBEBUILDER_ASSETS` if it is there, and otherwise from the `PATH`.
fn tool(name: &str) -> Command {
    let asset = std::env::var_os("KUBEBUILDER_ASSETS").map(|folder| Path::new(&folder).join(name));
    let mut command = Command::new(asset.filter(|path| path.exists()).unwrap_or_else(|| name.into()));
    // Go otherwise spends much of a start on collecting garbage.
    command.env("GOGC", "400");
    command
}

impl ControlPlane {
    /// Starts every component, and returns once the API server is ready.
    pub fn start() -> Self {
        Self::with_scheduler(&json!({}))
    }

    /// The same, with this profile for kube-scheduler.
    pub fn with_scheduler(profile: &Value) -> Self {
        Self::api_server(&Seed::default(), "", &[]).with_controllers(profile)
    }

    /// Starts every component, with the seed's objects already stored.
    pub fn from_seed(seed: &Seed) -> Self {
        Self::api_server(seed, "", &[]).with_controllers(&json!({}))
    }

    /// Starts every component with the gates that are on by default from Kubernetes 1.35, and that change how pods
    /// are bound.
    pub fn with_newer_gates() -> Self {
        let gates = "--feature-gates=PodTopologyLabelsAdmission=true,ClearingNominatedNodeNameAfterBinding=true";
        Self::api_server(&Seed::default(), "", &[gates]).with_controllers(&json!({}))
    }

    fn with_controllers(mut self, profile: &Value) -> Self {
        self.servers.insert(0, self.scheduler(profile));
        self.servers.insert(0, self.controller_manager("*"));
        self
    }

    /// A kube-controller-manager with these controllers, which runs until it is dropped.
    pub fn controller_manager(&self, controllers: &str) -> Server {
        let mut command = tool("kube-controller-manager");
        command.args(["--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000"]);
        command.arg("--kubeconfig").arg(self.kubeconfig()).arg(format!("--controllers={controllers}"));
        command.arg("--service-account-private-key-file").arg(self.path("signing.key"));
        Server::start(&mut command, &self.path("kube-controller-manager.log"))
    }

    /// Only etcd and the API server, which adds no taint or finalizer that a controller would have to remove.
    pub fn without_controllers() -> Self {
        Self::api_server(&Seed::default(), ",TaintNodesByCondition,StorageObjectInUseProtection", &[])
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

    fn api_server(seed: &Seed, disabled_plugins: &str, flags: &[&str]) -> Self {
        let (_turn, [api_port, proxy_port]) = (Turn::take(), free_ports());
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let mut plane = Self { servers: Vec::new(), api_server_flags: Vec::new(), api_port, proxy_port, folder, _turn };
        seed.copy_to(&plane);
        plane.start_api_server(disabled_plugins, flags);
        plane
    }

    fn start_api_server(&mut self, disabled_plugins: &str, flags: &[&str]) {
        let ([client_port, peer_port], api_port) = (free_ports(), self.api_port);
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
        if !self.path("signing.key").exists() {
            let arguments = ["genrsa", "-out", &format!("{place}/signing.key"), "2048"];
            finish(Command::new("openssl").args(arguments), "").success();
        }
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
        self.api_server_flags.extend(flags.iter().map(|&flag| flag.into()));
        self.serve_api();
        let proxy = ["proxy".into(), format!("--port={}", self.proxy_port), format!("--kubeconfig={place}/kubeconfig")];
        self.serve("kubectl", &proxy);
        self.await_ready();
    }

    /// Kills it, and returns once a new one is ready.
    pub fn restart_api_server(&mut self) {
        // Only etcd was started before it.
        drop(self.servers.remove(self.servers.len() - 2));
        self.serve_api();
        self.await_ready();
    }

    /// Returns once it listens, by when it has written the certificate that its clients need.
    fn serve_api(&mut self) {
        let server =
            Server::start(tool("kube-apiserver").args(&self.api_server_flags), &self.path("kube-apiserver.log"));
        self.servers.insert(self.servers.len() - 1, server);
        connect(self.api_port);
    }

    fn await_ready(&self) {
        wait_for("the API server", || self.request("GET /readyz"));
    }

    /// The body of a successful answer, or else the whole answer. Tests poll with this, since starting kubectl
    /// for each look would take most of the processor.
    fn request(&self, line: &str) -> Result<String, String> {
        let response = http(self.proxy_port, line, "");
        match response.split_once("\r\n\r\n") {
            Some((head, body)) if head.split(' ').nth(1) == Some("200") => Ok(body.into()),
            _ => Err(response),
        }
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
        self.requests_of_service_accounts().iter().filter_map(|it| it.split(' ').next()).map(String::from).collect()
    }

    /// The same, each with its resource, as in `create pods/eviction`.
    pub fn requests_of_service_accounts(&self) -> BTreeSet<String> {
        let log = std::fs::read_to_string(self.path("audit.log")).unwrap_or_default();
        let in_words = |entry: Value| {
            let parts = ["resource", "subresource"].iter().filter_map(|key| entry["objectRef"][key].as_str());
            Some(format!("{} {}", entry["verb"].as_str()?, Vec::from_iter(parts).join("/")))
        };
        log.lines().filter_map(|line| in_words(line.parse().ok()?)).collect()
    }

    /// The port that serves the API over plain HTTP, as the admin.
    pub fn proxy_port(&self) -> u16 {
        self.proxy_port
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

    /// Deletes the object or the collection at a path of the API, without waiting for it to go.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.request(&format!("DELETE {path}")).expect("it can be deleted");
    }

    /// The objects of a resource, such as `pods` or `nodeclaims.tenon.dev`, in every namespace.
    #[track_caller]
    pub fn list(&self, resource: &str) -> Vec<Value> {
        let path = match resource.split_once('.') {
            Some((plural, group)) => format!("/apis/{group}/v1/{plural}"),
            None => format!("/api/v1/{resource}"),
        };
        let body = self.request(&format!("GET {path}")).expect("the resource can be listed");
        let mut list: Value = body.parse().expect("the API gives JSON");
        std::mem::take(list["items"].as_array_mut().expect("a list has items"))
    }
}
