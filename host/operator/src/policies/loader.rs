//! From a module's bytes to a version, for a policy that is applied and for one that is only proposed.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use serde_json::Value;
use tenon_crd::Reader;
use tenon_model::{ModuleSource, PolicyData, PolicySpec, Text};
use tenon_policy::sources::{self, oci::Polled};
use tenon_policy::{Module, Refusal, Sandbox, Version};
use tokio::sync::Mutex;

use super::fetch::Sources;
use super::wanted::Wanted;
use crate::queries::Proposal;

/// Modules below this size compile in moments, and do not queue behind interpreters.
const SMALL_MODULE_BYTES: usize = 1 << 20;

pub(crate) struct Loader {
    pub(super) sources: Sources,
    pub(super) sandbox: Sandbox,
    /// One small module and one large one compile at a time.
    compilers: [Mutex<()>; 2],
    /// A namespace compiles one module at a time.
    turns: Mutex<BTreeMap<Option<Text>, Weak<Mutex<()>>>>,
}

impl Loader {
    pub(super) fn new(sources: Sources, sandbox: Sandbox) -> Self {
        Self { sources, sandbox, compilers: Default::default(), turns: Mutex::default() }
    }

    async fn turn(&self, namespace: &Option<Text>) -> Arc<Mutex<()>> {
        let mut turns = self.turns.lock().await;
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(namespace).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(namespace.clone(), Arc::downgrade(&turn));
        turn
    }

    /// One that some policy uses already waits for no compiler.
    pub(super) async fn module(self: &Arc<Self>, spec: &PolicySpec, bytes: Arc<[u8]>) -> Result<Arc<Module>, Refusal> {
        let (loader, turn) = (self.clone(), self.turn(&spec.id.namespace).await);
        if let Some(module) = self.sandbox.loaded(&bytes) {
            return Ok(module);
        }
        let is_small = bytes.len() <= SMALL_MODULE_BYTES || matches!(spec.module, ModuleSource::Builtin(_));
        let turn = turn.lock_owned().await;
        let compile = move || {
            let (_turn, _compiler) = (turn, loader.compilers[usize::from(!is_small)].blocking_lock());
            loader.sandbox.load(&bytes)
        };
        let module = tokio::task::spawn_blocking(compile).await.unwrap_or_else(|error| Err(error.to_string()));
        module.map_err(|why| Refusal::module(format!("{}: {why}", spec.module)))
    }

    /// Whatever namespace the proposal names, it is one of `namespace`, and may use only what a TeamPolicy there may.
    pub(crate) async fn load_proposed(
        self: &Arc<Self>,
        namespace: &str,
        Proposal { policy, module, config_maps }: Proposal,
    ) -> Result<(PolicySpec, Arc<Version>), String> {
        let metadata = serde_json::json!({ "namespace": namespace, "name": policy["metadata"]["name"] });
        let policy: Value = serde_json::json!({ "apiVersion": "tenon.dev/v1", "kind": "TeamPolicy", "metadata": metadata, "spec": policy["spec"] });
        let Wanted { spec, fault, .. } = Wanted::read(&mut Reader::default(), policy)?;
        fault.map_or(Ok(()), Err)?;
        let bytes = match module {
            Some(encoded) => sources::from_base64(&encoded)?,
            None => self.sources.fetch(&spec, None, &mut Polled::default()).await?.unwrap_or_default(),
        };
        let load = async {
            let data = self.sources.data(&spec, &config_maps).await?;
            version(&spec, self.module(&spec, bytes.into()).await?, data).await
        };
        let version = load.await.map_err(|refusal| refusal.to_string())?;
        Ok((spec, version))
    }
}

pub(super) async fn version(spec: &PolicySpec, module: Arc<Module>, data: PolicyData) -> Result<Arc<Version>, Refusal> {
    let (id, config) = (spec.id.clone(), spec.config.clone());
    let checked = tokio::task::spawn_blocking(move || Version::new(id, module, config, data).map(Arc::new));
    checked.await.map_err(|error| Refusal::module(error.to_string()))?
}
