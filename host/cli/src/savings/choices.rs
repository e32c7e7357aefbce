//! The changes to the NodePools that a platform team could decide on. None of them makes a running node drift.

use std::collections::BTreeSet;
use std::sync::Arc;

use tenon_model::{
    Catalog, ClusterResources, Condition, DisruptionRules, INSTANCE_LABELS, InstanceType, LauncherKind, Pool,
    PoolOfferings, Requirement, Text, keys,
};

/// The types that a wider pool adds are of these categories, and of this generation or later.
const CATEGORIES: [&str; 3] = ["c", "m", "r"];
const OLDEST_GENERATION: u32 = 5;

pub struct PoolChange {
    pub action: &'static str,
    pub caveat: &'static str,
    /// It gets the instance types that the pool offers now.
    change: fn(&mut Pool, &[&InstanceType], &Catalog),
}

pub const POOL_CHANGES: [PoolChange; 4] = [
    PoolChange {
        action: "Allow spot",
        caveat: "AWS takes spot nodes back, with two minutes' notice. Pods that select On-Demand stay on it.",
        change: |pool, _, _| {
            pool.requirements.0.iter_mut().filter(|it| &*it.key == keys::CAPACITY_TYPE).for_each(allow_spot)
        },
    },
    PoolChange {
        action: "Allow Arm",
        caveat: "Every pod that does not select an architecture needs an image for arm64. An Arm CPU is taken to do as much work.",
        change: |pool, own, catalog| {
            let is_alike = |it: &InstanceType| {
                own.iter().any(|own| own.category() == it.category() && own.cpu_millis == it.cpu_millis)
            };
            widen(pool, own, catalog, |it| &*it.architecture == "arm64" && is_alike(it));
        },
    },
    PoolChange {
        action: "Allow more instance types",
        caveat: "These are the categories c, m and r from generation 5, in every size, for the architectures in use.",
        change: |pool, own, catalog| {
            widen(pool, own, catalog, |it| own.iter().any(|own| own.architecture == it.architecture))
        },
    },
    PoolChange {
        action: "Turn on consolidation",
        caveat: "Some NodePools now keep nodes that are not empty. Their pods would be evicted.",
        change: |pool, _, _| {
            let DisruptionRules { consolidation, consolidate_after, .. } = DisruptionRules::default();
            pool.disruption.consolidation = consolidation;
            pool.disruption.consolidate_after = pool.disruption.consolidate_after.or(consolidate_after);
        },
    },
];

impl PoolChange {
    /// `None` if it changes nothing.
    pub fn applied_to(&self, resources: &ClusterResources, catalog: &Catalog) -> Option<ClusterResources> {
        let mut changed = resources.clone();
        for offered in resources.pool_offerings(catalog).iter().filter(|it| it.pool.class.launcher == LauncherKind::Ec2)
        {
            let mut pool = Pool::clone(&offered.pool);
            (self.change)(&mut pool, &instance_types(offered), catalog);
            changed.pools.insert(pool.name.clone(), Arc::new(pool));
        }
        (changed.pools != resources.pools).then_some(changed)
    }
}

fn instance_types(offered: &PoolOfferings) -> Vec<&InstanceType> {
    offered.node_types.iter().map(|it| &*it.instance).collect()
}

fn allow_spot(requirement: &mut Requirement) {
    let allowed =
        tenon_model::CAPACITY_TYPES.into_iter().filter(|it| *it == keys::SPOT || requirement.admits(Some(it)));
    if !requirement.admits(Some(keys::SPOT)) {
        requirement.condition = Condition::In(allowed.map(Text::from).collect());
    }
}

/// A pool of accelerators is left as it is.
fn widen(pool: &mut Pool, own: &[&InstanceType], catalog: &Catalog, is_wanted: impl Fn(&InstanceType) -> bool) {
    let is_ordinary = |it: &InstanceType| {
        !it.is_special() && CATEGORIES.contains(&it.category()) && it.generation() >= OLDEST_GENERATION
    };
    let mut names: BTreeSet<Text> = own.iter().map(|it| it.name.clone()).collect();
    let before = names.len();
    names.extend(catalog.types.iter().filter(|it| is_ordinary(it) && is_wanted(it)).map(|it| it.name.clone()));
    if names.len() > before && own.iter().any(|it| !it.is_special()) {
        let describes_the_type =
            |key: &str| key != keys::TENANCY && INSTANCE_LABELS.iter().any(|(known, _)| *known == keys::canonical(key));
        pool.requirements.0.retain(|it| !describes_the_type(&it.key));
        pool.requirements.0.push(Requirement {
            key: keys::INSTANCE_TYPE.into(),
            condition: Condition::In(names.into_iter().collect()),
        });
    }
}
