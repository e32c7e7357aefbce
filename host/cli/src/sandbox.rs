//! The sandbox's settings, which every command that runs policies shares.

use std::path::PathBuf;
use std::time::Duration;

use docker_credential::DockerCredential;
use tenon_policy::sources::{Keys, oci::Artifact};
use tenon_policy::{Sandbox, SandboxOptions, limits};

use crate::failure::Failure;
use crate::waiting::duration;

#[derive(clap::Args)]
pub struct SandboxArgs {
    /// Where compiled policies are kept [default: ~/.cache/tenon]
    #[arg(long, env = "TENON_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// How long one policy may take to compile [default: 120s]
    #[arg(long, env = "TENON_COMPILE_TIMEOUT", value_name = "DURATION", value_parser = duration)]
    compile_timeout: Option<Duration>,
}

/// Where the modules of a cluster's policies may come from.
#[derive(Default, clap::Args)]
pub struct SourceArgs {
    /// The operator's namespace, which has its state and platform policies' ConfigMaps [default: the kubeconfig's. A
    /// plan first looks for the running operator's]
    #[arg(long, env = "TENON_NAMESPACE", value_name = "NAME")]
    pub namespace: Option<String>,
    /// The folder of a cluster's file: modules. A team's are in the subfolder named after its namespace
    #[arg(long, env = "TENON_POLICY_DIR", value_name = "DIR")]
    pub policy_dir: Option<PathBuf>,
    /// The registries that a cluster's oci:// modules may come from
    #[arg(long, env = "TENON_POLICY_REGISTRIES", value_name = "HOSTS", value_delimiter = ',')]
    pub policy_registries: Vec<String>,
    /// A file of cosign's public keys. One of them must then have signed each of a cluster's oci:// modules
    #[arg(long, env = "TENON_POLICY_KEYS", value_name = "FILE", value_parser = keys)]
    pub policy_keys: Option<Keys>,
}

fn keys(path: &str) -> Result<Keys, String> {
    Keys::from_pem(&std::fs::read(path).map_err(|error| format!("cannot read it: {error}"))?)
}

impl SandboxArgs {
    pub fn sandbox(&self) -> Result<Sandbox, Failure> {
        let compiler = std::env::current_exe()
            .map_err(|error| Failure::Other(format!("cannot find this program, which compiles policies: {error}")))?;
        let user_cache = std::env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let cache = self.cache_dir.clone().or(user_cache.map(|cache| cache.join("tenon")));
        Ok(Sandbox::new(SandboxOptions {
            compiler,
            cache,
            compile_time: self.compile_timeout.unwrap_or(limits::COMPILE_TIME),
        }))
    }
}

/// A registry reference, with the credentials of the user's `docker login`.
pub fn artifact(reference: &str) -> Result<Artifact, String> {
    let mut artifact = Artifact::new(reference)?;
    // A keychain that has nothing for the registry fails too, and a public module needs no login.
    if let Ok(DockerCredential::UsernamePassword(user, password)) =
        docker_credential::get_credential(artifact.registry())
    {
        artifact.log_in_as(user, password);
    }
    Ok(artifact)
}
