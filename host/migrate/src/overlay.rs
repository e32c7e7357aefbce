//! NodeOverlays, whose prices become settings of `builtin:pricing`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_k8s::{Expression, FieldError, ResourceList, typed};
use tenon_model::{Catalog, Condition, INSTANCE_LABELS, InstanceType, Requirement, keys};

use crate::edit::{Manifest, new_resource};
use crate::remarks::Remarks;
use crate::resource::Resource;

const POLICY_NAME: &str = "node-overlays";
/// Labels that all the sizes of a family share.
const FAMILY_LABELS: [&str; 5] = [
    keys::INSTANCE_FAMILY,
    keys::ARCH,
    "karpenter.k8s.aws/instance-category",
    "karpenter.k8s.aws/instance-generation",
    "karpenter.k8s.aws/instance-cpu-manufacturer",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    #[serde(default)]
    requirements: Vec<Expression>,
    price: Option<Value>,
    price_adjustment: Option<String>,
    #[serde(default)]
    capacity: ResourceList,
    #[serde(default)]
    weight: u32,
}

pub(super) struct Overlay {
    source: usize,
    name: String,
    weight: u32,
    /// `None` if it sets no price, or selects in a way that the policy cannot.
    rule: Option<(Scope, Change)>,
}

/// `None` stands for all.
#[derive(Default)]
struct Scope {
    instance_types: Option<Vec<String>>,
    capacity_types: Option<Vec<&'static str>>,
    pools: Option<Vec<String>>,
}

#[derive(Clone, Copy)]
enum Change {
    Discount(f64),
    Fee(f64),
    /// It still keeps overlays of less weight off its offerings.
    Inexpressible,
}

pub(super) fn read(original: &Value, catalog: &Catalog, remarks: &mut Remarks) -> Result<Overlay, FieldError> {
    let Manifest::<Spec> { spec, .. } = typed(original)?;
    let name = original["metadata"]["name"].as_str();
    let name = name.ok_or_else(|| FieldError::new("metadata.name", "the name is missing; add one"))?;
    if !spec.capacity.is_empty() {
        let names = spec.capacity.keys().cloned().collect::<Vec<_>>().join(", ");
        remarks.lost("spec.capacity", format!("Tenon cannot add resources to a type, so no new node offers {names}"));
    }
    let rule = match change(&spec, remarks)? {
        Some(change) => scope(&spec.requirements, catalog, remarks).map(|scope| (scope, change)),
        None => None,
    };
    Ok(Overlay { source: remarks.source, name: name.into(), weight: spec.weight, rule })
}

fn change(spec: &Spec, remarks: &mut Remarks) -> Result<Option<Change>, FieldError> {
    const FIELD: &str = "spec.priceAdjustment";
    let text = match (&spec.price, &spec.price_adjustment) {
        (None, None) => return Ok(None),
        (Some(_), Some(_)) => return Err(FieldError::new(FIELD, "it excludes price; remove one of the two")),
        (Some(_), None) => {
            remarks.lost("spec.price", "builtin:pricing sets no absolute prices; put the price in a --catalog");
            return Ok(Some(Change::Inexpressible));
        }
        (None, Some(text)) => text,
    };
    let (number, is_percent) = text.strip_suffix('%').map_or((&**text, false), |number| (number, true));
    let amount = number
        .parse::<f64>()
        .ok()
        .filter(|amount| number.starts_with(['+', '-']) && amount.is_finite() && (!is_percent || *amount >= -100.0));
    let amount = amount.ok_or_else(|| {
        FieldError::new(FIELD, format!("{text:?} is no adjustment; write a signed one, such as \"-10%\" or \"+0.05\""))
    })?;
    Ok(Some(match is_percent {
        true if amount <= 0.0 => Change::Discount(amount.abs()),
        false if amount >= 0.0 => Change::Fee(amount),
        _ => {
            remarks.lost(FIELD, format!("builtin:pricing cannot express {text}; write a policy with a pricing hook"));
            Change::Inexpressible
        }
    }))
}

fn scope(expressions: &[Expression], catalog: &Catalog, remarks: &mut Remarks) -> Option<Scope> {
    let (mut scope, mut by_type) = (Scope::default(), Vec::new());
    for (index, requirement) in expressions.iter().map(Expression::requirement).enumerate() {
        let key = keys::canonical(&requirement.key);
        match (key, &requirement.condition) {
            (keys::CAPACITY_TYPE, _) => {
                let all = || tenon_model::CAPACITY_TYPES.to_vec();
                scope.capacity_types.get_or_insert_with(all).retain(|it| requirement.admits(Some(it)));
            }
            (keys::KARPENTER_POOL, Condition::In(names)) => {
                let named = || names.iter().map(ToString::to_string).collect();
                scope.pools.get_or_insert_with(named).retain(|it| requirement.admits(Some(it)));
            }
            _ if INSTANCE_LABELS.iter().any(|(known, _)| *known == key) => by_type.push(requirement),
            _ => {
                let message = format!("builtin:pricing cannot select by `{requirement}`, so the overlay is left out");
                remarks.lost(&format!("spec.requirements[{index}]"), message + "; write a policy with a pricing hook");
                return None;
            }
        }
    }
    scope.instance_types = (!by_type.is_empty()).then(|| globs(&by_type, catalog, remarks));
    // To the policy, an empty list would mean everything.
    let lengths = [&scope.instance_types, &scope.pools].map(|list| list.as_ref().map(Vec::len));
    if lengths.contains(&Some(0)) || scope.capacity_types.as_ref().is_some_and(Vec::is_empty) {
        remarks.lost("spec.requirements", "they match nothing in the catalog, so the overlay is left out");
        return None;
    }
    Some(scope)
}

/// The policy selects by name, so the catalog has to say which names the requirements stand for.
fn globs(requirements: &[Requirement], catalog: &Catalog, remarks: &mut Remarks) -> Vec<String> {
    let admits = |requirement: &Requirement, instance: &InstanceType| {
        let label = INSTANCE_LABELS.iter().find(|(key, _)| *key == keys::canonical(&requirement.key));
        requirement.admits(label.and_then(|(_, read)| read(instance)).as_deref())
    };
    for requirement in requirements {
        match (&requirement.condition, keys::canonical(&requirement.key)) {
            (Condition::In(names), key @ (keys::INSTANCE_TYPE | keys::INSTANCE_FAMILY)) => {
                let is_known = |name: &str| {
                    catalog
                        .types
                        .iter()
                        .any(|it| if key == keys::INSTANCE_FAMILY { it.family() == name } else { &*it.name == name })
                };
                for name in names.iter().filter(|name| !is_known(name)) {
                    remarks.check("spec.requirements", format!("{name} is left out; pass a --catalog that has it"));
                }
            }
            _ => remarks.check(
                "spec.requirements",
                format!("`{requirement}` became a list of the catalog's types; add newer ones as they appear"),
            ),
        }
    }
    let by_family = requirements.iter().all(|it| FAMILY_LABELS.contains(&keys::canonical(&it.key)));
    let selected = catalog.types.iter().filter(|instance| requirements.iter().all(|it| admits(it, instance)));
    let globs = selected.map(|it| if by_family { format!("{}.*", it.family()) } else { it.name.to_string() });
    globs.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Pricing policies compound while overlays do not, so no pool may get more than one policy.
pub(super) fn policies(overlays: Vec<Overlay>, pools: &[Resource], remarks: &mut Remarks) -> Vec<Resource> {
    let mut named = BTreeMap::new();
    for overlay in overlays {
        let source = overlay.source;
        if named.insert(overlay.name.clone(), overlay).is_some() {
            remarks.about(source).lost("", "the name appears again; this one replaces the earlier");
        }
    }
    let mut overlays: Vec<Overlay> = named.into_values().collect();
    overlays.sort_by_key(|overlay| Reverse(overlay.weight));
    let mut rules: Vec<(usize, Scope, Change)> =
        overlays.into_iter().filter_map(|it| it.rule.map(|(scope, change)| (it.source, scope, change))).collect();

    if let [(source, Scope { instance_types: None, capacity_types: None, pools }, Change::Fee(fee))] = &rules[..] {
        return vec![policy(POLICY_NAME, json!({"feePerNodeHour": fee}), pools.as_deref(), *source, remarks)];
    }
    for (source, _, change) in rules.iter_mut().filter(|(.., change)| matches!(change, Change::Fee(_))) {
        let message =
            "builtin:pricing adds a fee to all of a pool's nodes or to none; write a policy with a pricing hook";
        remarks.about(*source).lost("spec.priceAdjustment", message);
        *change = Change::Inexpressible;
    }

    let singled_out: BTreeSet<&str> =
        rules.iter().flat_map(|(_, scope, _)| scope.pools.iter().flatten().map(String::as_str)).collect();
    let others: Vec<String> =
        pools.iter().map(Resource::name).filter(|name| !singled_out.contains(name)).map(Into::into).collect();
    let mut policies = Vec::new();
    if let Some((source, config)) = discounts(&rules, None) {
        if singled_out.is_empty() {
            policies.push(policy(POLICY_NAME, config, None, source, remarks));
        } else {
            let message = "as other overlays name pools, it applies to the input's pools alone; add any others";
            remarks.about(source).check("", message);
            policies.extend((!others.is_empty()).then(|| policy(POLICY_NAME, config, Some(&others), source, remarks)));
        }
    }
    for pool in singled_out {
        if let Some((source, config)) = discounts(&rules, Some(pool)) {
            policies.push(policy(&format!("{POLICY_NAME}-{pool}"), config, Some(&[pool.to_owned()]), source, remarks));
        }
    }
    policies
}

/// The config for one pool, or for those that no overlay names, and its last overlay.
fn discounts(rules: &[(usize, Scope, Change)], pool: Option<&str>) -> Option<(usize, Value)> {
    let covers = |scope: &Scope| scope.pools.as_ref().is_none_or(|names| names.iter().any(|it| Some(&**it) == pool));
    let rules: Vec<_> = rules.iter().filter(|(_, scope, _)| covers(scope)).collect();
    let last = rules.iter().rposition(|(.., change)| matches!(change, Change::Discount(_)))?;
    let discounts = rules[..=last].iter().map(|(_, scope, change)| {
        let percent = if let Change::Discount(percent) = change { *percent } else { 0.0 };
        json!({"instanceTypes": scope.instance_types, "capacityTypes": scope.capacity_types, "percent": percent})
    });
    let mut config = json!({"discounts": discounts.collect::<Vec<_>>()});
    tenon_k8s::drop_nulls(&mut config);
    Some((rules[last].0, config))
}

fn policy(name: &str, config: Value, pools: Option<&[String]>, source: usize, remarks: &mut Remarks) -> Resource {
    remarks.about(source).note("", format!("the overlays' prices are in the PlatformPolicy {name}, by weight"));
    let mut spec = json!({"module": "builtin:pricing", "config": config, "nodePools": pools});
    tenon_k8s::drop_nulls(&mut spec);
    Resource::new(new_resource("PlatformPolicy", name, spec), source, &[])
}
