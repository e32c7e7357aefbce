//! The loop that feeds the controller and hands on its commands.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use tenon_cloud::Launcher;
use tenon_control::{Control, Decision, Scope};
use tenon_crd::Reader;
use tenon_model::Text;
use tenon_policy::PolicySet;
use tokio::sync::{mpsc, watch as latest};

use crate::channels::{Catalogs, LivePolicies, Signal};
use crate::decisions::Decisions;
use crate::events::Events;
use crate::execute::Executor;
use crate::health::HEALTH;
use crate::kind::Kind;
use crate::metrics::METRICS;
use crate::policies::PATIENCE;
use crate::watch::Watched;

/// The wall clock can jump, and a suspended machine's timers do not follow it.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
/// A flood of changes must not put off every step.
const CHANGES_PER_STEP: usize = 2000;

pub(crate) struct Feeds {
    pub watched: mpsc::Receiver<(Kind, Watched)>,
    pub signals: mpsc::UnboundedReceiver<Signal>,
    pub catalogs: Catalogs,
    pub policies: LivePolicies,
}

pub(crate) struct Engine<L> {
    control: Control,
    reader: Reader,
    karpenter: BTreeMap<(&'static str, Text), (Kind, Value)>,
    policies: Option<Arc<PolicySet>>,
    unsynced: usize,
    executor: Executor<L>,
    events: Events,
    decisions: latest::Sender<Decisions>,
}

impl<L: Launcher> Engine<L> {
    pub fn new(
        control: Control,
        optional_kinds: usize,
        executor: Executor<L>,
        events: Events,
        decisions: latest::Sender<Decisions>,
    ) -> Self {
        let unsynced = Kind::ADMISSION.len() + Kind::CLUSTER.len() + optional_kinds;
        Self {
            control,
            karpenter: BTreeMap::new(),
            reader: Reader::default(),
            policies: None,
            unsynced,
            executor,
            events,
            decisions,
        }
    }

    pub async fn run(mut self, Feeds { mut watched, mut signals, mut catalogs, mut policies }: Feeds) {
        policies.mark_changed();
        let mut sleep = LONGEST_SLEEP;
        loop {
            HEALTH.note_pulse();
            tokio::select! {
                Some((kind, item)) = watched.recv() => self.observe(kind, item),
                Some(signal) = signals.recv() => self.heed(signal),
                Ok(()) = policies.changed() => {
                    self.policies = policies.borrow_and_update().clone();
                    self.control.change_policies(Timestamp::now());
                }
                Ok(()) = catalogs.changed() => {
                    let catalog = catalogs.borrow_and_update().clone().unwrap_or_default();
                    self.control.change_catalog(catalog, Timestamp::now());
                }
                () = tokio::time::sleep(sleep) => {}
            }
            for (kind, item) in std::iter::from_fn(|| watched.try_recv().ok()).take(CHANGES_PER_STEP) {
                self.observe(kind, item);
            }
            while let Ok(signal) = signals.try_recv() {
                self.heed(signal);
            }
            let wait = self.step().duration_since(Timestamp::now());
            sleep = Duration::try_from(wait).unwrap_or_default().min(LONGEST_SLEEP);
        }
    }

    fn observe(&mut self, kind: Kind, watched: Watched) {
        let change = match watched {
            Watched::Synced => {
                self.unsynced -= 1;
                if self.unsynced == 0 {
                    tracing::info!("watching the cluster");
                }
                None
            }
            Watched::Deleted(id) if Kind::KARPENTER.contains(&kind) => return self.observe_karpenter(kind, id, None),
            Watched::Applied(id, it) if Kind::KARPENTER.contains(&kind) => {
                return self.observe_karpenter(kind, id, Some(it));
            }
            Watched::Deleted(id) => self.reader.read_deletion(kind.name, id),
            Watched::Applied(id, value) => {
                let reading = self.reader.read_watched(value);
                if let Some(fault) = &reading.fault {
                    self.events.warn(kind, &id, "Unreadable", &fault.to_string());
                }
                match reading.object {
                    Some(object) => self.reader.change(object),
                    // Its last readable version may be what its owner is trying to stop.
                    None if kind == Kind::NODE_POOL => {
                        let why = reading.fault.map(|fault| fault.to_string()).unwrap_or_default();
                        return self.control.observe_unreadable_pool(id.into(), why, Timestamp::now());
                    }
                    None if kind.name.ends_with("NodeClass") || matches!(kind.name, "NodeOverlay" | "Commitment") => {
                        self.reader.read_deletion(kind.name, id)
                    }
                    None => None,
                }
            }
        };
        if let Some(change) = change {
            self.control.observe(change, Timestamp::now());
        }
    }

    fn observe_karpenter(&mut self, kind: Kind, id: Text, object: Option<Value>) {
        // Karpenter rewrites a pool's status with every node.
        let essence = |mut it: Value| {
            (it["status"], it["metadata"]["resourceVersion"]) =
                (json!({ "conditions": it["status"]["conditions"] }), Value::Null);
            (kind, it)
        };
        if !tenon_model::put(&mut self.karpenter, (kind.name, id), object.map(essence)) {
            return;
        }
        let (kinds, objects): (Vec<Kind>, Vec<Value>) = self.karpenter.values().cloned().unzip();
        let (pools, faults) = tenon_migrate::karpenters_pools(&objects);
        for (index, fault) in faults {
            let name = objects[index]["metadata"]["name"].as_str().unwrap_or_default().into();
            self.events.warn(
                kinds[index],
                &name,
                "Unreadable",
                &format!("Tenon leaves every pod to this pool: {fault}"),
            );
        }
        self.control.observe_karpenter(pools, Timestamp::now());
    }

    fn heed(&mut self, signal: Signal) {
        let now = Timestamp::now();
        match signal {
            Signal::Ended(key, outcome) => self.control.acknowledge(&key, outcome, now),
            Signal::Visit(visit) if self.unsynced == 0 => visit(&mut self.control, now),
            Signal::Visit(_) => {}
            Signal::Answered => self.control.note_answers(now),
        }
    }

    /// Returns when to step again.
    fn step(&mut self) -> Timestamp {
        let Some(policies) = self.policies.as_deref().filter(|_| self.unsynced == 0) else { return Timestamp::MAX };
        let started = Instant::now();
        let step = self.control.step(&policies.within(PATIENCE), Timestamp::now());
        METRICS.last_step.set(Timestamp::now().as_second());
        METRICS.count_nominations(step.nominations);
        step.milestones.into_iter().for_each(|it| METRICS.fleet.count(it));
        if let Some(decision) = step.decision {
            let (scope, took) = (decision.scope, started.elapsed());
            self.decisions.send_modify(|decisions| decisions.push(decision));
            report(&self.decisions.borrow(), took);
            if scope == Scope::Review {
                self.reader.sweep();
            }
        }
        step.commands.into_iter().for_each(|command| self.executor.start(command));
        step.events.into_iter().for_each(|event| self.events.raise(event));
        step.wake_at
    }
}

/// Shows the last decision in the metrics and the log.
fn report(decisions: &Decisions, took: Duration) {
    let Some(decision) = &decisions.last else { return };
    METRICS.decided(decision, took);
    if let Some(review) = decisions.last_review.as_ref().filter(|review| Arc::ptr_eq(review, decision)) {
        METRICS.reviewed(review);
    }
    let Decision { plan, scope, pending, .. } = &**decision;
    let (launches, disruptions, held) = (plan.launches.len(), plan.disruptions.len(), plan.held.len());
    let (scope, unschedulable, ms) = (scope.as_str(), decision.unschedulable().count(), took.as_millis());
    if launches + disruptions > 0 {
        tracing::info!(%scope, pending, launches, unschedulable, disruptions, held, ms, "decided");
    } else {
        tracing::debug!(%scope, pending, unschedulable, held, ms, "decided");
    }
}
