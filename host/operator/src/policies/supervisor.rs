//! The life of one policy: fetch, compile, try, switch, remember, and tell its team.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use jiff::Timestamp;
use kube::Client;
use serde_json::{Value, json};
use tenon_crd::Reader;
use tenon_model::{ModuleSource, NodePoolName, PolicyData, PolicySpec};
use tenon_policy::sources::{self, oci::Polled};
use tenon_policy::{Module, NotLoaded, PolicySet, Refusal, Trial, Version};
use tokio::sync::{mpsc, watch as latest};

use super::loader::{self, Loader};
use super::status::{live_version, status};
use super::store::Store;
use super::wanted::{Standing, Wanted, address};
use crate::channels::Controller;
use crate::decisions::LiveDecisions;
use crate::events::Events;
use crate::kind;
use crate::leader::Term;
use crate::write::set_status;

/// How often the status is brought up to date with the live version's logs and answers.
const BETWEEN_REPORTS: Duration = Duration::from_secs(5);
/// Of the pods that a new version governs, so many shapes are looked at for its trial.
const MOST_EXAMPLES: usize = 256;
/// A module that was refused may only have met a busy machine.
const RETRY_REFUSED_AFTER: Duration = Duration::from_secs(600);

pub(super) struct Shared {
    pub client: Client,
    pub term: Term,
    pub loader: Arc<Loader>,
    pub store: Store,
    pub controller: Controller,
    pub events: Events,
    pub decisions: LiveDecisions,
    /// With the policy's UID.
    pub announce: mpsc::UnboundedSender<(String, Standing)>,
}

pub(super) struct Supervisor {
    shared: Arc<Shared>,
    wanted: latest::Receiver<Wanted>,
    live: Option<Live>,
    refused: Option<Refused>,
    /// With the spec that it is about.
    polled: (Value, Polled),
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
    data: PolicyData,
    /// If it has compiled, so that other data can be tried without that.
    module: Option<Arc<Module>>,
    refusal: Refusal,
    at: Instant,
}

impl Supervisor {
    pub fn new(shared: Arc<Shared>, wanted: latest::Receiver<Wanted>) -> Self {
        let status = wanted.borrow().object["status"].clone();
        Self { shared, wanted, live: None, refused: None, polled: Default::default(), status }
    }

    pub async fn run(mut self) {
        loop {
            let wanted = self.wanted.borrow_and_update().clone();
            let sources = &self.shared.loader.sources;
            let (mut module_changes, mut data_changes) =
                (sources.changes(&wanted.spec), sources.data_changes(&wanted.spec));
            let mut problem = self.settle(&wanted).await.err();
            self.tell(&wanted, problem.as_deref()).await;
            loop {
                let mut term = self.shared.term.clone();
                let is_leading = term.is_current();
                tokio::select! {
                    edited = self.wanted.changed() => if edited.is_ok() { break } else { return },
                    _ = module_changes.next() => problem = self.settle(&wanted).await.err(),
                    _ = data_changes.next() => problem = self.settle(&wanted).await.err(),
                    () = term.current(), if !is_leading => self.status = self.wanted.borrow().object["status"].clone(),
                    () = tokio::time::sleep(BETWEEN_REPORTS), if is_leading => {
                        self.write_status(&wanted, problem.as_deref()).await;
                        continue;
                    }
                }
                self.tell(&wanted, problem.as_deref()).await;
            }
        }
    }

    /// Tells the controller if there is no version, and the policy's team how things stand.
    async fn tell(&mut self, wanted: &Wanted, problem: Option<&str>) {
        if let Some(why) = problem.filter(|_| self.live.is_none()) {
            let refused = self.refused.as_ref().filter(|it| it.spec == wanted.object["spec"]);
            let not_loaded = NotLoaded { why: why.into(), hooks: refused.and_then(|it| it.refusal.hooks.clone()) };
            drop(self.shared.announce.send((wanted.uid().into(), (wanted.spec.clone(), Err(not_loaded)))));
        }
        if self.shared.term.is_current() {
            self.save().await;
            self.raise_events(wanted, problem);
            self.write_status(wanted, problem).await;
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
            shared.loader.sources.check_allowed(&earlier.spec).map_err(anyhow::Error::msg)?;
            let bytes = match &earlier.spec.module {
                ModuleSource::Builtin(name) => sources::built_in(name).map_err(anyhow::Error::msg)?.to_vec(),
                _ => shared.store.module(&record).await?,
            };
            let load = async {
                let data = shared.loader.sources.data(&earlier.spec, &[]).await?;
                loader::version(&earlier.spec, shared.loader.module(&earlier.spec, bytes.into()).await?, data).await
            };
            let version = load.await.map_err(anyhow::Error::msg)?;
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
        let (spec, written, loader) = (&wanted.spec, &wanted.object["spec"], self.shared.loader.clone());
        let data = loader.sources.data(spec, &[]).await.map_err(|refusal| refusal.to_string())?;
        if self.polled.0 != written["module"] {
            self.polled = (written["module"].clone(), Polled::default());
        }
        let live =
            self.live.as_ref().filter(|live| live.wanted.object["spec"] == *written).map(|it| it.version.clone());
        // New data does not wait for the module's source, which may be slow or down.
        if let Some(live) = live.as_ref().filter(|live| live.data != data && self.refused.is_none()) {
            let unsaved = self.live.as_ref().and_then(|live| live.unsaved.clone());
            return self.try_version(wanted, live.module.clone(), unsaved, data).await;
        }
        let refused = self.refused.as_ref().filter(|it| it.spec == *written && it.at.elapsed() < RETRY_REFUSED_AFTER);
        let refused = refused.filter(|it| it.data == data || it.module.is_none());
        let known = refused.map(|it| &it.digest).or(live.as_ref().map(|it| &it.module.digest)).cloned();
        let fetched = loader.sources.fetch(spec, known.as_deref(), &mut self.polled.1).await;
        let bytes: Option<Arc<[u8]>> =
            fetched.map_err(|why| format!("spec.module: {}: {why}", spec.module))?.map(Arc::from);
        let digest = bytes.as_deref().map(tenon_policy::digest).or(known).unwrap_or_default();
        if let Some(refused) = refused.filter(|it| it.digest == digest) {
            return Err(refused.refusal.to_string());
        }
        match (live.filter(|it| it.module.digest == digest), bytes) {
            (Some(live), _) if live.data == data => {
                self.refused = None;
                Ok(())
            }
            (Some(live), bytes) => self.try_version(wanted, live.module.clone(), bytes, data).await,
            (None, None) => Ok(()),
            (None, Some(bytes)) => match loader.module(spec, bytes.clone()).await {
                Ok(module) => self.try_version(wanted, module, Some(bytes), data).await,
                Err(refusal) => Err(self.refuse(wanted, digest, None, data, refusal)),
            },
        }
    }

    /// `unsaved` is the module, unless the store has it.
    async fn try_version(
        &mut self,
        wanted: &Wanted,
        module: Arc<Module>,
        unsaved: Option<Arc<[u8]>>,
        data: PolicyData,
    ) -> Result<(), String> {
        let tried = async {
            self.trial(&wanted.spec, loader::version(&wanted.spec, module.clone(), data.clone()).await?).await
        };
        match tried.await {
            Ok(version) => {
                self.refused = None;
                self.switch(Live { wanted: wanted.clone(), version, unsaved });
                Ok(())
            }
            Err(refusal) => Err(self.refuse(wanted, module.digest.clone(), Some(module), data, refusal)),
        }
    }

    fn refuse(
        &mut self,
        wanted: &Wanted,
        digest: String,
        module: Option<Arc<Module>>,
        data: PolicyData,
        refusal: Refusal,
    ) -> String {
        let (spec, why) = (wanted.object["spec"].clone(), refusal.to_string());
        self.refused = Some(Refused { spec, digest, data, module, refusal, at: Instant::now() });
        why
    }

    /// A first version goes live untried: a failing one then does what its failurePolicy says.
    async fn trial(&self, spec: &PolicySpec, version: Arc<Version>) -> Result<Arc<Version>, Refusal> {
        let is_its = |pool: &NodePoolName| spec.pools.is_empty() || spec.pools.contains(pool);
        let offered = self.shared.decisions.borrow().pool_offerings().iter().find(|it| is_its(&it.pool.name)).cloned();
        let Some((live, offered)) = self.live.as_ref().map(|it| it.version.clone()).zip(offered) else {
            return Ok(version);
        };
        let spec = spec.clone();
        let pods = self.shared.controller.ask(move |control, _| control.examples_for(&spec, MOST_EXAMPLES)).await;
        let run = move || {
            let pods = Vec::from_iter(pods.iter().flatten());
            let trial = Trial { offered: &offered, pods: &pods, now: Timestamp::now() };
            trial.run(&version, &live).map(|()| version)
        };
        tokio::task::spawn_blocking(run).await.map_err(|error| Refusal::module(error.to_string()))?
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

    fn raise_events(&self, wanted: &Wanted, problem: Option<&str>) {
        let (kind, id) = address(&wanted.spec.id);
        if let Some(why) = problem {
            self.shared.events.warn(kind, &id, "NotLoaded", why);
        }
        let Some(Live { wanted, version, .. }) = &self.live else { return };
        let (now, before) = (json!(live_version(&wanted.spec, version)), &self.status["live"]);
        if ["digest", "config", "data"].iter().any(|part| now[part] != before[part]) {
            let (module, generation) = (&wanted.spec.module, &wanted.object["metadata"]["generation"]);
            let data = now["data"].as_str().map(|digest| format!(", with the data {digest}")).unwrap_or_default();
            let message = format!("{module} is live as {} (generation {generation}){data}.", version.module.digest);
            self.shared.events.inform(kind, &id, "Loaded", &message);
        }
    }

    async fn write_status(&mut self, wanted: &Wanted, problem: Option<&str>) {
        let live = self.live.as_ref().map(|live| (&live.wanted.spec, &*live.version));
        let (status, (kind, id)) = (status(wanted, live, problem, &self.status), address(&wanted.spec.id));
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
