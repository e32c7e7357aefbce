//! Keeps the controller's policies in step with the TeamPolicy and PlatformPolicy resources.
//!
//! Each policy has a task of its own, so a slow registry or compiler holds up only its pods.

mod fetch;
mod loader;
mod status;
mod store;
mod supervisor;
mod wanted;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use futures::stream::{self, StreamExt};
use serde_json::Value;
use tenon_crd::Reader;
use tenon_model::Text;
use tenon_policy::sources::{FolderWatch, Keys};
use tenon_policy::{Hours, NotLoaded, PolicySet, Report, Runner, RunnerOptions, Sandbox, limits};
use tokio::sync::{mpsc, watch as latest};

use self::fetch::{RegistryLogin, Sources};
pub(crate) use self::loader::Loader;
use self::store::Store;
use self::supervisor::{Shared, Supervisor};
use self::wanted::{Standing, Wanted, address};
use crate::channels::{Controller, Signal};
use crate::decisions::LiveDecisions;
use crate::events::Events;
use crate::home::Home;
use crate::kind::Kind;
use crate::metrics::METRICS;
use crate::watch::{self, Watched};

/// How long one step of the controller waits for policies, in all, before it goes ahead for the other teams.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

pub struct PolicyOptions {
    pub sandbox: Sandbox,
    /// Where `file:` modules are.
    pub folder: Option<PathBuf>,
    /// The registries that `oci://` modules may come from.
    pub registries: Vec<String>,
    /// The repositories that the cloud's login is lent for, by the starts of their names.
    pub role_registries: Vec<String>,
    /// With any, one of them must have signed each `oci://` module.
    pub keys: Keys,
    pub registry_login: Option<RegistryLogin>,
    /// How often to look for a moved tag, and to retry a module that could not be had.
    pub poll: Duration,
    pub record_dir: Option<PathBuf>,
    pub critical_namespaces: Vec<Text>,
    pub threads: usize,
}

struct Slot {
    wanted: latest::Sender<Wanted>,
    standing: Standing,
    task: tokio::task::AbortHandle,
}

/// Returns what loads policies, and the work of keeping them in step.
pub(crate) fn start(
    Home { client, namespace, term }: Home,
    options: PolicyOptions,
    events: Events,
    decisions: LiveDecisions,
    controller: Controller,
    publish: latest::Sender<Option<Arc<PolicySet>>>,
) -> anyhow::Result<(Arc<Loader>, impl Future<Output = anyhow::Result<()>>)> {
    let runner = runner(&options, events.clone(), controller.0.clone());
    let (file_changed, files) = latest::channel(());
    let watch_folder = |folder: &PathBuf| FolderWatch::new(folder, move || file_changed.send_replace(()));
    let watch = options.folder.as_ref().map(watch_folder).transpose().map_err(|why| anyhow!("--policy-dir: {why}"))?;
    let (announce, standings) = mpsc::unbounded_channel();
    let PolicyOptions { sandbox, folder, registries, role_registries, keys, registry_login: login, poll, .. } = options;
    let store = Store::new(client.clone(), namespace.clone(), term.clone());
    let sources =
        Sources { client: client.clone(), namespace, folder, registries, role_registries, keys, login, poll, files };
    let loader = Arc::new(Loader::new(sources, sandbox));
    let shared =
        Arc::new(Shared { client, term, loader: loader.clone(), store, events, decisions, controller, announce });
    let work = async move {
        let _watch = watch;
        follow(shared, runner, standings, publish).await
    };
    Ok((loader, work))
}

async fn follow(
    shared: Arc<Shared>,
    runner: Arc<Runner>,
    mut standings: mpsc::UnboundedReceiver<(String, Standing)>,
    publish: latest::Sender<Option<Arc<PolicySet>>>,
) -> anyhow::Result<()> {
    let client = shared.client.clone();
    let mut loading_hours = tokio::task::spawn_blocking({
        let (shared, runner) = (shared.clone(), runner.clone());
        move || {
            let events = shared.events.clone();
            Hours::load(&shared.loader.sandbox, &runner, move |pod, why| {
                events.warn(Kind::POD, &pod.id.to_text(), "UnreadableHours", why)
            })
        }
    });

    let mut roster = Roster { shared, reader: Reader::default(), slots: BTreeMap::new() };
    let mut watches = stream::select_all(Kind::POLICIES.map(|kind| watch::vital(&client, kind)));
    let (mut unsynced, mut hours) = (Kind::POLICIES.len(), None);
    loop {
        let is_changed = tokio::select! {
            Some((kind, watched)) = watches.next() => match watched {
                Watched::Applied(id, object) => roster.apply(kind, id, object),
                Watched::Deleted(id) => roster.remove(&id),
                Watched::Synced => {
                    unsynced -= 1;
                    true
                }
            },
            Some((uid, standing)) = standings.recv() => roster.stand(&uid, standing),
            loaded = &mut loading_hours, if hours.is_none() => {
                hours = Some(loaded?.map_err(|why| anyhow!("cannot load the reader of pods' hours: {why}"))?);
                true
            }
        };
        if is_changed && unsynced == 0 {
            roster
                .shared
                .store
                .keep_only(roster.slots.values().map(|slot| slot.wanted.borrow().uid().into()).collect());
            let loaded = roster.slots.values().filter(|slot| slot.standing.1.is_ok()).count();
            METRICS.policies_loaded.set(loaded as i64);
            METRICS.policies_not_loaded.set((roster.slots.len() - loaded) as i64);
            let set = PolicySet::new(roster.slots.values().map(|slot| slot.standing.clone()), runner.clone());
            let set = hours.iter().cloned().fold(set, PolicySet::with_hours);
            publish.send_replace(Some(Arc::new(set)));
        }
    }
}

fn runner(options: &PolicyOptions, events: Events, signal: mpsc::UnboundedSender<Signal>) -> Arc<Runner> {
    let runtime = tokio::runtime::Handle::current();
    let on_report = move |report| match report {
        Report::Failed { policy, message, retry_in } => {
            let ((kind, id), signal) = (address(&policy), signal.clone());
            METRICS.calls.policy_failed(&policy);
            events.warn(kind, &id, "PolicyFailed", &message);
            runtime.spawn(async move {
                tokio::time::sleep(retry_in).await;
                drop(signal.send(Signal::Answered));
            });
        }
        Report::Logged { policy, lines } => {
            for line in lines.iter().filter(|line| line.level != "debug") {
                tracing::info!(%policy, level = line.level, text = &*line.message, "a policy logged");
            }
        }
        Report::Called { policy, took } => METRICS.calls.policy_called(&policy, took),
        Report::AnsweredLate => drop(signal.send(Signal::Answered)),
    };
    Runner::new(RunnerOptions {
        patience: Some(PATIENCE),
        threads: options.threads,
        critical_namespaces: options.critical_namespaces.clone(),
        record_dir: options.record_dir.clone(),
        on_report: Box::new(on_report),
    })
}

/// The policies that exist. Its methods say whether the controller's set has changed.
struct Roster {
    shared: Arc<Shared>,
    reader: Reader,
    slots: BTreeMap<Text, Slot>,
}

impl Roster {
    fn apply(&mut self, kind: Kind, id: Text, object: Value) -> bool {
        let wanted = match Wanted::read(&mut self.reader, object) {
            Ok(wanted) => wanted,
            Err(why) => {
                self.shared.events.warn(kind, &id, "Unreadable", &why);
                return false;
            }
        };
        if let Some(slot) = self.slots.get(&id).filter(|slot| slot.wanted.borrow().uid() == wanted.uid()) {
            slot.wanted.send_if_modified(|known| {
                let is_edited = known.object["spec"] != wanted.object["spec"];
                *known = Wanted { is_surplus: known.is_surplus, ..wanted };
                is_edited
            });
            return false;
        }
        self.remove(&id);
        let standing = (wanted.spec.clone(), Err(NotLoaded::because("it is still loading")));
        let (wanted, watched) = latest::channel(wanted);
        let supervisor = Supervisor::new(self.shared.clone(), watched);
        let task = crate::health::spawn_finite("loads a policy", supervisor.run()).abort_handle();
        self.slots.insert(id, Slot { wanted, standing, task });
        self.mark_surplus();
        true
    }

    fn remove(&mut self, id: &Text) -> bool {
        let Some(slot) = self.slots.remove(id) else { return false };
        slot.task.abort();
        self.mark_surplus();
        true
    }

    /// Policies beyond a namespace's limit are neither fetched nor compiled.
    fn mark_surplus(&self) {
        let mut counts: BTreeMap<&Text, usize> = BTreeMap::new();
        for slot in self.slots.values() {
            let Some(namespace) = &slot.standing.0.id.namespace else { continue };
            let count = counts.entry(namespace).or_default();
            *count += 1;
            let is_surplus = *count > limits::POLICIES_PER_NAMESPACE;
            slot.wanted.send_if_modified(|wanted| std::mem::replace(&mut wanted.is_surplus, is_surplus) != is_surplus);
        }
    }

    fn stand(&mut self, uid: &str, standing: Standing) -> bool {
        let slot = self.slots.get_mut(&address(&standing.0.id).1).filter(|slot| slot.wanted.borrow().uid() == uid);
        // A policy that cannot load says so again at every try.
        let is_news = |slot: &&mut Slot| match (&slot.standing, &standing) {
            ((old_spec, Err(old)), (spec, Err(new))) => (old_spec, old) != (spec, new),
            _ => true,
        };
        slot.filter(is_news).map(|slot| slot.standing = standing).is_some()
    }
}
