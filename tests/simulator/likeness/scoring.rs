//! Random clusters, in which kube-scheduler binds pods one by one. Ties are broken by chance on both sides, so each of
//! its choices must be one that the simulator makes under some seed.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use jiff::SignedDuration;
use serde_json::json;
use tenon_model::PodId;
use tenon_sim::World;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::generator::seeds;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use super::real::create;
use crate::simulator::support::{setup, sized_node};

const PODS: usize = 16;
const APPS: usize = 4;

/// Its pods select its nodes, so several can share a control plane.
struct Scene {
    name: String,
    random: Rng,
    /// What the simulator starts from: the nodes, and the pods that are bound so far.
    state: Vec<Manifest>,
    apps: Vec<Manifest>,
}

fn pick<T: Copy, const N: usize>(random: &mut Rng, items: [T; N]) -> T {
    items[random.usize(..N)]
}

impl Scene {
    fn new(seed: u64) -> Self {
        let mut scene =
            Self { name: format!("s{seed}"), random: Rng::with_seed(seed), state: Vec::new(), apps: Vec::new() };
        scene.state = (0..5).map(|index| scene.node(index)).collect();
        scene.apps = (0..APPS).map(|index| scene.app(index)).collect();
        scene
    }

    fn node(&mut self, index: usize) -> Manifest {
        let random = &mut self.random;
        let room = format!("{{cpu: {}, memory: {}Gi}}", pick(random, [4, 6, 8, 16]), pick(random, [8, 16, 32]));
        let node = sized_node(&format!("{}-{index}", self.name), pick(random, [A, B, C]), &room);
        let node = node.labels(&format!("scene: {}", self.name));
        (0..pick(random, [0, 0, 0, 1, 2]))
            .fold(node, |node, taint| node.taint(&format!("soft{taint}"), "PreferNoSchedule"))
    }

    fn app(&mut self, index: usize) -> Manifest {
        let (random, name) = (&mut self.random, format!("app{index}"));
        let mut app =
            pod(&name, pick(random, ["100m", "300m", "700m", "1"])).namespace(&self.name).select("scene", &self.name);
        if random.u8(..5) > 0 {
            app = app.requests(&format!("memory: {}Mi", pick(random, [128, 1024, 2048])));
        }
        if random.u8(..4) > 0 {
            let owner =
                format!("[{{apiVersion: apps/v1, kind: ReplicaSet, name: {name}, uid: {name}, controller: true}}]");
            app = app.with("metadata.ownerReferences", &owner);
        }
        let other = format!("app{}", random.usize(..APPS));
        let soft = format!("whenUnsatisfiable: ScheduleAnyway, maxSkew: {}", random.u8(1..3));
        (0..2).fold(app, |app, round| match random.u8(..10) {
            0 => app.prefer_node(random.u32(1..=100), ZONE, pick(random, [A, B, C])),
            1 => app.prefer_pods("podAntiAffinity", pick(random, [HOST, ZONE]), &name),
            2 => app.prefer_pods(pick(random, ["podAffinity", "podAntiAffinity"]), pick(random, [HOST, ZONE]), &other),
            3 => app.spread([ZONE, HOST][round], &name, &soft),
            4 if round == 0 => app.spread(ZONE, &name, "maxSkew: 2"),
            5 => app.spec("tolerations: [{key: soft0, operator: Exists}]"),
            _ => app,
        })
    }

    /// The scheduler spreads a pod by default only if it can find its owner.
    fn objects(&self) -> Vec<Manifest> {
        let replica_set = |index| pods(&format!("app{index}"), 0, "1").with("kind", "ReplicaSet").namespace(&self.name);
        [namespace(&self.name)].into_iter().chain(self.state.clone()).chain((0..APPS).map(replica_set)).collect()
    }

    fn next_pod(&mut self, name: &str) -> Manifest {
        self.apps[self.random.usize(..APPS)].clone().with("metadata.name", name)
    }

    fn simulated_choices(&self, pod: &Manifest, name: &str) -> BTreeSet<Option<String>> {
        let mut setup = setup(&[&self.state[..], std::slice::from_ref(pod)].concat());
        let choice = |seed| {
            setup.seed = seed;
            let mut world = World::new(&setup);
            world.advance(SignedDuration::ZERO);
            world.pods[&PodId::new(&self.name, name)].pod.node.as_ref().map(ToString::to_string)
        };
        (0..50).map(choice).collect()
    }
}

#[test]
fn pods_land_where_kube_scheduler_would_put_them() {
    let plane = ControlPlane::without_controllers();
    let mut scenes: Vec<Scene> = seeds(0..12).map(Scene::new).collect();
    create(&plane, &scenes.iter().flat_map(Scene::objects).collect::<Vec<_>>());
    let _scheduler = plane.scheduler(&json!({}));
    let mut untied = 0;
    for name in (0..PODS).map(|index| format!("pod{index}")) {
        let pods: Vec<Manifest> = scenes.iter_mut().map(|scene| scene.next_pod(&name)).collect();
        create(&plane, &pods);
        let homes = wait_for("kube-scheduler", || {
            let mut tried = plane.list("pods");
            tried.retain(|it| it["metadata"]["name"] == name && it["status"]["conditions"].is_array());
            let home = |it: &serde_json::Value| it["spec"]["nodeName"].as_str().map(String::from);
            let homes: BTreeMap<_, _> =
                tried.iter().map(|it| (it["metadata"]["namespace"].to_string(), home(it))).collect();
            holds(homes.len() == scenes.len(), &homes).map(|()| homes)
        });
        for (scene, pod) in scenes.iter_mut().zip(pods) {
            let (real, simulated) = (&homes[&format!("{:?}", scene.name)], scene.simulated_choices(&pod, &name));
            assert!(
                simulated.contains(real),
                "{name} of {} went to {real:?}, and not to {simulated:?}: {pod}",
                scene.name
            );
            untied += usize::from(simulated.len() == 1);
            match real {
                Some(node) => scene.state.push(pod.on(node).ready()),
                None => plane.delete(&format!("/api/v1/namespaces/{}/pods/{name}", scene.name)),
            }
        }
    }
    println!("{untied} of {} choices had no tie", scenes.len() * PODS);
    assert!(2 * untied > scenes.len() * PODS);
}
