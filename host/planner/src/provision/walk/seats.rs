//! Room that earlier plans set aside on nodes, for pods that are still pending.

use ahash::AHashMap;
use tenon_model::{Shape, ShapeHash};

use super::{Walker, judge_node};
use crate::world::World;

impl Walker {
    /// Gives pods the room that earlier plans set aside for their shape, and returns the others.
    /// Without this, first fit would not find a tight packing again, and would launch more nodes.
    pub fn take_reserved_seats(&mut self, world: &mut World<'_>, queue: &[u32]) -> Vec<u32> {
        // Seats are promises to pending pods, and were made under the policies of their day.
        let mut members = world.fleet.nodes.iter().filter_map(|it| it.node.membership.as_ref());
        if self.scope.moving || members.all(|membership| membership.seats.is_empty()) {
            return queue.to_vec();
        }
        let runs = queue.chunk_by(|a, b| world.kind_of[*a as usize] == world.kind_of[*b as usize]);
        let mut runs: Vec<(ShapeHash, &[u32])> =
            runs.map(|run| (world.subjects[run[0] as usize].shape.digest(), run)).collect();
        let mut seats = reserved_seats(
            world,
            runs.iter().map(|(digest, run)| (*digest, &*world.subjects[run[0] as usize].shape)).collect(),
        );
        let mut progress = true;
        while std::mem::take(&mut progress) {
            for (digest, run) in runs.iter_mut().filter(|(_, run)| !run.is_empty()) {
                let Some(seats) = seats.get_mut(digest) else { continue };
                let kind = world.kind_of[run[0] as usize];
                let fields = self.fields(world, kind);
                while let Some((&pod, rest)) = run.split_first() {
                    let links = &world.profile(kind).links;
                    let floors = world.topology.floors(links, &fields);
                    let usable = |&(row, _): &(usize, u32)| {
                        [world.profile(kind).nodes, self.scope.nodes]
                            .iter()
                            .all(|&mask| world.fleet.rows.mask(mask).contains(row))
                            && world.fleet.free.holds(row, &world.kinds[kind as usize].need)
                            && judge_node(world, links, &links.tallies, &floors, row).is_some()
                    };
                    let Some(index) = seats.iter().position(usable) else { break };
                    self.ledger.seat(world, pod, seats[index].0);
                    seats[index].1 -= 1;
                    if seats[index].1 == 0 {
                        seats.swap_remove(index);
                    }
                    (*run, progress) = (rest, true);
                }
            }
        }
        runs.into_iter().flat_map(|(_, run)| run).copied().collect()
    }
}

/// For the `wanted` shapes by digest, the rows with seats that no bound pod has taken yet, and how many.
fn reserved_seats(world: &World<'_>, wanted: AHashMap<ShapeHash, &Shape>) -> AHashMap<ShapeHash, Vec<(usize, u32)>> {
    let mut seats = AHashMap::<ShapeHash, Vec<(usize, u32)>>::new();
    let mut digests = AHashMap::new();
    for (row, node) in world.fleet.nodes.iter().enumerate() {
        for reserved in node.node.membership.iter().flat_map(|membership| &membership.seats) {
            let Some(wanted) = wanted.get(&reserved.shape) else { continue };
            let mut is_wanted = |index: u32| {
                let shape = world.fleet.shapes[index as usize];
                // A digest is slow to work out, and the owner tells most shapes apart.
                shape.owner == wanted.owner && *digests.entry(index).or_insert_with(|| shape.digest()) == reserved.shape
            };
            let taken = node.residents.iter().filter(|resident| is_wanted(resident.shape)).count() as u32;
            if reserved.count > taken {
                seats.entry(reserved.shape).or_default().push((row, reserved.count - taken));
            }
        }
    }
    seats
}
