//! The pods that a decision may place.

use std::collections::BTreeMap;

use ahash::AHashSet;
use tenon_model::{Circumstances, PlanInput, Pod, PodId};

/// The pending pods, then the candidates' pods, and last the stand-ins for the nodes that fixed-size pools lack.
#[derive(Default)]
pub(crate) struct Placeable<'a> {
    pub pods: Vec<&'a Pod>,
    /// By position, for the few that have any.
    circumstances: BTreeMap<usize, Circumstances>,
}

impl<'a> Placeable<'a> {
    pub fn pending(input: &PlanInput<'a>, pods: &[&'a Pod]) -> Self {
        let of_pod = |(position, pod): (usize, &&Pod)| Some((position, *input.circumstances.get(&pod.id)?));
        Self { pods: pods.to_vec(), circumstances: pods.iter().enumerate().filter_map(of_pod).collect() }
    }

    pub fn push(&mut self, pod: &'a Pod, circumstances: Option<Circumstances>) {
        self.circumstances.extend(circumstances.map(|it| (self.pods.len(), it)));
        self.pods.push(pod);
    }

    /// A pod whose node is overdue may go anywhere.
    pub fn keep_on_demand(&mut self, pods: &AHashSet<&PodId>) {
        let all = self.pods.iter().enumerate().take_while(|_| !pods.is_empty());
        for (position, _) in all.filter(|(_, pod)| pods.contains(&pod.id)) {
            let it = self.circumstances.entry(position).or_default();
            it.needs_on_demand = !it.is_overdue;
        }
    }

    pub fn circumstances(&self, position: usize) -> Option<&Circumstances> {
        self.circumstances.get(&position)
    }
}
