//! Plays a scenario against the controller, and records all that it asks for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use tenon_control::{Command, Event, Step};
use tenon_model::{Catalog, Change, Node, NodeClaim, NodeName, Pod, Text};
use tenon_sim::{Fate, Link, Summary, Traffic, World};
use tenon_tests::manifests::*;
use tenon_tests::simulation;

use crate::planner::fixture::policies;

/// Monday, 2026-01-05, at midnight UTC.
pub const START: Timestamp = Timestamp::constant(1_767_571_200, 0);

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let types = tenon_manifests::embedded_catalog().types.into_iter();
    Catalog { types: types.filter(|it| it.name.starts_with("m5.") || &*it.name == "g4dn.xlarge").collect() }
});

pub fn minute(minutes: i64) -> Timestamp {
    START + SignedDuration::from_mins(minutes)
}

/// A pool of m5.xlarge nodes in one zone that may all be disrupted at once.
pub fn xlarge_pool() -> Manifest {
    let offerings = open_pool("default").require(TYPE, "In", "m5.xlarge").require(ZONE, "In", A);
    offerings.require(CAPACITY, "In", "on-demand").with("spec.disruption", "budgets: [{nodes: '100%'}]")
}

/// No eviction of these pods is allowed in a story's first six hours.
pub fn busy_at_night(pods: Manifest) -> Manifest {
    pods.annotations("tenon.dev/do-not-disrupt-during: '00:00-06:00'")
}

/// A NodeDeadline for the nodes of a story's first ten minutes.
pub fn deadline(at: Timestamp) -> String {
    let spec = format!("spec: {{nodeSelector: {{}}, pace: 100%, deadline: '{at}', createdBefore: '{}'}}", minute(10));
    object("tenon.dev/v1", "NodeDeadline", "fix", &spec).to_string()
}

type Relay<'a> = Box<dyn FnMut(Change, Timestamp) -> Vec<Change> + 'a>;
type Trigger<'a> = Box<dyn FnMut(&Command) -> bool + 'a>;

#[must_use]
pub struct Story<'a> {
    manifests: Vec<Manifest>,
    scenario: Manifest,
    relay: Relay<'a>,
    crashes_after: Option<Trigger<'a>>,
    is_dying: bool,
    /// How long the API server takes for each command, one after the other, and when it is next free.
    write_time: SignedDuration,
    busy_until: Timestamp,
    record: Record,
}

#[derive(Default)]
pub struct Record {
    pub summary: Summary,
    pub commands: Vec<(Timestamp, Command)>,
    pub events: Vec<(Timestamp, Event)>,
    /// How many pods were bound where a plan had room for them.
    pub landed_as_planned: u64,
    /// Every version of every Node and NodeClaim, in order.
    pub node_versions: Vec<(Timestamp, Node)>,
    pub claim_versions: Vec<(Timestamp, NodeClaim)>,
    /// What is there at the end.
    pub nodes: BTreeMap<NodeName, Node>,
    pub pods: Vec<Pod>,
}

impl<'a> Story<'a> {
    /// It lasts for two hours.
    pub fn new(manifests: impl IntoIterator<Item = Manifest>) -> Self {
        let spec = format!("spec: {{start: '{START}', duration: 2h, spotLifetime: Never}}");
        Self {
            manifests: [class()].into_iter().chain(manifests).collect(),
            scenario: object("tenon.dev/v1", "Scenario", "story", &spec),
            relay: Box::new(|change, _| vec![change]),
            crashes_after: None,
            is_dying: false,
            write_time: SignedDuration::ZERO,
            busy_until: START,
            record: Record::default(),
        }
    }

    /// Merges into the Scenario's spec.
    pub fn with(self, spec: &str) -> Self {
        Self { scenario: self.scenario.with("spec", spec), ..self }
    }

    pub fn event(self, event: &str) -> Self {
        self.with(&format!("events: [{{{event}}}]"))
    }

    /// Changes what the controller's watches show.
    pub fn relay(self, relay: impl FnMut(Change, Timestamp) -> Vec<Change> + 'a) -> Self {
        Self { relay: Box::new(relay), ..self }
    }

    pub fn writes_per_second(self, rate: i32) -> Self {
        Self { write_time: SignedDuration::from_secs(1) / rate, ..self }
    }

    /// The controller dies once, just after the first such command has taken effect.
    pub fn crash_after(self, trigger: impl FnMut(&Command) -> bool + 'a) -> Self {
        Self { crashes_after: Some(Box::new(trigger)), ..self }
    }

    #[track_caller]
    pub fn play(mut self) -> Record {
        let mut input = simulation::read(&CATALOG, self.manifests.iter().chain([&self.scenario]));
        let policies = policies(&input, true);
        let setup = simulation::setup(&mut input, &*policies);
        let (summary, _) = tenon_sim::run(&setup, &mut self);
        assert!(self.crashes_after.is_none() && !self.is_dying, "the crash never came");
        Record { summary, ..self.record }
    }
}

impl Link for Story<'_> {
    fn delay(&mut self, what: Traffic<'_>, now: Timestamp) -> SignedDuration {
        let Traffic::Command(_) = what else { return SignedDuration::ZERO };
        self.busy_until = self.busy_until.max(now) + self.write_time;
        self.busy_until.duration_since(now)
    }

    fn relay(&mut self, change: Change, now: Timestamp) -> Vec<Change> {
        match &change {
            Change::Node(_, Some(node)) => self.record.node_versions.push((now, node.clone())),
            Change::NodeClaim(_, Some(claim)) => self.record.claim_versions.push((now, (**claim).clone())),
            _ => {}
        }
        (self.relay)(change, now)
    }

    fn stepped(&mut self, step: &Step, now: Timestamp) {
        self.record.landed_as_planned += step.nominations.as_planned;
        self.record.events.extend(step.events.iter().map(|event| (now, event.clone())));
    }

    fn fate(&mut self, world: &World, command: &mut Command) -> Fate {
        self.is_dying |= self.crashes_after.take_if(|trigger| trigger(command)).is_some();
        self.record.commands.push((world.now, command.clone()));
        Fate::Delivered
    }

    fn crash(&mut self, _: &Command, _: Timestamp) -> Option<SignedDuration> {
        std::mem::take(&mut self.is_dying).then_some(SignedDuration::from_secs(15))
    }

    fn watch(&mut self, world: &World) {
        self.record.nodes.clone_from(&world.nodes);
        self.record.pods = world.pods.values().map(|it| it.pod.clone()).collect();
    }
}

impl Record {
    /// When the commands with this verb were given.
    pub fn times(&self, verb: &str) -> Vec<Timestamp> {
        self.commands.iter().filter(|(_, command)| command.key().verb() == verb).map(|(at, _)| *at).collect()
    }

    pub fn messages(&self, reason: &str) -> Vec<&str> {
        self.events.iter().filter(|(_, event)| event.reason == reason).map(|(_, event)| &*event.message).collect()
    }

    #[track_caller]
    pub fn assert_said(&self, reason: &str, parts: &[&str]) {
        let messages = self.messages(reason);
        let says_all = |message: &&str| parts.iter().all(|part| message.contains(part));
        assert!(messages.iter().any(says_all), "no {reason} Event has {parts:?}: {messages:#?}");
    }

    /// The name of the first node that joined.
    pub fn first_node(&self) -> &NodeName {
        &self.node_versions[0].1.name
    }

    /// When the first node first looked so.
    pub fn first_node_when(&self, looks_so: impl Fn(&Node) -> bool) -> Option<Timestamp> {
        self.node_versions.iter().find(|(_, it)| it.name == *self.first_node() && looks_so(it)).map(|(at, _)| *at)
    }

    /// The apps that have pods on the first node at the end.
    pub fn left_on_first_node(&self) -> Vec<Text> {
        let pods = self.pods.iter().filter(|pod| pod.node.as_ref() == Some(self.first_node()));
        let mut apps: Vec<Text> = pods.filter_map(|pod| pod.shape.labels.text("app").cloned()).collect();
        apps.sort();
        apps
    }
}

/// Whether kube-scheduler keeps ordinary pods off it.
pub fn is_closed(node: &Node) -> bool {
    node.taints.iter().any(|taint| taint.repels(&[]))
}
