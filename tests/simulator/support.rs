use std::sync::LazyLock;

use jiff::SignedDuration;
use tenon_model::{Catalog, NoPolicies, Pod};
use tenon_sim::{Action, Setup, World};
use tenon_tests::manifests::*;
use tenon_tests::simulation;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog {
    types: tenon_manifests::embedded_catalog().types.into_iter().filter(|it| &*it.name == "m5.xlarge").collect(),
});

#[track_caller]
pub fn setup(manifests: &[Manifest]) -> Setup<'static> {
    simulation::setup(&mut simulation::read(&CATALOG, manifests), &NoPolicies)
}

/// The world of these manifests, once all that happens at its first moment has.
#[track_caller]
pub fn world(manifests: &[Manifest]) -> World {
    let mut world = World::new(&setup(manifests));
    world.advance(SignedDuration::ZERO);
    world
}

/// What a scenario's event that applies the manifest does.
#[track_caller]
pub fn applying(manifest: &Manifest) -> Option<Action> {
    let events = setup(&[scenario(&format!("events: [{{after: 0s, apply: {manifest}}}]"))]).scenario.events;
    events.into_iter().next().map(|(_, action)| action)
}

pub fn wait(world: &mut World, seconds: i64) {
    world.advance(SignedDuration::from_secs(seconds));
}

/// The pods with the label `app: NAME`, by name.
pub fn pods_of<'a>(world: &'a World, app: &str) -> Vec<&'a Pod> {
    let mut pods: Vec<&Pod> = world.pods.values().map(|it| &it.pod).collect();
    pods.retain(|pod| pod.shape.labels.get("app") == Some(app));
    pods.sort_by_key(|pod| &pod.id);
    pods
}

/// A node of no pool, with this much room.
pub fn sized_node(name: &str, zone: &str, room: &str) -> Manifest {
    node(name, zone).with("status.capacity", room).with("status.allocatable", room)
}
