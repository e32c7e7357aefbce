//! Room that earlier plans set aside on nodes, for pods that are still pending.

use ahash::AHashMap;
use tenon_model::{Shape, ShapeHash};

use super::{Scheduler, judge_node};
use crate::index::PlanIndex;

impl Scheduler {
    /// Gives pods the room that earlier plans set aside for their shape, and returns the others.
    /// Without this, first fit would not find a tight packing again, and would launch more nodes.
    pub fn take_reservations(&mut self, index: &mut PlanIndex<'_>, queue: &[u32]) -> Vec<u32> {
        // Reservations are promises to pending pods, and were made under the policies of their day.
        let mut members = index.existing.nodes.iter().filter_map(|it| it.node.managed.as_ref());
        if self.scope.moving || members.all(|managed| managed.reservations.is_empty()) {
            return queue.to_vec();
        }
        let runs = queue.chunk_by(|a, b| index.group_of[*a as usize] == index.group_of[*b as usize]);
        let mut runs: Vec<(ShapeHash, &[u32])> =
            runs.map(|run| (index.pods[run[0] as usize].shape.digest(), run)).collect();
        let mut reservations = unused_reservations(
            index,
            runs.iter().map(|(digest, run)| (*digest, &*index.pods[run[0] as usize].shape)).collect(),
        );
        let mut has_placed = true;
        while std::mem::take(&mut has_placed) {
            for (digest, run) in runs.iter_mut().filter(|(_, run)| !run.is_empty()) {
                let Some(reservations) = reservations.get_mut(digest) else { continue };
                let group = index.group_of[run[0] as usize];
                let fields = self.fields(index, group);
                while let Some((&pod, rest)) = run.split_first() {
                    let terms = &index.constraint_set(group).terms;
                    let floors = index.topology.floors(terms, &fields);
                    let usable = |&(row, _): &(usize, u32)| {
                        [index.constraint_set(group).nodes, self.scope.nodes]
                            .iter()
                            .all(|&mask| index.existing.rows.mask(mask).contains(row))
                            && index.existing.free.holds(row, &index.groups[group as usize].need)
                            && index.volumes_on(group, row).is_some()
                            && judge_node(index, terms, &terms.conflicts, &floors, row).is_some()
                    };
                    let Some(position) = reservations.iter().position(usable) else { break };
                    self.undo_log.place(index, pod, reservations[position].0);
                    reservations[position].1 -= 1;
                    if reservations[position].1 == 0 {
                        reservations.swap_remove(position);
                    }
                    (*run, has_placed) = (rest, true);
                }
            }
        }
        runs.into_iter().flat_map(|(_, run)| run).copied().collect()
    }
}

/// For the `wanted` shapes by digest, the rows with reserved room that no bound pod has taken yet, and for how many
/// pods.
fn unused_reservations(
    index: &PlanIndex<'_>,
    wanted: AHashMap<ShapeHash, &Shape>,
) -> AHashMap<ShapeHash, Vec<(usize, u32)>> {
    let mut reservations = AHashMap::<ShapeHash, Vec<(usize, u32)>>::new();
    let mut digests = AHashMap::new();
    for (row, node) in index.existing.nodes.iter().enumerate() {
        for reserved in node.node.managed.iter().flat_map(|managed| &managed.reservations) {
            let Some(wanted) = wanted.get(&reserved.shape) else { continue };
            let mut is_wanted = |position: u32| {
                let shape = index.existing.shapes[position as usize];
                // A digest is slow to work out, and the owner tells most shapes apart.
                shape.owner == wanted.owner
                    && *digests.entry(position).or_insert_with(|| shape.digest()) == reserved.shape
            };
            let taken = node.bound_pods.iter().filter(|bound_pod| is_wanted(bound_pod.shape)).count() as u32;
            if reserved.count > taken {
                reservations.entry(reserved.shape).or_default().push((row, reserved.count - taken));
            }
        }
    }
    reservations
}
