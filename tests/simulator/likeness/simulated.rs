//! The simulator as a stage. Its own kubelets are made too slow to matter.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use tenon_control::{Command, NodeEdit, Outcome};
use tenon_machine::Report;
use tenon_model::{PodId, PodRecord, PodUid, Volume};
use tenon_sim::{Faultless, World};
use tenon_tests::manifests::{Manifest, scenario};

use super::stage::{Answer, Phase, Seen, Stage, View, in_order, is_compared};
use crate::simulator::support::{applying, world};

#[derive(Default)]
pub struct Simulated {
    world: Option<World>,
    running: BTreeSet<PodUid>,
    answers: Vec<Answer>,
}

impl Simulated {
    pub fn into_answers(self) -> Vec<Answer> {
        self.answers
    }

    fn world(&mut self) -> &mut World {
        self.world.as_mut().expect("the case has begun")
    }

    fn record(&mut self, pod: &str) -> PodRecord {
        self.world().pods[&PodId::new("default", pod)].clone()
    }

    fn execute(&mut self, command: Command) -> Outcome {
        let outcome = self.world().execute(command, &mut Faultless);
        self.pass(SignedDuration::ZERO);
        outcome
    }

    fn report(&mut self, pod: &str, report: impl FnOnce(PodId, PodUid) -> Report) {
        let PodRecord { pod, uid, .. } = self.record(pod);
        self.world().store_report(&pod.node.expect("it is bound"), report(pod.id, uid));
        self.pass(SignedDuration::ZERO);
    }

    fn view(&self, PodRecord { pod, uid, nominated, unschedulable, .. }: &PodRecord) -> Seen {
        let labels = pod.shape.labels.iter().filter(|(key, _)| is_compared(key));
        let claim = |volume: &Volume| if let Volume::Claim(name) = volume { Some(name.to_string()) } else { None };
        let view = View {
            name: matches!(pod.shape.owner_kind(), None | Some("StatefulSet")).then(|| pod.id.name().into()),
            labels: labels.map(|(key, value)| (key.to_string(), value.to_string())).collect(),
            claims: pod.shape.constraints.volumes.iter().filter_map(claim).collect(),
            node: pod.node.as_ref().map(ToString::to_string),
            nominated: nominated.as_ref().map(ToString::to_string),
            is_unschedulable: *unschedulable,
            phase: match () {
                () if pod.terminating => Phase::Terminating,
                () if pod.ready => Phase::Ready,
                () if self.running.contains(uid) => Phase::Running,
                () => Phase::Pending,
            },
        };
        (pod.id.name().into(), view)
    }
}

impl Stage for Simulated {
    fn begin(&mut self, manifests: &[Manifest]) {
        self.world = Some(world(&[manifests, &[scenario("times: {podStart: 100h}")]].concat()));
    }

    fn apply(&mut self, manifest: Manifest) {
        applying(&manifest).iter().for_each(|action| _ = self.world().act(action));
        self.pass(SignedDuration::ZERO);
    }

    fn pods(&mut self) -> Vec<Seen> {
        let (pods, answer) =
            in_order(self.world.iter().flat_map(|it| it.pods.values()).map(|it| self.view(it)).collect());
        self.answers.push(answer);
        pods
    }

    fn run(&mut self, pod: &str, is_ready: bool) {
        let uid = self.record(pod).uid;
        self.running.insert(uid);
        self.report(pod, |pod, uid| Report::PodRunning { pod, uid, is_ready });
    }

    fn stop(&mut self, pod: &str) {
        self.report(pod, |pod, uid| Report::PodStopped { pod, uid });
    }

    fn label(&mut self, pod: &str, key: &str, value: Option<&str>) {
        let PodRecord { pod, uid, .. } = self.record(pod);
        let labels = vec![(key.into(), value.map(Into::into))];
        self.execute(Command::EditPod { pod: pod.id, uid, labels, annotations: Vec::new() });
    }

    fn annotate(&mut self, pod: &str, key: &str, value: &str) {
        let PodRecord { pod, uid, .. } = self.record(pod);
        let annotations = vec![(key.into(), Some(value.into()))];
        self.execute(Command::EditPod { pod: pod.id, uid, labels: Vec::new(), annotations });
    }

    fn nominate(&mut self, pod: &str, node: &str) {
        let PodRecord { pod, version, .. } = self.record(pod);
        self.execute(Command::Nominate { pod: pod.id, version, node: node.into() });
    }

    fn untaint(&mut self, node: &str, key: &'static str) {
        self.execute(Command::EditNode(node.into(), NodeEdit { remove_taints: vec![key], ..NodeEdit::default() }));
    }

    fn evict(&mut self, pod: &str) -> bool {
        let PodRecord { pod, uid, .. } = self.record(pod);
        let is_evicted = self.execute(Command::Evict { pod: pod.id, uid }) == Outcome::Done;
        self.answers.push(Answer::Evicted(is_evicted));
        is_evicted
    }

    fn pass(&mut self, time: SignedDuration) {
        self.world().advance(time);
    }
}
