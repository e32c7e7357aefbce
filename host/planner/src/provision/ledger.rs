//! The changes that a search has made to the world, in order, so that they can be taken back.

use tenon_pack::Tallies;

use crate::world::{Domains, World};

#[derive(Default)]
pub(crate) struct Ledger {
    steps: Vec<Step>,
}

struct Step {
    pod: u32,
    domains: Domains,
    /// The existing node that took the pod, and its tallies before, if the pod changed them.
    seat: Option<(u32, Option<Box<Tallies>>)>,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Puts a pod on an existing node.
    pub fn seat(&mut self, world: &mut World<'_>, pod: u32, row: usize) {
        let kind = &world.kinds[world.kind_of[pod as usize] as usize];
        let links = &world.profiles[kind.profile as usize].links;
        let domains = world.topology.domains_of_node(links, row);
        world.topology.count(links, &domains, false, 1);
        world.fleet.free.add(row, &kind.need, -1);
        let tallies = &mut world.fleet.nodes[row].tallies;
        let before = (!links.tallies.is_empty()).then(|| Box::new(tallies.clone()));
        tallies.add(&links.tallies, 1);
        self.steps.push(Step { pod, domains, seat: Some((row as u32, before)) });
    }

    /// Promises a pod a new node in these domains.
    pub fn pin(&mut self, world: &mut World<'_>, pod: u32, domains: &Domains) {
        let profile = world.kinds[world.kind_of[pod as usize] as usize].profile;
        world.topology.count(&world.profiles[profile as usize].links, domains, false, 1);
        self.steps.push(Step { pod, domains: domains.clone(), seat: None });
    }

    /// Takes back all but the first `len` steps.
    pub fn rewind(&mut self, world: &mut World<'_>, len: usize) {
        for Step { pod, domains, seat } in self.steps.drain(len..).rev() {
            let kind = &world.kinds[world.kind_of[pod as usize] as usize];
            world.topology.count(&world.profiles[kind.profile as usize].links, &domains, false, -1);
            if let Some((row, before)) = seat {
                world.fleet.free.add(row as usize, &kind.need, 1);
                if let Some(before) = before {
                    world.fleet.nodes[row as usize].tallies = *before;
                }
            }
        }
    }

    pub fn pods(&self) -> impl Iterator<Item = u32> + '_ {
        self.steps.iter().map(|step| step.pod)
    }

    /// Each pod that went to an existing node, with the node's row.
    pub fn seated(&self) -> impl Iterator<Item = (u32, usize)> + '_ {
        self.steps.iter().filter_map(|step| Some((step.pod, step.seat.as_ref()?.0 as usize)))
    }
}
