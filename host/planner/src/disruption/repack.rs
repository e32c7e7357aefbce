//! Replaces groups of wasteful nodes with cheaper ones.

use jiff::SignedDuration;
use tenon_model::{after, keys};

use super::pass::Pass;
use super::prospect::{LEAST_DOLLARS, Prospect, candidates};
use super::worth::Purchases;

const MOST_NODES: usize = 12;
const MOST_PODS: usize = 1_000;
/// Spare room, and pods that suit each other, can save this share of a node's price beyond its own waste.
const LUCK: f64 = 0.2;
/// A node that has not changed is tried again after this, since the nodes around it may have.
const SEARCH_AGAIN_AFTER: SignedDuration = SignedDuration::from_hours(1);

type Queue<'q, 'c, 'a> = Vec<&'q Prospect<'c, 'a>>;

impl<'a> Pass<'_, 'a> {
    /// Tries the most waste for each eviction first.
    pub(super) fn repack(&mut self, prospects: &[Prospect<'_, 'a>]) {
        let is_hopeful = |it: &&Prospect<'_, 'a>| {
            let could_repay = it.waste + LUCK * it.price >= it.repayment();
            !it.is_surplus && could_repay && self.may_start(it, &[])
        };
        let mut queue: Queue<'_, '_, 'a> = prospects.iter().filter(is_hopeful).collect();
        queue.sort_by(|a, b| (a.waste / a.hurt).total_cmp(&(b.waste / b.hurt)));
        while self.effort > 0 {
            let mut group = self.next_group(&mut queue);
            let Some(&first) = group.first() else { break };
            let mut tried = group.clone();
            while !self.attempt(group.clone(), Purchases::Any) {
                let rest = group.split_off(group.len().div_ceil(2));
                if rest.is_empty() || self.effort <= 0 {
                    tried.retain(|it| it.waste < LEAST_DOLLARS || it.candidate.row == first.candidate.row);
                    tried.into_iter().for_each(|it| self.note_vain_search(it));
                    break;
                }
                queue.extend(rest.into_iter().rev().filter(|prospect| prospect.waste >= LEAST_DOLLARS));
            }
        }
    }

    fn note_vain_search(&mut self, it: &Prospect<'_, 'a>) {
        if let Some(outlook) = self.outlooks.0.get_mut(&it.candidate.pool.name) {
            outlook.history.searched_in_vain.insert(it.candidate.node.name.clone(), self.now);
        }
    }

    /// Whether the node's pods or the rules have changed since a move of it was last sought in vain.
    fn needs_search(&self, it: &Prospect<'_, 'a>) -> bool {
        let changed_at = self.index.input.history.edited_at.max(Some(it.candidate.quiet_since));
        let searched_at = self.outlook(it.candidate).history.searched_in_vain.get(&it.candidate.node.name);
        searched_at.is_none_or(|&at| Some(at) < changed_at || after(at, SEARCH_AGAIN_AFTER) <= self.now)
    }

    /// Takes the last node of the queue that needs a search, and others that may go with it.
    fn next_group<'q, 'c>(&self, queue: &mut Queue<'q, 'c, 'a>) -> Queue<'q, 'c, 'a> {
        let Some(position) = queue.iter().rposition(|it| self.needs_search(it) && self.may_start(it, &[])) else {
            return Vec::new();
        };
        let first = queue.remove(position);
        let zone = |prospect: &Prospect<'_, 'a>| prospect.candidate.node.label(keys::ZONE);
        // Spread keeps most pods in their zone, so nodes of one zone merge best.
        let mut near: Vec<usize> = (0..queue.len()).rev().take(3 * MOST_NODES).collect();
        near.sort_by_key(|&index| zone(queue[index]) != zone(first));
        let (mut group, mut taken, mut pods) = (vec![first], Vec::new(), first.candidate.pods.len());
        for index in near {
            let more = queue[index].candidate.pods.len();
            if group.len() < MOST_NODES && pods + more <= MOST_PODS && self.may_start(queue[index], &candidates(&group))
            {
                group.push(queue[index]);
                taken.push(index);
                pods += more;
            }
        }
        taken.sort_unstable();
        taken.into_iter().rev().for_each(|index| _ = queue.remove(index));
        group[1..].sort_by(|a, b| (b.waste / b.hurt).total_cmp(&(a.waste / a.hurt)));
        group
    }
}
