//! From manifests to a simulation.

use std::sync::Arc;

use tenon_manifests::{Input, Source};
use tenon_model::{Catalog, Policies};
use tenon_sim::Setup;

use crate::manifests::Manifest;

#[track_caller]
pub fn read<'m>(catalog: &Catalog, manifests: impl IntoIterator<Item = &'m Manifest>) -> Input {
    let mut input = Input::new(catalog.clone());
    for manifest in manifests {
        input.read(Source::from_text("cluster", manifest.to_string())).unwrap_or_else(|error| panic!("{error}"));
    }
    input
}

/// With the input's Scenario, if it has one.
#[track_caller]
pub fn setup<'a>(input: &mut Input, policies: &'a dyn Policies) -> Setup<'a> {
    let cluster = input.cluster();
    let mut workloads = input.workloads(&cluster).unwrap_or_else(|error| panic!("{error}"));
    let (scenario, _) = input.scenario(&cluster, &mut workloads).unwrap_or_else(|error| panic!("{error}"));
    Setup {
        catalog: Arc::new(cluster.catalog),
        resources: cluster.resources,
        nodes: cluster.nodes,
        claims: cluster.node_claims,
        pods: cluster.pods,
        history: cluster.history,
        workloads,
        scenario,
        policies: vec![policies],
        options: tenon_control::Options::new(tenon_planner::Options::default()),
        seed: 1,
        records_windows: false,
        finds_ideal: false,
    }
}
