//! Chooses how each pod's claims are met where there are several ways, and keeps the pods that share a claim together.

use std::collections::BTreeMap;

use super::choice::{Stock, allowed, choose};
use super::outcome::Outcome;
use super::scope::Scope;
use crate::index::{MaskId, PlanIndex};

/// For a pod, the groups that are left to try, best last.
type Fallbacks = BTreeMap<u32, Vec<u32>>;
/// For a pod, those that go wherever it does.
type Followers = BTreeMap<u32, Vec<u32>>;

/// Calls `search` until each pod has a place, or no way is left to meet its claims.
pub(super) fn provision_claims(
    index: &mut PlanIndex<'_>,
    pods: &[u32],
    scope: Scope,
    search: fn(&mut PlanIndex<'_>, &[u32], Scope) -> Outcome,
) -> Outcome {
    let (mut queue, mut by_choices, mut followers) = (Vec::new(), BTreeMap::<usize, Vec<u32>>::new(), Followers::new());
    for &pod in pods {
        if let Some(&choices) = index.claims.choices_of.get(&pod) {
            let alike = by_choices.entry(choices).or_default();
            if let Some(&leader) = alike.first().filter(|_| index.claims.choices[choices].are_joint) {
                followers.entry(leader).or_default().push(pod);
                continue;
            }
            alike.push(pod);
        }
        queue.push(pod);
    }
    let mut fallbacks = Fallbacks::new();
    by_choices.into_iter().for_each(|(choices, pods)| assign(index, choices, &pods, scope, &mut fallbacks));
    loop {
        let mut outcome = search(index, &queue, scope);
        let unplaced = outcome.unplaced.iter().filter(|_| !outcome.is_too_dear);
        let retries: Vec<(u32, u32)> =
            unplaced.filter_map(|pod| Some((*pod, fallbacks.get_mut(pod)?.pop()?))).collect();
        if retries.is_empty() {
            follow(index, &mut outcome, &followers);
            return outcome;
        }
        outcome.undo(index);
        retries.into_iter().for_each(|(pod, group)| index.group_of[pod as usize] = group);
    }
}

/// kube-scheduler takes any node that meets the claims somehow. So the room that exists comes first, and only new nodes
/// follow the pod's order of preference.
fn assign(index: &mut PlanIndex<'_>, choices: usize, mut pods: &[u32], scope: Scope, fallbacks: &mut Fallbacks) {
    let groups = index.claims.choices[choices].groups.clone();
    if let [only] = groups[..] {
        return pods.iter().for_each(|&pod| index.group_of[pod as usize] = only);
    }
    let merit = |group: u32| {
        let offerings = allowed(index, group);
        let choice = choose(index, group, offerings, Stock::Open(scope.offerings));
        let lacks_offerings = index.offerings.rows.mask(index.constraint_set(group).offerings).is_empty();
        let rank = index.claims.fits[&group].rank.clone();
        (choice.is_none(), lacks_offerings, rank, choice.map(|it| (it.concessions, it.price)), group)
    };
    let mut ranked: Vec<_> = groups.into_iter().map(merit).collect();
    ranked.sort();
    let launchable: Vec<u32> =
        ranked.iter().rev().filter(|(has_none, ..)| !has_none).map(|(.., group)| *group).collect();
    for &(.., group) in &ranked {
        let housed;
        (housed, pods) = pods.split_at(existing_room(index, group, scope.nodes, pods.len()));
        for &pod in housed {
            index.group_of[pod as usize] = group;
            fallbacks.insert(pod, launchable.iter().copied().filter(|&it| it != group).collect());
        }
    }
    for &pod in pods {
        let present = index.claims.present_group.get(&pod).filter(|group| launchable.contains(group));
        let group = present.copied().unwrap_or(ranked[0].4);
        index.group_of[pod as usize] = group;
        fallbacks.insert(pod, launchable.iter().copied().filter(|&it| it != group).collect());
    }
}

/// For about how many of the group's pods these nodes have room, up to `most`.
fn existing_room(index: &mut PlanIndex<'_>, group: u32, nodes: MaskId, most: usize) -> usize {
    let nodes = index.existing.rows.and(nodes, index.constraint_set(group).nodes);
    let (existing, need) = (&index.existing, &index.groups[group as usize].need);
    let room_on = |row: usize| {
        let wanted = need.iter().enumerate().filter(|(_, amount)| **amount > 0);
        let by_size = wanted.map(|(dimension, amount)| existing.free.get(row, dimension) / amount).min().unwrap_or(0);
        (by_size as usize)
            .min(existing.nodes[row].conflicts.admits(&index.constraint_set(group).terms.conflicts) as usize)
    };
    existing.free.fitting(need, existing.rows.mask(nodes), 0).take(most).map(room_on).sum::<usize>().min(most)
}

fn follow(index: &mut PlanIndex<'_>, outcome: &mut Outcome, followers: &Followers) {
    if followers.is_empty() {
        return;
    }
    let of = |pod: &u32| followers.get(pod).into_iter().flatten().copied();
    followers.values().flatten().for_each(|pod| index.group_of[*pod as usize] = index.claims.as_follower[pod]);
    for (leader, row) in outcome.undo_log.placed().collect::<Vec<_>>() {
        of(&leader).for_each(|pod| outcome.undo_log.place(index, pod, row));
    }
    for launch in &mut outcome.launches {
        launch.pods.extend(launch.pods.clone().iter().flat_map(of));
        launch.pods.sort_unstable();
    }
    for leader in outcome.unplaced.clone() {
        // They have no place for the same reason.
        of(&leader).for_each(|pod| index.group_of[pod as usize] = index.group_of[leader as usize]);
        outcome.unplaced.extend(of(&leader));
    }
}
