//! Makes the nodes for a few pods into nodes of a larger plan, whose other pods come later.

use std::collections::BTreeSet;

use tenon_pack::{Amounts, Load, Packer};

use super::launches::{self, NewNode};
use super::outcome::Outcome;
use super::pack_item::{ItemPods, PackItem};
use crate::index::PlanIndex;

/// A node of the fleet, and the launches that it takes the place of.
struct Enlarged {
    planned: NewNode,
    /// Indices into the outcome's launches.
    parts: Vec<usize>,
    load: Load,
}

impl Outcome {
    /// Puts each launch into a node of `fleet` that holds it, if there is one, and takes those nodes out of `fleet`.
    pub fn buy_from(&mut self, fleet: &mut Vec<NewNode>, index: &mut PlanIndex<'_>) {
        let (enlarged, kept) = self.fit_into(fleet, index);
        if enlarged.is_empty() {
            return;
        }
        let mut packer = Packer::new(index.offerings.columns.clone(), self.quotas_before.clone());
        let (mut items, mut pods) = (Vec::new(), Vec::new());
        let kept = kept.into_iter().map(|it| (vec![it], self.launches[it].load.clone(), self.launches[it].offering));
        let enlarged = enlarged.into_iter().map(|Enlarged { planned, parts, load }| {
            let need: Amounts = load.need.iter().zip(&planned.load.need).map(|(now, later)| *now.max(later)).collect();
            let allowed = load.allowed.and(&planned.load.allowed).into();
            (parts, Load { need, allowed, ..load }, planned.offering)
        });
        for (parts, load, offering) in kept.chain(enlarged) {
            if !packer.add_bin(load, offering) {
                return;
            }
            let parts = parts.iter().map(|&part| &self.launches[part]);
            let plain = index.offerings.rows.all_of(parts.clone().map(|it| it.plain));
            items.push(PackItem { pods: ItemPods::Together(Vec::new()), plain, entangled: true });
            pods.push(parts.flat_map(|it| it.pods.iter().copied()).collect::<BTreeSet<u32>>());
        }
        let coverage = std::mem::replace(&mut index.committed.coverage, self.coverage_before.clone());
        let mut settled = launches::settle(index, &mut packer, &items, &BTreeSet::new());
        index.committed.coverage = if settled.meets_min_values { settled.coverage } else { coverage };
        if settled.meets_min_values {
            settled.nodes.iter_mut().zip(pods).for_each(|(node, pods)| node.pods.extend(pods));
            (self.launches, index.offerings.quotas) = (settled.nodes, settled.slack);
        }
    }

    /// Also returns the launches that no node of the fleet holds.
    fn fit_into(&self, fleet: &mut Vec<NewNode>, index: &PlanIndex<'_>) -> (Vec<Enlarged>, Vec<usize>) {
        let (columns, rows) = (&index.offerings.columns, &index.offerings.rows);
        let mut largest_first: Vec<usize> = (0..self.launches.len()).collect();
        largest_first.sort_by_key(|&it| std::cmp::Reverse(self.launches[it].offering));
        let (mut enlarged, mut kept) = (Vec::<Enlarged>::new(), Vec::new());
        for part in largest_first {
            let launch = &self.launches[part];
            let holds = |planned: &NewNode, load: &Load| {
                load.allowed.contains(planned.offering)
                    && rows.mask(launch.plain).contains(planned.offering)
                    && columns.room().holds(planned.offering, &load.need)
            };
            let shared = enlarged.iter_mut().find_map(|it| {
                let load = it.load.joined(&launch.load, 1).filter(|load| holds(&it.planned, load))?;
                Some((it, load))
            });
            if let Some((it, load)) = shared {
                it.parts.push(part);
                it.load = load;
                continue;
            }
            // The node that was planned for the most of these pods has the right shape for them.
            let in_common = |planned: &NewNode| planned.pods.iter().filter(|it| launch.pods.contains(it)).count();
            let holding = (0..fleet.len()).filter(|&it| holds(&fleet[it], &launch.load));
            match holding.max_by_key(|&it| in_common(&fleet[it])) {
                Some(it) => {
                    enlarged.push(Enlarged { planned: fleet.remove(it), parts: vec![part], load: launch.load.clone() })
                }
                None => kept.push(part),
            }
        }
        (enlarged, kept)
    }
}
