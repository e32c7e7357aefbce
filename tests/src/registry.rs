//! A real OCI registry on loopback, which `tests/tools/debian` provides.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::binary::{finish, repository, tenon};
use crate::process::{Server, free_ports, wait_for};

pub const USER: &str = "team";
pub const PASSWORD: &str = "open-sesame";
/// The registry accepts only bcrypt.
const PASSWORD_HASH: &str = "$2b$04$reY9Qys9pHz5LDNW5CLN..KR2gJIZmQWspNSycZc7G/O3pQ08MLv2";

/// A key pair of cosign's. It signs with no transparency log, so it reaches only the registry.
pub struct Signer(TempDir);

impl Signer {
    pub fn generate() -> Self {
        let signer = Self(TempDir::new().expect("a temporary folder can be made"));
        signer.cosign(&["generate-key-pair"]);
        signer
    }

    pub fn public_key(&self) -> PathBuf {
        self.0.path().join("cosign.pub")
    }

    /// As a bundle, which is cosign 3's default, or else under the tag that cosign 2 uses.
    #[track_caller]
    pub fn sign(&self, pinned: &str, as_bundle: bool) {
        let offline = ["--tlog-upload=false", "--use-signing-config=false", "--allow-http-registry"];
        let format = format!("--new-bundle-format={as_bundle}");
        self.cosign(
            &[&["sign", "--key=cosign.key", &format, pinned.trim_start_matches("oci://")], &offline[..]].concat(),
        );
    }

    #[track_caller]
    fn cosign(&self, arguments: &[&str]) {
        let mut command = Command::new(repository().join(".tools/cosign/bin/cosign"));
        command.env_clear().env("HOME", self.0.path()).env("COSIGN_PASSWORD", "").current_dir(self.0.path());
        finish(command.args(arguments), "").success();
    }
}

/// Dropping it stops the server and deletes what was pushed.
pub struct Registry {
    server: Option<Server>,
    folder: TempDir,
    port: u16,
}

impl Registry {
    /// One that anybody may use.
    pub fn start() -> Self {
        Self::new(false)
    }

    /// One that wants [`USER`] and [`PASSWORD`].
    pub fn start_with_auth() -> Self {
        Self::new(true)
    }

    fn new(with_auth: bool) -> Self {
        let [port] = free_ports();
        let mut registry = Self { server: None, folder: TempDir::new().expect("a temporary folder can be made"), port };
        let mut config = json!({
            "version": "0.1",
            "storage": { "filesystem": { "rootdirectory": registry.path("storage") } },
            "http": { "addr": registry.host() },
        });
        if with_auth {
            config["auth"] = json!({ "htpasswd": { "realm": "tests", "path": registry.path("htpasswd") } });
        }
        for (name, text) in [
            ("registry.yaml", config.to_string()),
            ("htpasswd", format!("{USER}:{PASSWORD_HASH}\n")),
            ("config.json", registry.docker_config()),
        ] {
            std::fs::write(registry.path(name), text).expect("the registry's folder is writable");
        }
        registry.resume();
        registry
    }

    /// Takes it down, keeping its contents.
    pub fn stop(&mut self) {
        self.server = None;
    }

    /// Brings it back, on the same port.
    pub fn resume(&mut self) {
        self.stop();
        let mut command = Command::new(repository().join(".tools/bin/docker-registry"));
        // It would read any REGISTRY_* variable as a setting.
        command.env_clear().arg("serve").arg(self.path("registry.yaml"));
        let mut server = Server::start(&mut command, &self.path("registry.log"));
        wait_for("the registry to listen", || {
            assert!(server.is_running(), "the registry ended:\n{}", server.log());
            TcpStream::connect(self.host()).map_err(|error| error.to_string())
        });
        self.server = Some(server);
    }

    /// `127.0.0.1:PORT`, as an allow-list names it.
    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// `oci://HOST/NAME`, for a name such as `shop/filter:v1`.
    pub fn reference(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.host())
    }

    /// The credentials, as a pull secret's `.dockerconfigjson` holds them.
    pub fn docker_config(&self) -> String {
        json!({ "auths": { self.host(): { "username": USER, "password": PASSWORD } } }).to_string()
    }

    /// A value for `DOCKER_CONFIG` that logs `tenon` in.
    pub fn docker_config_folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs `tenon policy push` on a file, a project or `builtin:NAME`, and returns the reference that pins it.
    #[track_caller]
    pub fn push(&self, policy: impl AsRef<Path>, name: &str) -> String {
        let mut command = tenon();
        command.env("DOCKER_CONFIG", self.docker_config_folder());
        command.args(["policy", "push"]).arg(policy.as_ref()).arg(self.reference(name));
        finish(&mut command, "").success().trim().to_owned()
    }

    /// How many requests it has answered whose log line has the text, such as `"GET /v2/shop/filter/manifests/`.
    pub fn requests(&self, text: &str) -> usize {
        self.server.as_ref().map_or(0, |server| server.log().matches(text).count())
    }

    /// Points the tags under which cosign files one pinned module's signatures at those of another.
    #[track_caller]
    pub fn copy_signatures(&self, repository: &str, from: &str, to: &str) {
        let tags = self.path(&format!("storage/docker/registry/v2/repositories/{repository}/_manifests/tags"));
        let link = |pinned: &str, suffix: &str| {
            tags.join(format!("sha256-{}{suffix}/current/link", &pinned[pinned.len() - 64..]))
        };
        let suffix = ["", ".sig"].into_iter().find(|it| link(from, it).exists()).expect("it is signed");
        std::fs::create_dir_all(link(to, suffix).with_file_name("")).expect("the registry's folder is writable");
        std::fs::copy(link(from, suffix), link(to, suffix)).expect("the registry's folder is writable");
    }

    /// The file behind a layer or a manifest, for tests that tamper with it.
    pub fn blob_path(&self, digest: &str) -> PathBuf {
        let hash = digest.trim_start_matches("sha256:");
        self.path(&format!("storage/docker/registry/v2/blobs/sha256/{}/{hash}/data", &hash[..2]))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
