//! Small clusters with an eventful start. Every pod is feasible, since one pool has no limit.

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use tenon_manifests::{Input, Source};
use tenon_model::{Catalog, Policies, Text};
use tenon_sim::{Action, Scenario, Setup, When};
use tenon_tests::manifests::*;

use super::teams::TEAMS;

pub const START: Timestamp = Timestamp::constant(1_767_571_200, 0);
/// Events and faults end then.
pub const CALM: Timestamp = Timestamp::constant(1_767_571_200 + 3 * 3600, 0);
pub const MAX_HOLD: SignedDuration = SignedDuration::from_hours(3);
const TYPES: [&str; 5] = ["m5.large", "m5.xlarge", "m5.2xlarge", "c5.xlarge", "r5.large"];

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let types = tenon_manifests::embedded_catalog().types.into_iter();
    Catalog { types: types.filter(|it| TYPES.contains(&&*it.name)).collect() }
});

fn pick<T: Copy, const N: usize>(random: &mut Rng, items: [T; N]) -> T {
    items[random.usize(..N)]
}

fn random_pool(random: &mut Rng, name: &str) -> Manifest {
    let (nodes, wait) = (pick(random, ["1", "1", "2", "3"]), pick(random, ["0s", "2m", "Never"]));
    let rules = format!("{{consolidateAfter: {wait}, budgets: [{{nodes: '{nodes}'}}], maxHold: 3h, maxStaged: '2'}}");
    let capacity = pick(random, ["on-demand", "on-demand", "spot, on-demand"]);
    open_pool(name)
        .require(CAPACITY, "In", capacity)
        .require(ZONE, "In", &[A, B, C].join(","))
        .with("spec.disruption", &rules)
}

pub fn setup(seed: u64, policies: &dyn Policies) -> Setup<'_> {
    let random = &mut Rng::with_seed(seed);
    let mut manifests = vec![class(), random_pool(random, "default")];
    if random.bool() {
        manifests.push(random_pool(random, "first").weight(10).limits(pick(random, ["cpu: 8", "cpu: 16", "nodes: 2"])));
    }
    manifests.extend(random.bool().then(|| daemon("agent", "100m")));
    let mut apps: Vec<Text> = Vec::new();
    for name in (0..random.usize(2..=6)).map(|index| format!("app{index}")) {
        let team = pick(random, TEAMS);
        let (replicas, cpu) = (random.u32(1..=6), pick(random, ["250m", "700m", "1500m", "3"]));
        let app = match random.u8(..7) {
            0 => pods(&name, replicas, cpu).spread(ZONE, &name, ""),
            1 => pods(&name, replicas, cpu).apart(HOST, &name),
            2 => stateful_set(&name, replicas, cpu),
            3 => pods(&name, 1, cpu).annotations("tenon.dev/surge: 'true'"),
            _ => pods(&name, replicas, cpu),
        };
        manifests.push(app.namespace(team));
        manifests.extend((random.u8(..3) == 0).then(|| pod_budget(&name, "maxUnavailable: 1").namespace(team)));
        apps.push(format!("{team}/{name}").into());
    }

    let event = |_| {
        let (app, lasts) = (apps[random.usize(..apps.len())].clone(), SignedDuration::from_mins(random.i64(1..30)));
        let action = match random.u8(..12) {
            0 | 1 => Action::Upgrade("default".into()),
            2 => Action::Rollout(app),
            3 => Action::LoseZone(pick(random, [A, B, C]).into(), lasts),
            4 | 5 => Action::SellOut((0..3).map(|_| pick(random, TYPES).into()).collect(), lasts),
            _ => Action::Scale(app, random.u32(..10)),
        };
        (When::After(SignedDuration::from_secs(random.i64(0..150 * 60))), action)
    };
    let scenario = Scenario {
        start: START,
        duration: Some(SignedDuration::from_hours(14)),
        spot_lifetime: Some(SignedDuration::from_hours(4)),
        events: (0..12).map(event).collect(),
        ..Scenario::default()
    };
    let mut setup = Setup { seed, ..setup_of(&manifests, scenario, policies) };
    setup.options.nominates = !seed.is_multiple_of(4);
    setup
}

pub fn setup_of<'a>(manifests: &[Manifest], scenario: Scenario, policies: &'a dyn Policies) -> Setup<'a> {
    let mut input = Input::new(CATALOG.clone());
    manifests.iter().for_each(|it| input.read(Source::from_text("cluster", it.to_string())).unwrap());
    let cluster = input.cluster();
    let workloads = input.workloads(&cluster).unwrap();
    Setup {
        catalog: Arc::new(cluster.catalog),
        resources: cluster.resources,
        nodes: cluster.nodes,
        claims: cluster.node_claims,
        pods: cluster.pods,
        workloads,
        scenario,
        policies: vec![policies],
        options: tenon_control::Options::new(tenon_planner::Options::default()),
        seed: 1,
        records_windows: false,
    }
}
