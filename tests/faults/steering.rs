//! Deletion costs, the taint of surplus nodes, and the history that they follow.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_control::{Command, Scope, Step};
use tenon_model::{Change, Mark, NodeName, PodId, PodRecord, PoolHistories, keys};
use tenon_scenario::{Action, Scenario, When};
use tenon_sim::{Fate, Link, World};
use tenon_tests::manifests::*;

use super::clusters::{START, read, setup_of};
use super::teams::NativeRules;

fn minute(minutes: i64) -> Timestamp {
    START + SignedDuration::from_mins(minutes)
}

fn at(minutes: i64, action: Action) -> (When, Action) {
    (When::After(SignedDuration::from_mins(minutes)), action)
}

/// Its budget lets no node go, so all that happens to its pods is their controllers' doing.
fn frozen_pool() -> Manifest {
    pool("default", "m5.xlarge")
        .require(ZONE, "In", A)
        .with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '0'}]}")
}

/// Beside `web`, one on each node.
fn everywhere(name: &str) -> Manifest {
    pods(name, 10, "10m").apart(HOST, name)
}

/// Ten nodes' worth.
fn web() -> Manifest {
    pods("web", 70, "500m")
}

/// The cluster at one moment.
#[derive(Clone, Default)]
struct View {
    pods: BTreeMap<PodId, PodRecord>,
    tainted: BTreeSet<NodeName>,
}

impl View {
    fn marked_apps(&self) -> BTreeSet<&str> {
        let marked = self.pods.values().filter(|it| it.mark != Mark::None);
        marked.filter_map(|it| it.pod.shape.labels.get("app")).collect()
    }

    fn homes(&self) -> BTreeSet<&NodeName> {
        self.pods.values().filter_map(|it| it.pod.node.as_ref()).collect()
    }
}

#[derive(Default)]
struct Observer {
    /// The writes of marks to these namespaces fail, until minute 60.
    refusing: &'static [&'static str],
    /// Done once to a marked pod of `web`, in place of the first command from minute 20 on.
    users_edit: Option<(&'static str, Option<&'static str>)>,
    /// The controller dies at its first command from then on.
    crash_at: Option<Timestamp>,
    edited: Option<PodId>,
    /// About two a minute.
    views: BTreeMap<Timestamp, View>,
    writes: Vec<(Timestamp, PodId)>,
    saved: Vec<(Timestamp, PoolHistories)>,
    reviews: Vec<Timestamp>,
    refusals_reported: usize,
}

impl Observer {
    fn play(mut self, manifests: &[Manifest], events: Vec<(When, Action)>) -> Self {
        let scenario =
            Scenario { start: START, duration: Some(SignedDuration::from_hours(2)), events, ..Scenario::default() };
        let policies = NativeRules { is_picky: false };
        tenon_sim::run(&setup_of(&[&[class()], manifests].concat(), scenario, vec![&policies]), &mut self);
        self
    }

    fn view(&self, minutes: i64) -> &View {
        self.views.range(minute(minutes)..).next().expect("the run lasts that long").1
    }

    fn writes_in(&self, from: i64, to: i64) -> usize {
        self.writes.iter().filter(|(at, _)| (minute(from)..minute(to)).contains(at)).count()
    }
}

impl Link for Observer {
    fn stepped(&mut self, step: &Step, now: Timestamp) {
        self.reviews.extend(step.decision.iter().filter(|it| it.scope == Scope::Review).map(|_| now));
        self.refusals_reported += step.events.iter().filter(|it| it.reason == "DeletionCostRefused").count();
    }

    fn fate(&mut self, world: &World, command: &mut Command) -> Fate {
        if let Some((key, value)) = self.users_edit.take_if(|_| world.now >= minute(20)) {
            let marked = world.pods.values().filter(|it| it.mark != Mark::None && it.pod.id.as_str().contains("web"));
            let PodRecord { pod, uid, .. } = marked.min_by_key(|it| &it.pod.id).expect("a pod has a mark").clone();
            self.edited = Some(pod.id.clone());
            let annotations = vec![(key.into(), value.map(Into::into))];
            *command = Command::EditPod { pod: pod.id, uid, labels: Vec::new(), annotations };
            return Fate::ReplyLost;
        }
        match command {
            Command::MarkPod { pod, .. } => {
                self.writes.push((world.now, pod.clone()));
                if world.now < minute(60) && self.refusing.contains(&pod.namespace()) {
                    return Fate::Throttled;
                }
            }
            Command::SaveHistory(pools) => self.saved.push((world.now, pools.clone())),
            _ => {}
        }
        Fate::Delivered
    }

    fn crash(&mut self, _: &Command, now: Timestamp) -> Option<SignedDuration> {
        self.crash_at.take_if(|at| *at <= now).map(|_| SignedDuration::from_secs(30))
    }

    fn watch(&mut self, world: &World) {
        if self.views.last_key_value().is_none_or(|(at, _)| world.now >= *at + SignedDuration::from_secs(30)) {
            let tainted = world.nodes.values().filter(|node| node.has_taint(keys::SURPLUS_TAINT));
            let pods = world.pods.iter().map(|(id, it)| (id.clone(), it.clone())).collect();
            self.views.insert(world.now, View { pods, tainted: tainted.map(|node| node.name.clone()).collect() });
        }
    }
}

fn scale(app: &str, replicas: u32) -> Action {
    Action::Scale(format!("default/{app}").into(), replicas)
}

/// It makes the controller send a command, and disturbs no pod.
fn add_a_pool() -> Action {
    apply_pool(&pool("other", "m5.large").taint("other", "NoSchedule"))
}

fn apply_pool(manifest: &Manifest) -> Action {
    let (name, pool) = read(&[class(), manifest.clone()]).cluster().resources.pools.pop_first().expect("it is a pool");
    Action::Apply("NodePool".into(), Box::new(Change::Pool(name, Some((*pool).clone()))))
}

#[test]
fn small_scale_downs_empty_whole_nodes_only_with_steering() {
    let steps = || (0..28).map(|step| at(10 + step, scale("web", 69 - step as u32))).collect();
    let steered = Observer::default().play(&[frozen_pool(), web()], steps());
    assert_eq!((steered.view(9).homes().len(), steered.view(45).pods.len()), (10, 42));
    assert!(steered.view(45).homes().len() <= 7, "{:?}", steered.view(45).homes());

    let plain = Observer::default().play(&[frozen_pool().with("spec.disruption", "steering: false"), web()], steps());
    assert_eq!((plain.view(45).homes().len(), plain.writes.len()), (10, 0));
    assert!(plain.views.values().all(|view| view.tainted.is_empty()));
}

#[test]
fn marks_are_written_once_and_neither_split_shapes_nor_start_reviews() {
    let run = Observer::default().play(&[frozen_pool(), pods("web", 700, "500m")], Vec::new());
    let view = run.view(119);
    let marked = view.pods.values().filter(|it| it.mark != Mark::None).count();
    assert!(marked > 100 && run.writes.len() == marked, "{} writes for {marked} marks", run.writes.len());
    assert_eq!(BTreeSet::from_iter(view.pods.values().map(|it| it.pod.shape.digest())).len(), 1);
    let (first, last) = (run.writes[0].0, run.writes[marked - 1].0);
    assert!(last.duration_since(first).as_secs() >= marked as i64 / 5 - 1);

    let unwritten = Observer { refusing: &["default"], ..Observer::default() };
    let unwritten = unwritten.play(&[frozen_pool(), pods("web", 700, "500m")], Vec::new());
    assert_eq!(run.reviews, unwritten.reviews);
}

#[test]
fn only_the_pods_of_replica_sets_that_nobody_holds_or_ranks_are_marked() {
    let held = [
        everywhere("pinned").annotations("tenon.dev/do-not-disrupt: 'true'"),
        everywhere("hours").annotations("tenon.dev/do-not-disrupt-during: 'Sun 03:00-04:00'"),
        everywhere("ranked").annotations(&format!("{}: '3'", keys::DELETION_COST)),
        everywhere("policy").namespace("never"),
        stateful_set("stateful", 10, "10m").apart(HOST, "stateful"),
    ];
    for app in held {
        let run = Observer::default().play(&[frozen_pool(), web(), everywhere("free"), app.clone()], Vec::new());
        let ever: BTreeSet<&str> = run.views.values().flat_map(View::marked_apps).collect();
        assert_eq!(ever, ["free", "web"].into(), "{app}");
    }
}

#[test]
fn marks_come_off_while_a_teams_hours_hold_its_pods() {
    let run = Observer::default().play(&[frozen_pool(), web().namespace("even")], Vec::new());
    assert_eq!([25, 40, 70, 100].map(|minutes| run.view(minutes).marked_apps().len()), [1, 0, 1, 0]);
}

#[test]
fn a_users_edit_of_one_pod_stands_and_a_cost_of_theirs_ends_the_marks_of_its_replica_set() {
    let edit = |key, value| {
        let observer = Observer { users_edit: Some((key, value)), ..Observer::default() };
        let run = observer.play(&[frozen_pool(), web(), everywhere("other")], vec![at(20, add_a_pool())]);
        (run.view(22).clone(), run.view(22).pods[run.edited.as_ref().unwrap()].clone())
    };
    let (view, pod) = edit(keys::DELETION_COST, Some("100"));
    assert_eq!(view.marked_apps(), ["other"].into());
    assert_eq!(pod.pod.shape.annotations.get(keys::DELETION_COST), Some("100"));

    let (view, pod) = edit(keys::DO_NOT_DISRUPT[0], Some("true"));
    assert!(pod.mark == Mark::None && view.marked_apps().contains("web"));
}

#[test]
fn refusals_slow_every_write_and_one_namespaces_do_not_stop_the_others() {
    let manifests = [frozen_pool(), web(), everywhere("strict").namespace("a-team")];
    let all = Observer { refusing: &["default", "a-team"], ..Observer::default() }.play(&manifests, Vec::new());
    assert!(all.writes_in(0, 60) < 30 && all.refusals_reported > 0, "{:?}", all.writes);
    assert_eq!(all.view(100).marked_apps(), ["strict", "web"].into());

    let one = Observer { refusing: &["a-team"], ..Observer::default() }.play(&manifests, Vec::new());
    let of_web = |view: &View| {
        view.pods.values().filter(|it| it.mark != Mark::None && it.pod.id.namespace() == "default").count()
    };
    assert!(of_web(one.view(5)) > 0 && of_web(one.view(5)) == of_web(one.view(100)));
}

#[test]
fn surplus_nodes_are_tainted_until_they_are_needed_or_steering_ends() {
    let off = apply_pool(&frozen_pool().with("spec.disruption", "steering: false"));
    let events = vec![at(10, scale("web", 49)), at(30, scale("web", 70)), at(50, scale("web", 49)), at(70, off)];
    let run = Observer::default().play(&[frozen_pool(), web()], events);
    assert_eq!([9, 29, 49, 69, 75].map(|minutes| run.view(minutes).tainted.len()), [0, 3, 0, 3, 0]);
    assert_eq!((run.view(49).homes().len(), run.view(75).marked_apps().len()), (10, 0));
}

#[test]
fn a_restart_keeps_the_marks_and_the_waits_and_the_history_is_seldom_stored() {
    let events = vec![at(10, scale("web", 45)), at(30, add_a_pool())];
    let run = Observer { crash_at: Some(minute(30)), ..Observer::default() }.play(&[frozen_pool(), web()], events);
    assert_eq!((run.crash_at, run.writes_in(20, 120)), (None, 0));
    assert!(run.view(29).tainted.len() == 3 && run.view(29).tainted == run.view(35).tainted);

    let before = &run.saved.iter().rfind(|(at, _)| *at < minute(30)).unwrap().1["default"].nodes;
    let (at, after) = run.saved.last().unwrap();
    assert!(*at > minute(30) && before.values().any(|it| it.surplus_since.is_some()));
    assert_eq!(&after["default"].nodes, before);
    assert!(run.saved.is_sorted_by(|a, b| b.0.duration_since(a.0).as_secs() >= 59));
}
