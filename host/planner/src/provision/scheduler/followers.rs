//! Pods whose required affinity makes them follow others into a zone. The pod that goes first should go where they can.

use std::collections::{BTreeMap, BTreeSet};

use crate::index::{PlanIndex, TopologyTerms};
use crate::provision::choice::cells;
use crate::provision::scope::Scope;

type DomainSet = BTreeSet<u32>;

/// For each counter of affinity, the distinct sets of domains that its followers could use.
#[derive(Default)]
pub(super) struct Followers(BTreeMap<u32, BTreeSet<DomainSet>>);

struct Follower {
    group: u32,
    counter: u32,
    topology_key: u32,
    domains: DomainSet,
}

impl Followers {
    pub fn new(index: &mut PlanIndex<'_>, queue: &[u32], scope: Scope) -> Self {
        if index.topology.topology_keys.is_empty() {
            return Self::default();
        }
        let mut groups: Vec<u32> = queue.iter().map(|&pod| index.group_of[pod as usize]).collect();
        groups.dedup();
        let mut all = Vec::new();
        for group in groups {
            let terms = &index.constraint_set(group).terms;
            let rules = terms.wide_rules.iter().filter(|rule| rule.attracts());
            let rules: Vec<_> =
                rules.map(|it| (it.counter, it.key_position, terms.topology_keys[it.key_position])).collect();
            for (counter, position, topology_key) in rules {
                all.push(Follower {
                    group,
                    counter,
                    topology_key,
                    domains: usable_domains(index, group, position, scope),
                });
            }
        }
        all.retain(|it| !it.domains.is_empty());
        // A follower can have followers of its own.
        loop {
            let mut followers = Self::default();
            all.iter().for_each(|it| _ = followers.0.entry(it.counter).or_default().insert(it.domains.clone()));
            let narrowed = all.iter_mut().map(|it| followers.narrow(index, it)).filter(|is_narrowed| *is_narrowed);
            if narrowed.count() == 0 {
                return followers;
            }
        }
    }

    /// Leaves a follower the domains that its own followers can use too, and says whether that changed anything.
    fn narrow(&self, index: &PlanIndex<'_>, it: &mut Follower) -> bool {
        let (terms, before) = (&index.constraint_set(it.group).terms, it.domains.len());
        let alike = terms.memberships.iter().filter(|(_, position)| terms.topology_keys[*position] == it.topology_key);
        // Its own kind may be led by any of them, so only others narrow it.
        for domains in alike.filter(|(counter, _)| *counter != it.counter).flat_map(|it| self.0.get(&it.0)).flatten() {
            if !it.domains.is_disjoint(domains) {
                it.domains.retain(|domain| domains.contains(domain));
            }
        }
        it.domains.len() < before
    }

    /// How many kinds of follower would still have nobody to join, if a pod with these terms went to these domains.
    pub fn stranded_by(&self, index: &PlanIndex<'_>, terms: &TopologyTerms<'_>, domains: &[u32]) -> usize {
        let stranded = |&(counter, position): &(u32, usize)| {
            let is_led = |domain: &u32| *domain == domains[position] || index.topology.has_member(counter, *domain);
            self.0.get(&counter).into_iter().flatten().filter(|usable| !usable.iter().any(is_led)).count()
        };
        terms.memberships.iter().map(stranded).sum()
    }
}

/// For the group's topology key at `position`, the domains with an offering or a node that has room for it.
fn usable_domains(index: &mut PlanIndex<'_>, group: u32, position: usize, scope: Scope) -> DomainSet {
    let nodes = index.existing.rows.and(index.constraint_set(group).nodes, scope.nodes);
    let (cells, need) = (cells(index, group), &index.groups[group as usize].need);
    let launchable = cells.iter().filter(|(_, mask)| index.offerings.cheapest(*mask, need).is_some());
    let mut usable: DomainSet = launchable.map(|(domains, _)| domains[position]).collect();
    let key = &index.topology.topology_keys[index.constraint_set(group).terms.topology_keys[position] as usize];
    if usable.len() < key.nodes.len() {
        let roomy = index.existing.free.fitting(need, index.existing.rows.mask(nodes), 0);
        usable.extend(roomy.map(|row| key.existing.domain_of(row)));
    }
    usable
}
