//! The controller as a pure state machine: changes and outcomes go in, commands come out.
//!
//! It has no clock and does no I/O. Every step is level-triggered: it compares what is with what
//! should be, so a lost command or a restart only costs time.

mod batch;
mod cluster;
mod command;
mod decide;
mod drain;
mod fargate;
mod futility;
mod handover;
mod instances;
mod landing;
mod launch;
mod moves;
mod observe;
mod outbox;
mod phase;
mod record;
mod report;
mod seats;
mod startup;
mod surge;
mod termination;
mod tokens;
mod turns;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Catalog, Eviction, History, LaunchToken, NodeClaimName, NodeName, NodePoolName, Pod, PodId, Policies, ProviderId,
    Reason, Setting, Shortages, Supply, after,
};
pub use tenon_planner::Accounts;
use tenon_planner::Markets;

pub use crate::batch::Scope;
use crate::batch::Timetable;
use crate::cluster::Cluster;
pub use crate::command::*;
pub use crate::decide::{Decision, Skipped};
use crate::fargate::Routes;
use crate::futility::Futility;
use crate::outbox::Outbox;
use crate::phase::Phase;
use crate::record::Record;
use crate::report::Reports;
use crate::turns::Turns;

/// How often a node that is starting or leaving is looked at, if nothing happens to it.
const TICK: SignedDuration = SignedDuration::from_millis(500);
/// One that only waits for an instance to boot is looked at once in this many ticks.
const TICKS_PER_ROUND: u32 = 10;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub planning: tenon_planner::Options,
    /// Whether pending pods are pointed at their planned nodes.
    pub nominates: bool,
    /// Whether a review also works out what pools and teams cost.
    pub keeps_accounts: bool,
    /// Whether a class launches only once its status says what the cloud has for it.
    pub awaits_findings: bool,
    /// How long a pod may wait for its Fargate node. `None` where no webhook routes pods there.
    pub fargate_timeout: Option<SignedDuration>,
}

impl Options {
    /// For a simulated cloud.
    pub fn new(planning: tenon_planner::Options) -> Self {
        Self { planning, nominates: true, keeps_accounts: false, awaits_findings: false, fargate_timeout: None }
    }
}

pub struct Control {
    catalog: Arc<Catalog>,
    options: Options,
    /// For names and tokens.
    random: fastrand::Rng,
    setting: Setting,
    history: History,
    /// Only pools and classes.
    karpenter: Setting,
    karpenters_supplies: Vec<Arc<Supply>>,
    karpenters_markets: Markets,
    cluster: Cluster,
    records: BTreeMap<NodeClaimName, Record>,
    /// Claims by their instance's provider ID.
    instances: AHashMap<ProviderId, NodeClaimName>,
    /// Claims by their token.
    tokens: BTreeMap<LaunchToken, BTreeSet<NodeClaimName>>,
    routes: Routes,
    landings: Landings,
    /// The pools that cannot be read, with why.
    unreadable: BTreeMap<NodePoolName, String>,
    /// What the pools could launch at the last decision, shortages aside.
    supplies: Vec<Arc<Supply>>,
    /// The same before calibration. `None` once a pool or a class has changed.
    estimates: Option<Vec<Arc<Supply>>>,
    shortages: Shortages,
    markets: Markets,
    /// For each pod that is to leave its node: the claim or the node that the last plan has for it.
    destinations: BTreeMap<PodId, Option<Destination>>,
    /// The evictions under way, by pod: the claim, the pod as it was, and why it goes.
    removals: BTreeMap<PodId, (NodeClaimName, Pod, Reason)>,
    /// The claims to look at in the next step, and those to look at on every tick.
    touched: BTreeSet<NodeClaimName>,
    active: BTreeSet<NodeClaimName>,
    tick_at: Timestamp,
    ticks: u32,
    timetable: Timetable,
    turns: Turns,
    futility: Futility,
    reports: Reports,
    outbox: Outbox,
}

#[derive(Clone, Debug)]
enum Destination {
    Claim(NodeClaimName),
    /// A node outside every pool, or Fargate.
    Spare,
}

#[derive(Debug)]
pub struct Step {
    pub commands: Vec<Command>,
    pub notices: Vec<Notice>,
    pub decision: Option<Decision>,
    pub landings: Landings,
    /// When to step again if nothing happens.
    pub wake_at: Timestamp,
}

/// How many pods that had found no node were bound since the last step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Landings {
    /// To a node on which the plan had a seat for them.
    pub as_planned: u64,
    pub elsewhere: u64,
}

impl Control {
    /// `seed` must differ between runs. `evictions` is what [`Command::SaveEvictions`] last stored.
    pub fn new(catalog: Arc<Catalog>, options: Options, seed: u64, evictions: Vec<Eviction>) -> Self {
        Self {
            catalog,
            options,
            random: fastrand::Rng::with_seed(seed),
            setting: Setting::default(),
            history: History { recent_evictions: evictions, ..History::default() },
            karpenter: Setting::default(),
            karpenters_supplies: Vec::new(),
            karpenters_markets: Markets::default(),
            cluster: Cluster::default(),
            records: BTreeMap::new(),
            instances: AHashMap::new(),
            tokens: BTreeMap::new(),
            routes: Routes::default(),
            landings: Landings::default(),
            unreadable: BTreeMap::new(),
            supplies: Vec::new(),
            estimates: None,
            shortages: Shortages::default(),
            markets: Markets::default(),
            destinations: BTreeMap::new(),
            removals: BTreeMap::new(),
            touched: BTreeSet::new(),
            active: BTreeSet::new(),
            tick_at: Timestamp::MIN,
            ticks: 0,
            timetable: Timetable::new(),
            turns: Turns::default(),
            futility: Futility::default(),
            reports: Reports::default(),
            outbox: Outbox::default(),
        }
    }

    /// The policies may now answer differently.
    pub fn reconsider(&mut self, now: Timestamp) {
        self.timetable.note_edit(now);
    }

    /// There are other policies now.
    pub fn change_policies(&mut self, now: Timestamp) {
        self.futility = Futility::default();
        self.reconsider(now);
    }

    pub fn change_catalog(&mut self, catalog: Arc<Catalog>, now: Timestamp) {
        (self.catalog, self.estimates) = (catalog, None);
        self.karpenters_supplies = self.karpenter.supplies(&self.catalog);
        self.reconsider(now);
    }

    /// What the pools could launch at the last decision.
    pub fn supplies(&self) -> &[Arc<Supply>] {
        &self.supplies
    }

    /// Call it only once every existing object has been observed.
    pub fn step(&mut self, policies: &dyn Policies, now: Timestamp) -> Step {
        let decision =
            self.timetable.take_due(self.cluster.pods.len(), now).map(|scope| self.decide(scope, policies, now));
        let is_tick = self.tick_at <= now;
        if is_tick {
            self.tick_at = after(now, TICK);
            self.ticks = (self.ticks + 1) % TICKS_PER_ROUND;
            let due = self.active.iter().filter(|name| self.ticks == 0 || !self.awaits_boot(name));
            self.touched.extend(due.cloned().collect::<Vec<_>>());
        }
        self.advance_touched(policies, now);
        if self.take_turns(now) {
            self.advance_touched(policies, now);
        }
        if is_tick || decision.is_some() {
            self.nominate(now);
            self.open_nodes(now);
            self.reattach_stayers(now);
            self.tend_routes(now);
            self.send_reports(now);
        }
        let is_busy = !self.active.is_empty()
            || !self.touched.is_empty()
            || !self.cluster.detached.is_empty()
            || self.routes.are_busy()
            || self.reports.are_pending();
        Step {
            commands: std::mem::take(&mut self.outbox.commands),
            notices: std::mem::take(&mut self.outbox.notices),
            decision,
            landings: std::mem::take(&mut self.landings),
            wake_at: self.timetable.next().min(if is_busy { self.tick_at } else { Timestamp::MAX }),
        }
    }

    /// Whether the claim's next step needs a Node to appear: its own, or its replacement's.
    fn awaits_boot(&self, name: &NodeClaimName) -> bool {
        let is_booting = |record: &Record| {
            let is_launched = record.sync.saved.as_ref().is_some_and(|saved| saved.instance.is_some());
            is_launched
                && !record.is_ending()
                && record.claim.progress.registered_at.is_none()
                && record.node(&self.cluster).is_none()
        };
        let Some(record) = self.records.get(name).filter(|it| !it.is_ending() && !it.sync.is_in_doubt) else {
            return false;
        };
        match record.departure() {
            Some(departure) => departure.replacements.iter().filter_map(|it| self.records.get(it)).any(is_booting),
            None => is_booting(record),
        }
    }

    fn advance_touched(&mut self, policies: &dyn Policies, now: Timestamp) {
        let due = std::mem::take(&mut self.touched);
        self.active.extend(due.iter().cloned());
        for name in due {
            if !self.advance(&name, policies, now) {
                self.active.remove(&name);
            }
        }
    }

    /// Takes one claim a step further, and says whether it needs more.
    fn advance(&mut self, name: &NodeClaimName, policies: &dyn Policies, now: Timestamp) -> bool {
        let Some(record) = self.records.get(name) else { return false };
        match record.phase() {
            Phase::Creating => {
                self.outbox.send(Command::CreateClaim(Box::new(record.claim.clone())), now);
                return true;
            }
            Phase::Launching | Phase::Registering | Phase::Initializing => self.start(name, now),
            Phase::Ready | Phase::Disrupting(_) => self.tend(name, policies, now),
            Phase::Terminating(_) => self.terminate(name, policies, now),
        }
        let Some(record) = self.records.get_mut(name) else { return false };
        let progress = &record.claim.progress;
        let is_unsaved = !record.termination.is_force_deleted
            && record.sync.saved.as_ref().is_some_and(|it| record.sync.is_in_doubt || it != progress);
        if is_unsaved {
            let (is_moving, created_at) = (progress.is_moving(), record.claim.created_at);
            let save = Command::SaveProgress { claim: name.clone(), progress: Box::new(progress.clone()), created_at };
            if self.outbox.send(save, now) {
                record.sync.is_in_doubt = true;
                record.sync.may_be_stored_as_moving |= is_moving;
            }
        }
        let is_ending = record.is_ending();
        let is_busy = is_unsaved
            || record.is_leaving()
            || !record.is_initialized()
            || !record.intents.is_empty()
            || record.is_queued;
        (!is_ending && self.dress(name, now)) || is_busy
    }

    /// For a name that [`Self::advance`] has just found.
    fn record(&mut self, name: &NodeClaimName) -> &mut Record {
        self.records.get_mut(name).expect("records are only removed as the last act of a step")
    }

    fn claim_of_node(&self, node: &NodeName) -> Option<&NodeClaimName> {
        self.instances.get(self.cluster.nodes.get(node)?.provider_id.as_ref()?)
    }
}
