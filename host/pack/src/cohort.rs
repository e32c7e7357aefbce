//! Keeps pods that can leave a node at the same times on the same nodes.

use std::collections::BTreeSet;

use crate::load::Bin;

/// Without a premium a second packing must tie with the first, and larger ones hardly ever do.
const MOST_NODES_FOR_A_TIE: usize = 24;

/// Pods that belong together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cohort {
    /// Higher for pods that can be moved less often. Those above zero are worth a premium to keep apart.
    pub rarity: u8,
    pub id: u64,
}

/// Ways to tell cohorts apart, from the finest to the coarsest.
const DIVISIONS: [fn(Cohort) -> Cohort; 5] = [
    |it| it,
    |it| Cohort { id: if it.rarity > 1 { it.id } else { 0 }, ..it },
    |it| Cohort { id: 0, ..it },
    |it| Cohort { id: 0, rarity: it.rarity.min(1) },
    |it| Cohort { id: 0, rarity: it.rarity / 2 },
];

/// Packs `counts` by the finest division of the groups' `cohorts` that costs no more than the premium allows.
pub(crate) fn pack_apart(
    cohorts: &[Cohort],
    counts: &[u32],
    prices: &[f64],
    premium: f64,
    pack: impl Fn(&[u32]) -> Vec<Bin>,
) -> Vec<Bin> {
    let mixed = pack(counts);
    let present = || cohorts.iter().zip(counts).filter(|&(_, &count)| count > 0).map(|(&cohort, _)| cohort);
    let premium = if present().any(|cohort| cohort.rarity > 0) { premium } else { 0.0 };
    if premium == 0.0 && mixed.len() > MOST_NODES_FOR_A_TIE {
        return mixed;
    }
    let cost = |bins: &[Bin]| bins.iter().map(|bin| prices[bin.offering]).sum::<f64>();
    let most = cost(&mixed) * (1.0 + premium + 1e-9);
    let mut tried = BTreeSet::new();
    for divide in DIVISIONS {
        let part_of = |group: usize| divide(cohorts[group]);
        if mixed.iter().all(|bin| bin.contents.windows(2).all(|it| part_of(it[0].0) == part_of(it[1].0))) {
            break;
        }
        let parts: BTreeSet<Cohort> = present().map(divide).collect();
        if !tried.insert(parts.clone()) {
            continue;
        }
        let mut apart = Vec::new();
        let is_affordable = parts.into_iter().all(|part| {
            let members = |(group, &count): (usize, &u32)| if part_of(group) == part { count } else { 0 };
            apart.extend(pack(&counts.iter().enumerate().map(members).collect::<Vec<_>>()));
            cost(&apart) <= most
        });
        if is_affordable {
            return apart;
        }
    }
    mixed
}
