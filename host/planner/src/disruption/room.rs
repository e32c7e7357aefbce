//! Sets room aside for a node's pods on other nodes. It is far quicker than a simulation, and a little less exact.

use std::sync::Arc;

use ahash::AHashMap;
use tenon_model::keys;
use tenon_pack::{Amounts, Mask};

use super::candidate::Candidate;
use crate::index::{Column, PlanIndex, PodGroup};

/// The room that is set aside. It is taken out of the index until it is given back.
#[must_use]
pub(super) struct Room {
    /// By row, the groups of the pods that would come.
    arrivals: AHashMap<usize, Vec<u32>>,
    zones: Arc<Column>,
    /// By need, a row before which no destination has so much room. Destinations only get fewer and fuller.
    first_fits: AHashMap<Amounts, usize>,
}

impl Room {
    pub fn new(index: &mut PlanIndex<'_>) -> Self {
        let zones = index.existing.rows.column(&keys::ZONE.into());
        Self { arrivals: AHashMap::new(), zones, first_fits: AHashMap::new() }
    }

    pub fn is_destination(&self, row: usize) -> bool {
        self.arrivals.get(&row).is_some_and(|groups| !groups.is_empty())
    }

    /// Takes room for all of the node's pods, and for those that would have come to it, or for none. Says which.
    /// A node that gives up such arrivals must then leave the destinations.
    pub fn take(&mut self, index: &mut PlanIndex<'_>, candidate: &Candidate<'_>, destinations: &Mask) -> bool {
        if self.place(index, candidate, destinations).is_none() {
            return false;
        }
        let redirected = self.arrivals.remove(&candidate.row).unwrap_or_default();
        redirected.into_iter().for_each(|group| add_room(index, candidate.row, group, 1));
        true
    }

    /// Whether [`take`](Self::take) would succeed.
    pub fn has_place_for(&mut self, index: &mut PlanIndex<'_>, candidate: &Candidate<'_>, destinations: &Mask) -> bool {
        self.place(index, candidate, destinations).map(|rows| self.unplace(index, &rows)).is_some()
    }

    pub fn give_back(self, index: &mut PlanIndex<'_>) {
        for (row, groups) in self.arrivals {
            groups.into_iter().for_each(|group| add_room(index, row, group, 1));
        }
    }

    /// Returns the row that each pod has got.
    fn place(
        &mut self,
        index: &mut PlanIndex<'_>,
        candidate: &Candidate<'_>,
        destinations: &Mask,
    ) -> Option<Vec<usize>> {
        let mut wanted: Vec<u32> = candidate.pods.clone().map(|pod| index.group_of[pod as usize]).collect();
        wanted.extend(self.arrivals.get(&candidate.row).into_iter().flatten());
        wanted.sort_unstable_by_key(|&group| std::cmp::Reverse((&index.groups[group as usize].need, group)));
        // Before any room is taken, since that may be given back.
        let runs = wanted.chunk_by(|&a, &b| index.groups[a as usize].need == index.groups[b as usize].need);
        let mut starts: Vec<usize> = Vec::with_capacity(wanted.len());
        for run in runs {
            let start = self.first_fit(index, &index.groups[run[0] as usize].need, destinations)?;
            starts.extend(run.iter().map(|_| start));
        }
        let mut rows: Vec<usize> = Vec::with_capacity(wanted.len());
        for (position, &group) in wanted.iter().enumerate() {
            let from = rows.last().filter(|_| wanted[position - 1] == group).map_or(starts[position], |row| *row);
            let Some(row) = self.find(index, group, candidate.row, destinations, from) else {
                self.unplace(index, &rows);
                return None;
            };
            add_room(index, row, group, -1);
            self.arrivals.entry(row).or_default().push(group);
            rows.push(row);
        }
        Some(rows)
    }

    fn first_fit(&mut self, index: &PlanIndex<'_>, need: &Amounts, destinations: &Mask) -> Option<usize> {
        let known = self.first_fits.entry(need.clone()).or_default();
        let found = index.existing.free.fitting(need, destinations, *known).next();
        *known = found.unwrap_or(index.existing.nodes.len());
        found
    }

    fn unplace(&mut self, index: &mut PlanIndex<'_>, rows: &[usize]) {
        for &row in rows {
            self.arrivals.get_mut(&row).and_then(Vec::pop).into_iter().for_each(|group| add_room(index, row, group, 1));
        }
    }

    /// A pod with a rule about zones is kept in its own, where the rule holds as well as it does now.
    fn find(&self, index: &PlanIndex<'_>, group: u32, home: usize, destinations: &Mask, from: usize) -> Option<usize> {
        let (PodGroup { need, constraint_set, .. }, set) = (&index.groups[group as usize], index.constraint_set(group));
        let (nodes, conflicts) = match set.circumstances.keeps_preferences {
            true => (set.preferred_nodes, &set.terms.preferred_conflicts),
            false => (set.nodes, &set.terms.conflicts),
        };
        let siblings = |row: usize| {
            let arrivals = self.arrivals.get(&row).into_iter().flatten();
            arrivals.filter(|&&other| index.groups[other as usize].constraint_set == *constraint_set).count() as u32
        };
        let suitable = index.existing.rows.mask(nodes);
        index.existing.free.fitting(need, destinations, from).find(|&row| {
            let node = &index.existing.nodes[row];
            row != home
                && suitable.contains(row)
                && (set.terms.wide_rules.is_empty() || self.zones.value_of(row) == self.zones.value_of(home))
                && (conflicts.is_empty() || node.conflicts.admits(conflicts) > siblings(row))
                && index.selections(group).accepts(node.offering)
        })
    }
}

fn add_room(index: &mut PlanIndex<'_>, row: usize, group: u32, times: i64) {
    index.existing.free.add(row, &index.groups[group as usize].need, times);
}
