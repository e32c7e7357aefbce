//! Gets modules from where a policy may take them, and notices when they may have changed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::{self, BoxStream, StreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{Api, Client};
use serde_json::Value;
use tenon_model::{ModuleSource, PolicyData, PolicySpec};
use tenon_policy::Refusal;
use tenon_policy::sources::{
    self, Keys,
    oci::{Artifact, Polled},
};
use tokio::sync::watch as latest;

use crate::kind::{self, Kind};
use crate::watch;

const PULL_SECRET_TYPE: &str = "kubernetes.io/dockerconfigjson";

/// Gives a user and a password for a registry's host.
pub type RegistryLogin = Arc<dyn Fn(String) -> BoxFuture<'static, Result<(String, String), String>> + Send + Sync>;

pub(super) struct Sources {
    pub client: Client,
    /// The operator's, which stands for a platform policy's.
    pub namespace: String,
    pub folder: Option<PathBuf>,
    pub registries: Vec<String>,
    pub role_registries: Vec<String>,
    pub keys: Keys,
    pub login: Option<RegistryLogin>,
    pub poll: Duration,
    pub files: latest::Receiver<()>,
}

impl Sources {
    fn home<'a>(&'a self, spec: &'a PolicySpec) -> &'a str {
        spec.id.namespace.as_deref().unwrap_or(&self.namespace)
    }

    /// Whether the operator's flags permit the source.
    pub fn check_allowed(&self, spec: &PolicySpec) -> Result<(), String> {
        match &spec.module {
            ModuleSource::Oci(reference) => Artifact::new(reference)?.check_allowed(&self.registries),
            ModuleSource::File(_) if self.folder.is_none() => {
                Err("the operator has no --policy-dir; use a ConfigMap or a registry".into())
            }
            _ => Ok(()),
        }
    }

    /// A team may use it only for the repositories under its namespace's name.
    fn may_use_the_role(&self, spec: &PolicySpec, artifact: &Artifact) -> bool {
        let team = spec.id.namespace.as_deref().unwrap_or_default();
        let is_under = |prefix: &String| artifact.is_under(&format!("{}/{team}", prefix.trim_end_matches('/')));
        spec.pull_secrets.is_empty() && self.role_registries.iter().any(is_under)
    }

    /// `None` if a registry says that the module's digest is `known`.
    pub async fn fetch(
        &self,
        spec: &PolicySpec,
        known: Option<&str>,
        polled: &mut Polled,
    ) -> Result<Option<Vec<u8>>, String> {
        self.check_allowed(spec)?;
        let home = self.home(spec);
        match &spec.module {
            ModuleSource::Builtin(name) => sources::built_in(name).map(|bytes| Some(bytes.to_vec())),
            ModuleSource::File(path) => {
                let (folder, namespace) = (self.folder.clone().unwrap_or_default(), spec.id.namespace.clone());
                let path = path.clone();
                let read = move || sources::read_file(&sources::confine(&folder, namespace.as_deref(), &path)?);
                tokio::task::spawn_blocking(read).await.map_err(|error| error.to_string())?.map(Some)
            }
            ModuleSource::ConfigMap { name, key } => {
                let map = Api::<ConfigMap>::namespaced(self.client.clone(), home).get(name).await;
                let mut data = map.map_err(|error| kind::in_words(&error))?.binary_data.unwrap_or_default();
                let lack = || format!("ConfigMap {home}/{name} has no binaryData {key}; create it with --from-file");
                Ok(Some(data.remove(&**key).ok_or_else(lack)?.0))
            }
            ModuleSource::Oci(reference) => {
                let mut artifact = Artifact::new(reference)?;
                if let Some(login) = self.login.as_ref().filter(|_| self.may_use_the_role(spec, &artifact)) {
                    let (user, password) = login(artifact.registry().into()).await?;
                    artifact.log_in_as(user, password);
                }
                for name in &spec.pull_secrets {
                    let secret = Api::<Secret>::namespaced(self.client.clone(), home).get(name).await;
                    let secret = secret.map_err(|error| kind::in_words(&error))?;
                    let data = secret.data.filter(|_| secret.type_.as_deref() == Some(PULL_SECRET_TYPE));
                    let config = data.and_then(|mut data| data.remove(".dockerconfigjson"));
                    artifact
                        .log_in(&config.ok_or(format!("Secret {home}/{name} is not of type {PULL_SECRET_TYPE}"))?.0);
                }
                artifact.poll(known, &self.keys, polled).await
            }
        }
    }

    /// The entries of its ConfigMaps. Those among `proposed` take the place of the cluster's.
    pub async fn data(&self, spec: &PolicySpec, proposed: &[Value]) -> Result<PolicyData, Refusal> {
        let (home, mut data) = (self.home(spec), PolicyData::new());
        for name in &spec.data_from {
            let config_map = match proposed.iter().rfind(|it| it["metadata"]["name"] == **name) {
                Some(proposed) => proposed.clone(),
                None => match Kind::CONFIG_MAP.api(&self.client, Some(home)).get_opt(name).await {
                    Ok(Some(found)) => found.data,
                    Ok(None) => return Err(Refusal::data(format!("there is no ConfigMap {home}/{name}; create it"))),
                    Err(error) => return Err(Refusal::data(kind::in_words(&error))),
                },
            };
            sources::add_data(&mut data, spec, name, &config_map)?;
        }
        Ok(data)
    }

    /// Yields when its data is worth reading again.
    pub fn data_changes(&self, spec: &PolicySpec) -> BoxStream<'static, ()> {
        let watches =
            spec.data_from.iter().map(|name| watch::one(&self.client, Kind::CONFIG_MAP, self.home(spec), name));
        stream::select_all(watches).map(drop).chain(stream::pending()).boxed()
    }

    /// Yields when the module is worth fetching again.
    pub fn changes(&self, spec: &PolicySpec) -> BoxStream<'static, ()> {
        let poll = self.poll;
        let polls = stream::repeat(()).then(move |()| tokio::time::sleep(poll));
        let notices = match &spec.module {
            ModuleSource::File(_) => {
                let mut files = self.files.clone();
                files.mark_unchanged();
                stream::unfold(files, |mut files| async { files.changed().await.ok().map(|()| ((), files)) }).boxed()
            }
            ModuleSource::ConfigMap { name, .. } => {
                watch::one(&self.client, Kind::CONFIG_MAP, self.home(spec), name).map(drop).boxed()
            }
            ModuleSource::Builtin(_) | ModuleSource::Oci(_) => stream::empty().boxed(),
        };
        stream::select(polls, notices).boxed()
    }
}
