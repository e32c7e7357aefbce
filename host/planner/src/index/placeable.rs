//! The pods that a decision may place.

use ahash::{AHashSet, RandomState};
use indexmap::IndexSet;
use tenon_model::{Circumstances, PlanInput, Pod, PodId, Shape};

use crate::grouping::distinct;

/// The pending pods, then the candidates' pods, and last the stand-ins for the nodes that fixed-size pools lack.
pub(crate) struct Placeable<'a> {
    pub pods: Vec<&'a Pod>,
    /// For each of them, a position in `circumstances`.
    circumstances_of: Vec<u32>,
    /// The distinct ones. Those of an ordinary pod are the first.
    circumstances: IndexSet<Circumstances, RandomState>,
}

impl Default for Placeable<'_> {
    fn default() -> Self {
        let circumstances = IndexSet::from_iter([Circumstances::default()]);
        Self { pods: Vec::new(), circumstances_of: Vec::new(), circumstances }
    }
}

impl<'a> Placeable<'a> {
    pub fn pending(input: &PlanInput<'a>, pods: &[&'a Pod]) -> Self {
        let mut placeable = Self::default();
        pods.iter().for_each(|pod| placeable.push(pod, input.circumstances.get(&pod.id).copied()));
        placeable
    }

    pub fn push(&mut self, pod: &'a Pod, circumstances: Option<Circumstances>) {
        self.circumstances_of.push(circumstances.map_or(0, |it| self.circumstances.insert_full(it).0 as u32));
        self.pods.push(pod);
    }

    /// A pod whose node is overdue may go anywhere.
    pub fn keep_on_demand(&mut self, pods: &AHashSet<&PodId>) {
        let all = self.pods.iter().zip(&mut self.circumstances_of).take_while(|_| !pods.is_empty());
        for (_, position) in all.filter(|(pod, _)| pods.contains(&pod.id)) {
            let before = self.circumstances[*position as usize];
            let kept = Circumstances { needs_on_demand: !before.is_overdue, ..before };
            *position = self.circumstances.insert_full(kept).0 as u32;
        }
    }

    /// The distinct pairs of a shape and circumstances, and for each pod the position of its own among them.
    pub fn kinds(&self) -> (Vec<(&'a Shape, &Circumstances)>, Vec<u32>) {
        let all = self.pods.iter().map(|pod| &*pod.shape).zip(self.circumstances_of.iter().copied());
        let (kinds, kind_of) = distinct(all, |&(shape, circumstances)| (std::ptr::from_ref(shape), circumstances));
        (kinds.into_iter().map(|(shape, it)| (shape, &self.circumstances[it as usize])).collect(), kind_of)
    }
}
