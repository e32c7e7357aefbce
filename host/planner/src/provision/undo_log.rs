//! The changes that a search has made to the [`PlanIndex`], in order, so that they can be taken back.

use tenon_pack::ConflictCounters;

use crate::index::{Domains, Picks, PlanIndex};

#[derive(Default)]
pub(crate) struct UndoLog {
    steps: Vec<Step>,
}

struct Step {
    pod: u32,
    /// A later search may give the pod another.
    group: u32,
    domains: Domains,
    /// The existing node that took the pod, and its conflict counters before, if the pod changed them.
    node: Option<(u32, Option<Box<ConflictCounters>>)>,
    /// The free volumes that it took.
    volumes: Vec<usize>,
}

impl UndoLog {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Puts a pod on an existing node.
    pub fn place(&mut self, index: &mut PlanIndex<'_>, pod: u32, row: usize) {
        let volumes = take(index, &index.volumes_on(index.group_of[pod as usize], row).unwrap_or_default());
        let group = &index.groups[index.group_of[pod as usize] as usize];
        let terms = &index.constraint_sets[group.constraint_set as usize].terms;
        let domains = index.topology.domains_of_node(terms, row);
        index.topology.count(terms, &domains, false, 1);
        index.existing.free.add(row, &group.need, -1);
        let conflicts = &mut index.existing.nodes[row].conflicts;
        let before = (!terms.conflicts.is_empty()).then(|| Box::new(conflicts.clone()));
        conflicts.add(&terms.conflicts, 1);
        self.steps.push(Step {
            pod,
            group: index.group_of[pod as usize],
            domains,
            node: Some((row as u32, before)),
            volumes,
        });
    }

    /// Promises a pod a new node in these domains.
    pub fn pin<'a>(&mut self, index: &mut PlanIndex<'a>, pod: u32, domains: &Domains, volumes: &Picks<'a>) {
        let constraint_set = index.groups[index.group_of[pod as usize] as usize].constraint_set;
        index.topology.count(&index.constraint_sets[constraint_set as usize].terms, domains, false, 1);
        self.steps.push(Step {
            pod,
            group: index.group_of[pod as usize],
            domains: domains.clone(),
            node: None,
            volumes: take(index, volumes),
        });
    }

    /// Takes back all but the first `len` steps.
    pub fn rewind(&mut self, index: &mut PlanIndex<'_>, len: usize) {
        for Step { group, domains, node, volumes, .. } in self.steps.drain(len..).rev() {
            volumes.into_iter().for_each(|volume| index.volumes.give_back(volume));
            let group = &index.groups[group as usize];
            index.topology.count(&index.constraint_sets[group.constraint_set as usize].terms, &domains, false, -1);
            if let Some((row, before)) = node {
                index.existing.free.add(row as usize, &group.need, 1);
                if let Some(before) = before {
                    index.existing.nodes[row as usize].conflicts = *before;
                }
            }
        }
    }

    /// Continues with the steps of a later search.
    pub fn extend(&mut self, later: Self) {
        self.steps.extend(later.steps);
    }

    pub fn pods(&self) -> impl Iterator<Item = u32> + '_ {
        self.steps.iter().map(|step| step.pod)
    }

    /// Each pod that went to an existing node, with the node's row.
    pub fn placed(&self) -> impl Iterator<Item = (u32, usize)> + '_ {
        self.steps.iter().filter_map(|step| Some((step.pod, step.node.as_ref()?.0 as usize)))
    }
}

fn take<'a>(index: &mut PlanIndex<'a>, picks: &Picks<'a>) -> Vec<usize> {
    index.volumes.take(picks);
    picks.iter().map(|(volume, _)| *volume).collect()
}
