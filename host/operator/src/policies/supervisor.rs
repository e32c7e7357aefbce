//! The life of one policy: fetch, compile, try, switch, remember, and tell its team.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use jiff::Timestamp;
use kube::Client;
use serde_json::{Value, json};
use tenon_crd::{LiveVersion, PolicyStatus, Reader};
use tenon_model::{ModuleSource, NodePoolName, PolicySpec};
use tenon_policy::{Module, NotLoaded, PolicySet, Refusal, Sandbox, Version, sources};
use tokio::sync::{Mutex, mpsc, watch as latest};

use super::fetch::Sources;
use super::store::Store;
use super::wanted::{Standing, Wanted, address};
use crate::decisions::LiveDecisions;
use crate::events::Events;
use crate::kind;
use crate::leader::Term;
use crate::write::{condition, set_status};

/// Modules below this size compile in moments, and do not queue behind interpreters.
const SMALL_MODULE_BYTES: usize = 1 << 20;
/// A module that was refused may only have met a busy machine.
const RETRY_REFUSED_AFTER: Duration = Duration::from_secs(600);

pub(super) struct Shared {
    pub client: Client,
    pub term: Term,
    pub sources: Sources,
    pub store: Store,
    pub sandbox: Sandbox,
    /// One small module and one large one compile at a time.
    pub compilers: [Mutex<()>; 2],
    pub events: Events,
    pub decisions: LiveDecisions,
    /// With the policy's UID.
    pub announce: mpsc::UnboundedSender<(String, Standing)>,
}

pub(super) struct Supervisor {
    shared: Arc<Shared>,
    turn: Arc<Mutex<()>>,
    wanted: latest::Receiver<Wanted>,
    live: Option<Live>,
    refused: Option<Refused>,
    /// As last written.
    status: Value,
}

struct Live {
    wanted: Wanted,
    version: Arc<Version>,
    /// The module, until the store has it.
    unsaved: Option<Arc<[u8]>>,
}

struct Refused {
    spec: Value,
    digest: String,
    refusal: Refusal,
    at: Instant,
}

impl Supervisor {
    pub fn new(shared: Arc<Shared>, turn: Arc<Mutex<()>>, wanted: latest::Receiver<Wanted>) -> Self {
        let status = wanted.borrow().object["status"].clone();
        Self { shared, turn, wanted, live: None, refused: None, status }
    }

    pub async fn run(mut self) {
        loop {
            let wanted = self.wanted.borrow_and_update().clone();
            let mut changes = self.shared.sources.changes(&wanted.spec);
            loop {
                let problem = self.settle(&wanted).await.err();
                if let Some(why) = problem.as_ref().filter(|_| self.live.is_none()) {
                    let refused = self.refused.as_ref().filter(|it| it.spec == wanted.object["spec"]);
                    let not_loaded =
                        NotLoaded { why: why.as_str().into(), hooks: refused.and_then(|it| it.refusal.hooks.clone()) };
                    drop(self.shared.announce.send((wanted.uid().into(), (wanted.spec.clone(), Err(not_loaded)))));
                }
                let mut term = self.shared.term.clone();
                let is_leading = term.is_current();
                if is_leading {
                    self.save().await;
                    self.report(&wanted, problem).await;
                }
                tokio::select! {
                    edited = self.wanted.changed() => if edited.is_ok() { break } else { return },
                    _ = changes.next() => {}
                    () = term.current(), if !is_leading => self.status = self.wanted.borrow().object["status"].clone(),
                }
            }
        }
    }

    /// Fails with why the wanted version is not the live one.
    async fn settle(&mut self, wanted: &Wanted) -> Result<(), String> {
        if wanted.is_surplus {
            self.live = None;
            return Err(PolicySet::too_many());
        }
        // An unchanged policy comes back without waiting for its source. An edited one may no longer
        // want what its old version allowed, so that is only the fallback.
        self.restore(wanted, true).await;
        let outcome = self.update(wanted).await;
        self.restore(wanted, false).await;
        outcome
    }

    async fn restore(&mut self, wanted: &Wanted, only_if_unchanged: bool) {
        if self.live.is_some() {
            return;
        }
        let shared = self.shared.clone();
        let restored = async {
            let Some(record) = shared.store.record(wanted.uid()).await? else { return Ok(None) };
            if only_if_unchanged && record.spec != wanted.object["spec"] {
                return Ok(None);
            }
            let mut object = wanted.object.clone();
            object["spec"] = record.spec.clone();
            let earlier = Wanted::read(&mut Reader::default(), object).map_err(anyhow::Error::msg)?;
            shared.sources.check_allowed(&earlier.spec).map_err(anyhow::Error::msg)?;
            let bytes = match &earlier.spec.module {
                ModuleSource::Builtin(name) => sources::built_in(name).map_err(anyhow::Error::msg)?.to_vec(),
                _ => shared.store.module(&record).await?,
            };
            let version = self.build(&earlier.spec, bytes.into()).await.map_err(anyhow::Error::msg)?;
            anyhow::Ok(Some(Live { wanted: earlier, version, unsaved: None }))
        };
        match restored.await {
            Ok(live) => live.into_iter().for_each(|live| self.switch(live)),
            Err(error) => tracing::warn!(policy = %wanted.spec.id, %error, "the last good version is not usable"),
        }
    }

    async fn update(&mut self, wanted: &Wanted) -> Result<(), String> {
        if let Some(fault) = &wanted.fault {
            return Err(fault.clone());
        }
        let (spec, written) = (&wanted.spec, &wanted.object["spec"]);
        let live = self.live.as_ref().filter(|live| live.wanted.object["spec"] == *written);
        let live = live.map(|live| live.version.module.digest.to_string());
        let refused = self.refused.as_ref().filter(|it| it.spec == *written && it.at.elapsed() < RETRY_REFUSED_AFTER);
        let known = refused.map(|it| it.digest.as_str()).or(live.as_deref());
        let fetched = self.shared.sources.fetch(spec, known).await;
        let bytes: Option<Arc<[u8]>> =
            fetched.map_err(|why| format!("spec.module: {}: {why}", spec.module))?.map(Arc::from);
        let digest =
            bytes.as_ref().map_or_else(|| known.unwrap_or_default().into(), |it| tenon_policy::digest(it).to_string());
        if let Some(refused) = refused.filter(|it| it.digest == digest) {
            return Err(refused.refusal.to_string());
        }
        let Some(bytes) = bytes.filter(|_| live.as_ref() != Some(&digest)) else { return Ok(()) };
        match self.build(spec, bytes.clone()).await {
            Ok(version) => {
                self.refused = None;
                self.switch(Live { wanted: wanted.clone(), version, unsaved: Some(bytes) });
                Ok(())
            }
            Err(refusal) => {
                let why = refusal.to_string();
                self.refused = Some(Refused { spec: written.clone(), digest, refusal, at: Instant::now() });
                Err(why)
            }
        }
    }

    async fn build(&self, spec: &PolicySpec, bytes: Arc<[u8]>) -> Result<Arc<Version>, Refusal> {
        let (shared, spec, has_fallback) = (self.shared.clone(), spec.clone(), self.live.is_some());
        let turn = self.turn.clone().lock_owned().await;
        let build = move || {
            let _turn = turn;
            let compiler = shared.compilers[usize::from(bytes.len() > SMALL_MODULE_BYTES)].blocking_lock();
            let module: Result<Arc<Module>, _> = shared.sandbox.load(&bytes);
            drop(compiler);
            let module = module.map_err(|why| Refusal::module(format!("{}: {why}", spec.module)))?;
            let version = Version::new(spec.id.clone(), module, spec.config.clone())?;
            // A first version goes live untried: a failing one then does what its failurePolicy says.
            let is_its = |pool: &NodePoolName| spec.pools.is_empty() || spec.pools.contains(pool);
            let offered =
                shared.decisions.borrow().pool_offerings().iter().find(|offered| is_its(&offered.pool.name)).cloned();
            if let Some(offered) = offered.filter(|_| has_fallback) {
                version.trial(&offered, Timestamp::now())?;
            }
            Ok(Arc::new(version))
        };
        tokio::task::spawn_blocking(build).await.map_err(|error| Refusal::module(error.to_string()))?
    }

    fn switch(&mut self, live: Live) {
        let Wanted { spec, .. } = &live.wanted;
        drop(self.shared.announce.send((live.wanted.uid().into(), (spec.clone(), Ok(live.version.clone())))));
        self.live = Some(live);
    }

    async fn save(&mut self) {
        let Some(Live { wanted, version, unsaved: unsaved @ Some(_) }) = &mut self.live else { return };
        let module = unsaved.clone().filter(|_| !matches!(wanted.spec.module, ModuleSource::Builtin(_)));
        match self.shared.store.save(wanted.uid(), &wanted.object["spec"], &version.module.digest, module).await {
            Ok(()) => *unsaved = None,
            Err(error) => {
                let (kind, id) = address(&wanted.spec.id);
                self.shared.events.warn(kind, &id, "NotSaved", &format!("The live version is not stored yet: {error}"));
            }
        }
    }

    async fn report(&mut self, wanted: &Wanted, problem: Option<String>) {
        let (kind, id) = address(&wanted.spec.id);
        let why = problem.as_deref().unwrap_or_default();
        if problem.is_some() {
            self.shared.events.warn(kind, &id, "NotLoaded", why);
        }
        if let Some(Live { wanted, version, .. }) = &self.live {
            let (module, generation) = (&wanted.spec.module, &wanted.object["metadata"]["generation"]);
            let message = format!("{module} is live as {} (generation {generation}).", version.module.digest);
            let was_live = self.status["live"]["digest"] == *version.module.digest
                && self.status["live"]["config"] == *version.config;
            if !was_live {
                self.shared.events.inform(kind, &id, "Loaded", &message);
            }
        }
        let reason = |holds| if holds { "Loaded" } else { "NotLoaded" };
        let conditions = [("Ready", self.live.is_some()), ("Current", problem.is_none())].map(|(name, holds)| {
            let mut condition = condition(&self.status, name, holds, reason(holds), if holds { "" } else { why });
            condition.observed_generation = wanted.object["metadata"]["generation"].as_i64();
            condition
        });
        let live = self.live.as_ref().map(|Live { wanted, version, .. }| LiveVersion {
            module: wanted.spec.module.to_string(),
            digest: version.module.digest.to_string(),
            config: version.config.to_string(),
            name: version.module.description.name.to_string(),
            version: version.module.description.version.to_string(),
            hooks: version.module.hooks.iter().map(|hook| hook.name().into()).collect(),
        });
        let status = json!(PolicyStatus { live, conditions: conditions.into() });
        if status != self.status {
            match set_status(&self.shared.client, kind, &id, status.clone()).await {
                Ok(()) => self.status = status,
                Err(error) => {
                    tracing::warn!(policy = %wanted.spec.id, why = kind::in_words(&error), "no status written")
                }
            }
        }
    }
}
