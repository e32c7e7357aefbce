//! Pods that must, or would like to, share a node with others.

use super::{Opening, Scheduled, Scheduler, load};
use crate::index::{Dimensions, Domains, MaskId, PlanIndex};
use crate::provision::pack_item::{ItemPods, PackItem};

impl Scheduler {
    /// Places a pod that follows or anchors a same-node affinity, in a bundle that is packed as one.
    pub(super) fn bundle(
        &self,
        index: &mut PlanIndex<'_>,
        pod: u32,
        openings: &[Opening],
        floors: &[u32],
        scheduled: &mut Scheduled,
    ) -> Option<Domains> {
        let group = index.group_of[pod as usize];
        let mut ranked: Vec<_> = self.ranked(index, group, openings, floors).collect();
        ranked.sort();
        let terms = index.constraint_set(group).terms.clone();
        let followed = terms
            .node_affinities
            .iter()
            .filter(|rule| rule.attracts() || self.scope.pod_preferences)
            .min_by_key(|rule| !rule.attracts());
        let mut hosts = followed.and_then(|rule| scheduled.anchored.get(&rule.counter)).cloned().unwrap_or_default();
        hosts.sort_by_key(|&host| scheduled.items[host].0.need[Dimensions::PODS]);

        let mut placed = None;
        'search: for opening in ranked.iter().map(|&(_, position)| &openings[position]) {
            for &host in &hosts {
                let (held, item) = &mut scheduled.items[host];
                let plain = index.offerings.rows.and(item.plain, opening.choice.plain);
                let Some(mut joined) =
                    held.joined(&load(index, group, opening.choice.preferred, terms.conflicts.clone()), 1)
                else {
                    continue;
                };
                if index.offerings.columns.cheapest(&joined).is_none() {
                    joined.allowed = index.offerings.rows.mask(plain).clone();
                }
                if let (Some(_), ItemPods::Together(pods)) = (index.offerings.columns.cheapest(&joined), &mut item.pods)
                {
                    pods.push(pod);
                    (*held, item.plain, placed) = (joined, plain, Some((host, opening)));
                    break 'search;
                }
            }
        }
        if placed.is_none() {
            let beside = match followed.filter(|rule| rule.attracts()) {
                Some(rule) if !index.topology.may_seed(&terms) => rule.met_by_daemon?,
                _ => MaskId::ALL,
            };
            for opening in ranked.iter().map(|&(_, position)| &openings[position]) {
                let [preferred, plain] =
                    [opening.choice.preferred, opening.choice.plain].map(|mask| index.offerings.rows.and(mask, beside));
                if index.offerings.cheapest(preferred, &index.groups[group as usize].need).is_some() {
                    let item = PackItem { pods: ItemPods::Together(vec![pod]), plain, entangled: true };
                    scheduled.items.push((load(index, group, preferred, terms.conflicts.clone()), item));
                    placed = Some((scheduled.items.len() - 1, opening));
                    break;
                }
            }
        }
        let (host, opening) = placed?;
        for &counter in &terms.anchors {
            let hosts = scheduled.anchored.entry(counter).or_default();
            if !hosts.contains(&host) {
                hosts.push(host);
            }
        }
        Some(opening.domains.clone())
    }
}
