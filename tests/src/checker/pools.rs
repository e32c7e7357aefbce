//! What pools allow: their offerings, requirements, `minValues`, limits and slots.

use std::collections::BTreeSet;

use tenon_model::{
    INSTANCE_LABELS, Labels, Launch, Node, NodeType, Offering, Plan, PlanInput, PoolOfferings, Resources, Site, Text,
    keys,
};

use super::host::{expected_machine, supply_of};
use super::matching::selects_node;
use super::{Host, Rule, Verdict, Violation, all_launches, require};

/// The offering that a launch would use for one of its types.
pub(super) fn offering<'a>(
    plan_input: &'a PlanInput<'_>,
    launch: &Launch,
    instance_type: &str,
) -> Verdict<(&'a PoolOfferings, &'a Offering)> {
    let offered = plan_input.pool_offerings.iter().find(|offered| offered.pool.name == launch.node_pool);
    let found = offered.and_then(|offered| {
        let offering = offered.find(instance_type, launch.zone.as_deref(), &launch.capacity_type)?;
        (offered.zone(offering) == launch.zone.as_ref()).then_some((&**offered, offering))
    });
    found.ok_or_else(|| Violation {
        rule: Rule::Offering,
        detail: format!(
            "{}: its pool has no {} {instance_type} in {:?}",
            launch.name, launch.capacity_type, launch.zone
        ),
    })
}

fn types(launch: &Launch) -> impl Iterator<Item = &Text> {
    [&launch.instance_type].into_iter().chain(&launch.alternatives)
}

pub(super) fn launches(plan_input: &PlanInput<'_>, plan: &Plan) -> Verdict {
    for launch in all_launches(plan) {
        one_launch(plan_input, launch)?;
    }
    for offered in &plan_input.pool_offerings {
        limits(plan_input, plan, offered)?;
        slots(plan_input, plan, offered)?;
    }
    Ok(())
}

fn one_launch(plan_input: &PlanInput<'_>, launch: &Launch) -> Verdict {
    let (offered, chosen) = offering(plan_input, launch, &launch.instance_type)?;
    let (name, pool) = (&launch.name, &offered.pool);
    require!(launch.launcher == pool.class.launcher, Offering, "{name} has the launcher {}", launch.launcher);
    require!(launch.price_per_hour == chosen.price, Cost, "{name} costs {}", chosen.price);
    require!(types(launch).collect::<BTreeSet<_>>().len() == types(launch).count(), Offering, "{name} repeats a type");
    for (key, _) in launch.labels.iter() {
        let required = pool.requirements.0.iter().any(|requirement| requirement.key == *key);
        require!(required && !keys::is_set_by_aws(key), Offering, "{name} invents the label {key}");
    }
    let mut candidates: Vec<Labels> = Vec::new();
    for instance_type in types(launch) {
        let host = Host::launched(plan_input, launch, instance_type)?;
        require!(
            selects_node(&pool.requirements, &host),
            Offering,
            "{name} as {instance_type} breaks its pool's terms"
        );
        candidates.push(host.labels);
    }
    // A launch has one zone, capacity type and set of chosen labels, so only its types can vary.
    for (key, least) in pool.min_values.iter().filter(|(key, _)| INSTANCE_LABELS.iter().any(|it| it.0 == &**key)) {
        let values: BTreeSet<&str> = candidates.iter().filter_map(|labels| labels.get(key)).collect();
        require!(values.len() >= *least, MinValues, "{name} spans only {values:?} of {key}");
    }
    Ok(())
}

/// Limits must hold whichever alternatives come up, and while drained nodes still exist.
fn limits(plan_input: &PlanInput<'_>, plan: &Plan, offered: &PoolOfferings) -> Verdict {
    let pool = &offered.pool;
    for (resource, limit) in pool.limits.iter() {
        let charge = |capacity: &Resources| if &**resource == keys::NODES { 1 } else { capacity.get(resource) };
        let held = |node: &Node| match charge(&node.capacity) {
            0 => expected_machine(plan_input, node).map_or(0, |node_type| charge(&node_type.capacity)),
            reported => reported,
        };
        let worst = |launch: &Launch| {
            let is_listed =
                |node_type: &&std::sync::Arc<NodeType>| types(launch).any(|name| *name == node_type.instance.name);
            offered.node_types.iter().filter(is_listed).map(|node_type| charge(&node_type.capacity)).max().unwrap_or(0)
        };
        let members = plan_input.nodes.iter().filter(|node| node.managed.iter().any(|it| it.pool == pool.name));
        let used: i64 = members.map(held).sum();
        let added: i64 = all_launches(plan).filter(|launch| launch.node_pool == pool.name).map(worst).sum();
        require!(added == 0 || used + added <= limit, Limits, "{}: {used} + {added} {resource} > {limit}", pool.name);
    }
    Ok(())
}

fn slots(plan_input: &PlanInput<'_>, plan: &Plan, offered: &PoolOfferings) -> Verdict {
    let Site::Outpost { id, slots, .. } = &offered.class.site else { return Ok(()) };
    let shares_rack = |other: &PoolOfferings| matches!(&other.class.site, Site::Outpost { id: its, .. } if its == id);
    let node_on_rack = |node: &Node| {
        node.labels.text(keys::OUTPOST) == Some(id) || supply_of(plan_input, node).is_some_and(shares_rack)
    };
    let launch_on_rack = |launch: &Launch| {
        plan_input.pool_offerings.iter().any(|it| it.pool.name == launch.node_pool && shares_rack(it))
    };
    for (name, count) in slots {
        let of_type = plan_input.nodes.iter().filter(|node| node.labels.text(keys::INSTANCE_TYPE) == Some(name));
        let used = of_type.filter(|node| node_on_rack(node)).count();
        let added = all_launches(plan).filter(|it| launch_on_rack(it) && types(it).any(|it| it == name)).count();
        require!(added == 0 || used + added <= *count as usize, Slots, "{id}: {used} + {added} {name} > {count}");
    }
    Ok(())
}
