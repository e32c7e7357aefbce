//! What pools allow: their offerings, requirements, `minValues`, limits and slots.

use std::collections::BTreeSet;

use tenon_model::{
    INSTANCE_LABELS, Labels, Launch, Machine, Node, Offering, Plan, Resources, Site, Snapshot, Supply, Text, keys,
};

use super::host::{expected_machine, supply_of};
use super::matching::selects_node;
use super::{Host, Rule, Verdict, Violation, all_launches, require};

/// The offering that a launch would use for one of its types.
pub(super) fn offering<'a>(
    snapshot: &'a Snapshot<'_>,
    launch: &Launch,
    instance_type: &str,
) -> Verdict<(&'a Supply, &'a Offering)> {
    let supply = snapshot.supplies.iter().find(|supply| supply.pool.name == launch.node_pool);
    let found = supply.and_then(|supply| {
        let offering = supply.find(instance_type, launch.zone.as_deref(), &launch.capacity_type)?;
        (supply.zone(offering) == launch.zone.as_ref()).then_some((&**supply, offering))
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

pub(super) fn launches(snapshot: &Snapshot<'_>, plan: &Plan) -> Verdict {
    for launch in all_launches(plan) {
        one_launch(snapshot, launch)?;
    }
    for supply in &snapshot.supplies {
        limits(snapshot, plan, supply)?;
        slots(snapshot, plan, supply)?;
    }
    Ok(())
}

fn one_launch(snapshot: &Snapshot<'_>, launch: &Launch) -> Verdict {
    let (supply, chosen) = offering(snapshot, launch, &launch.instance_type)?;
    let (name, pool) = (&launch.name, &supply.pool);
    require!(launch.launcher == pool.class.launcher, Offering, "{name} has the launcher {}", launch.launcher);
    require!(launch.price_per_hour == chosen.price, Cost, "{name} costs {}", chosen.price);
    require!(types(launch).collect::<BTreeSet<_>>().len() == types(launch).count(), Offering, "{name} repeats a type");
    for (key, _) in launch.labels.iter() {
        let required = pool.requirements.0.iter().any(|requirement| requirement.key == *key);
        require!(required && !keys::is_set_by_aws(key), Offering, "{name} invents the label {key}");
    }
    let mut candidates: Vec<Labels> = Vec::new();
    for instance_type in types(launch) {
        let host = Host::launched(snapshot, launch, instance_type)?;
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
fn limits(snapshot: &Snapshot<'_>, plan: &Plan, supply: &Supply) -> Verdict {
    let pool = &supply.pool;
    for (resource, limit) in pool.limits.iter() {
        let charge = |capacity: &Resources| if &**resource == keys::NODES { 1 } else { capacity.get(resource) };
        let held = |node: &Node| match charge(&node.capacity) {
            0 => expected_machine(snapshot, node).map_or(0, |machine| charge(&machine.capacity)),
            reported => reported,
        };
        let worst = |launch: &Launch| {
            let is_listed = |machine: &&Machine| types(launch).any(|name| *name == machine.instance.name);
            supply.machines.iter().filter(is_listed).map(|machine| charge(&machine.capacity)).max().unwrap_or(0)
        };
        let members = snapshot.nodes.iter().filter(|node| node.membership.iter().any(|it| it.pool == pool.name));
        let used: i64 = members.map(held).sum();
        let added: i64 = all_launches(plan).filter(|launch| launch.node_pool == pool.name).map(worst).sum();
        require!(added == 0 || used + added <= limit, Limits, "{}: {used} + {added} {resource} > {limit}", pool.name);
    }
    Ok(())
}

fn slots(snapshot: &Snapshot<'_>, plan: &Plan, supply: &Supply) -> Verdict {
    let Site::Outpost { id, slots, .. } = &supply.class.site else { return Ok(()) };
    let shares_rack = |other: &Supply| matches!(&other.class.site, Site::Outpost { id: its, .. } if its == id);
    let node_on_rack =
        |node: &Node| node.labels.text(keys::OUTPOST) == Some(id) || supply_of(snapshot, node).is_some_and(shares_rack);
    let launch_on_rack =
        |launch: &Launch| snapshot.supplies.iter().any(|it| it.pool.name == launch.node_pool && shares_rack(it));
    for (name, count) in slots {
        let of_type = snapshot.nodes.iter().filter(|node| node.labels.text(keys::INSTANCE_TYPE) == Some(name));
        let used = of_type.filter(|node| node_on_rack(node)).count();
        let added = all_launches(plan).filter(|it| launch_on_rack(it) && types(it).any(|it| it == name)).count();
        require!(added == 0 || used + added <= *count as usize, Slots, "{id}: {used} + {added} {name} > {count}");
    }
    Ok(())
}
