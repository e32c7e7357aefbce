//! Finds what is valid in a manifest but rarely meant, such as a misspelt label.

use ahash::{AHashMap, AHashSet};
use serde_json::Value;
use tenon_k8s::{Draft, FieldError};
use tenon_migrate::MISSING_LABELS;
use tenon_model::{
    Catalog, Change, Condition, INSTANCE_LABELS, LauncherKind, Node, NodeClass, NodePoolName, PROVISIONER_LABEL,
    PolicySpec, Requirement, Site, Text, did_you_mean, keys, region_of,
};

use super::origin::{Origin, subject};
use super::placeholder;

const RESOURCES: [&str; 5] = [keys::CPU, keys::MEMORY, keys::EPHEMERAL_STORAGE, keys::PODS, keys::NVIDIA_GPU];
const ANNOTATIONS: [&str; 8] = [
    "fargate",
    "surge",
    "do-not-disrupt",
    "do-not-disrupt-during",
    "do-not-evict",
    "do-not-consolidate",
    "maintenance",
    "time-zone",
];
/// Kubernetes' objects have too many fields to list, so only near misses of these are reported.
const POD_FIELDS: [&str; 7] =
    ["replicas", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "initContainers", "resources"];

/// Looks at each distinct name once, so that a slip in a large workload is one warning, found quickly.
#[derive(Default)]
pub(crate) struct PodTraps {
    seen: AHashMap<&'static str, AHashSet<Text>>,
    /// Each with the label that excuses it, should a pool or node turn out to have that label.
    found: Vec<(Option<Text>, String)>,
}

impl PodTraps {
    pub fn inspect(&mut self, draft: &Draft, value: &Value, origin: &Origin, catalog: &Catalog) {
        if let Some(why) = draft.excess {
            return self.found.push((None, origin.warning(&subject(value), "", &format!("{why}, so it gets no node"))));
        }
        let mut found = Vec::new();
        let mut is_new = |set: &'static str, name: &str| {
            let seen = self.seen.entry(set).or_default();
            !seen.contains(name) && seen.insert(name.into())
        };
        if draft.asks_for_millibytes() && is_new("memory", &format!("{}/{:?}", draft.namespace, draft.owner)) {
            found
                .push((None, "it asks for less than a kibibyte of memory; 512m is half a byte, so write 512Mi".into()));
        }

        let constraints = &draft.constraints;
        let requirements = constraints.node_terms().flat_map(|selector| &selector.0);
        let topology_keys = constraints.topology_constraints.iter().map(|rule| &rule.topology_key);
        for key in requirements.clone().map(|it| &it.key).chain(topology_keys).filter(|key| is_new("label", key)) {
            found.extend(label_trap(key).map(|message| (Some(key.clone()), message)));
        }
        for Requirement { key, condition } in requirements {
            if let Condition::In(values) | Condition::NotIn(values) = condition {
                let fresh = values.iter().filter(|value| is_new("value", &format!("{key}={value}")));
                found.extend(fresh.filter_map(|value| Some((None, value_trap(key, value, catalog)?))));
            }
        }
        for (key, _) in draft.annotations.iter().filter(|(key, _)| is_new("annotation", key)) {
            found.extend(annotation_trap(key).map(|message| (None, message)));
        }

        let opt_out = draft.annotations.get(keys::FARGATE).filter(|it| !it.eq_ignore_ascii_case("false"));
        if let Some(text) = opt_out.filter(|it| is_new("fargate", it)) {
            found.push((
                None,
                format!("{}: {text:?} has no effect; to keep pods off Fargate, write \"false\"", keys::FARGATE),
            ));
        }

        let pod = value["spec"]["template"].get("spec").unwrap_or(&value["spec"]);
        let containers = ["containers", "initContainers"].into_iter().filter_map(|list| pod[list].as_array()).flatten();
        for field in containers.clone().chain([&value["spec"], pod]).flat_map(names).filter(|it| is_new("field", it)) {
            let meant = near_miss(field, &POD_FIELDS);
            found.extend(meant.map(|meant| (None, format!("the field {field} is ignored{meant}"))));
        }
        let lists = containers.flat_map(|it| [&it["resources"]["requests"], &it["resources"]["limits"]]);
        for name in lists.flat_map(names).filter(|name| is_new("resource", name)) {
            found
                .extend(near_miss(name, &RESOURCES).map(|meant| (None, format!("{name} is no known resource{meant}"))));
        }
        let placed = |(label, message): (_, String)| (label, origin.warning(&subject(value), "", &message));
        self.found.extend(found.into_iter().map(placed));
    }

    pub fn warnings(&mut self, is_defined: impl Fn(&str) -> bool) -> Vec<String> {
        let standing = self.found.drain(..).filter(|(label, _)| !label.as_deref().is_some_and(&is_defined));
        standing.map(|(_, warning)| warning).collect()
    }
}

fn names(map: &Value) -> impl Iterator<Item = &String> {
    map.as_object().into_iter().flat_map(|fields| fields.keys())
}

fn near_miss(name: &str, known: &[&str]) -> Option<String> {
    // Other vendors' devices have names much like NVIDIA's.
    let is_known = known.contains(&name) || name == "amd.com/gpu";
    if is_known { None } else { did_you_mean(name, known.iter().copied()) }
}

fn label_trap(key: &str) -> Option<String> {
    let others = [keys::ZONE, keys::REGION, keys::CAPACITY_TYPE, keys::OS, keys::HOSTNAME, keys::KARPENTER_POOL];
    let own =
        [keys::POOL, keys::OUTPOST, keys::COMPUTE_TYPE].into_iter().chain(keys::REGISTERED).chain(keys::INITIALIZED);
    let known: Vec<&str> =
        INSTANCE_LABELS.iter().map(|(key, _)| *key).chain(others).chain(own).chain(keys::RESOLVED_LABELS).collect();
    let name = |key: &str| key.rsplit('/').next().unwrap_or(key).to_lowercase().replace(['-', '_'], "");
    let remedy = match key {
        _ if known.contains(&keys::canonical(key)) => return None,
        _ if MISSING_LABELS.contains(&key) => "; Tenon does not set it, so select by instance type or zone".into(),
        PROVISIONER_LABEL => format!("; write {} instead", keys::KARPENTER_POOL),
        // The right name under the wrong prefix is the commoner slip.
        _ => match known.iter().find(|known| key.contains('/') && name(known) == name(key)) {
            Some(meant) => format!("; did you mean {meant}?"),
            None => did_you_mean(key, known)?,
        },
    };
    Some(format!("no node has the label {key}{remedy}"))
}

fn value_trap(key: &str, value: &str, catalog: &Catalog) -> Option<String> {
    let among = |known: &[&str]| (!known.contains(&value)).then(|| format!("; use {}", known.join(" or ")));
    let remedy = match (placeholder::find(value), keys::canonical(key)) {
        (Some(found), _) => Some(format!("; {}", placeholder::remedy(found))),
        (_, keys::CAPACITY_TYPE) => among(&tenon_model::CAPACITY_TYPES),
        // Charts often list every architecture that their image is built for.
        (_, keys::ARCH) if matches!(value, "x86_64" | "x64" | "aarch64") => among(&["amd64", "arm64"]),
        (_, keys::INSTANCE_TYPE) if catalog.get(value).is_none() => similar_type(value, catalog),
        (_, keys::ZONE) if is_foreign(value, catalog) => Some(another_catalog(catalog)),
        _ => None,
    };
    Some(format!("no new node has {key}={value}{}", remedy?))
}

/// A type of a known size is more likely to be new or regional than misspelt, unless its family is a near miss.
fn similar_type(name: &str, catalog: &Catalog) -> Option<String> {
    let names = catalog.types.iter().map(|it| &*it.name);
    let (family, size) = name.split_once('.').unwrap_or_default();
    let of_size = names.clone().filter_map(|it| it.split_once('.').filter(|it| it.1 == size)).map(|it| it.0);
    let families: Vec<&str> = of_size.collect();
    let is_near = families.is_empty() || did_you_mean(family, families).is_some();
    did_you_mean(name, names).filter(|_| is_near)
}

fn region(catalog: &Catalog) -> &str {
    catalog.types.iter().find_map(|it| it.zones.first()).map_or("no region", |zone| region_of(zone))
}

/// Whether the text looks like a zone, and is of another region than the catalog's.
fn is_foreign(zone: &str, catalog: &Catalog) -> bool {
    zone.matches('-').count() >= 2
        && zone.contains(|it: char| it.is_ascii_digit())
        && region_of(zone) != region(catalog)
}

fn another_catalog(catalog: &Catalog) -> String {
    format!(
        "; the catalog is {}'s, so for another region or a newer type give --catalog the output of `tenon catalog -o csv`",
        region(catalog)
    )
}

fn annotation_trap(key: &str) -> Option<String> {
    let (_, name) = key.split_once('/')?;
    let known = ["karpenter.sh", "tenon.dev"].map(|prefix| ANNOTATIONS.map(|name| format!("{prefix}/{name}")));
    let known: Vec<&str> = known.as_flattened().iter().map(String::as_str).collect();
    let meant = near_miss(key, &known).filter(|_| did_you_mean(name, ANNOTATIONS).is_some())?;
    Some(format!("the annotation {key} has no effect{meant}"))
}

/// Nothing for other kinds.
pub(super) fn pool_traps(pool: &Value) -> Vec<FieldError> {
    let (spec, mut traps) = (&pool["spec"], Vec::new());
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let budgets = list(&spec["disruption"]["budgets"]);
    let is_limited = |reason: &str, by_schedule: bool| {
        let covers = |budget: &&Value| budget["reasons"].as_array().is_none_or(|all| all.iter().any(|it| it == reason));
        budgets.iter().filter(covers).any(|budget| budget.get("schedule").is_some() == by_schedule)
    };
    let mut open = vec!["Empty", "Underutilized", "Drifted", "Expired"];
    open.retain(|reason| is_limited(reason, true) && !is_limited(reason, false));
    if !open.is_empty() {
        traps.push(FieldError::new(
            "spec.disruption.budgets",
            format!(
                "outside the scheduled hours there is no limit for {}, as the default of 10% is replaced; add a budget without a schedule",
                open.join(", ")
            ),
        ));
    }

    for name in names(&spec["limits"]) {
        if let Some(meant) = near_miss(name, &[&RESOURCES[..], &[keys::NODES]].concat()) {
            traps.push(FieldError::new(format!("spec.limits.{name}"), format!("this limits nothing{meant}")));
        }
    }
    if spec["limits"][keys::MEMORY].as_str().is_some_and(|amount| amount.ends_with('m')) {
        traps.push(FieldError::new("spec.limits.memory", "the unit m is a thousandth of a byte; write Mi or Gi"));
    }
    for (index, requirement) in list(&spec["template"]["spec"]["requirements"]).iter().enumerate() {
        if let Some(found) = list(&requirement["values"]).iter().find_map(|value| placeholder::find(value.as_str()?)) {
            let message = format!("the value is taken literally; {}", placeholder::remedy(found));
            traps.push(FieldError::new(format!("spec.template.spec.requirements[{index}].values"), message));
        }
    }
    traps
}

/// Other projects have kinds of these names too, so a wrong group is only a warning.
pub(crate) fn skipped_trap(value: &Value) -> Option<String> {
    let group = match value["kind"].as_str()? {
        "NodePool" | "Provisioner" | "NodeOverlay" => "karpenter.sh",
        "EC2NodeClass" | "AWSNodeTemplate" => "karpenter.k8s.aws",
        "TeamPolicy" | "PlatformPolicy" | "OutpostNodeClass" | "FargateNodeClass" | "Commitment" => tenon_crd::GROUP,
        "Kustomization" if value["apiVersion"].as_str()?.starts_with("kustomize.config") => {
            return Some("its patches and other changes are not applied; give the output of `kustomize build`".into());
        }
        "SecurityGroupPolicy" => {
            return Some(
                "AWS's webhook is not run here; add the request vpc.amazonaws.com/pod-eni: 1 to its pods".into(),
            );
        }
        "Job" => "batch",
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => "apps",
        _ => return None,
    };
    Some(format!("skipped, as Tenon does not read {}; did you mean the group {group}?", value["apiVersion"]))
}

pub(crate) fn check_instance_types(catalog: &Catalog, change: &Change) -> Result<(), FieldError> {
    let check = |field: String, name: &Text| {
        if catalog.get(name).is_some() {
            return Ok(());
        }
        let remedy = similar_type(name, catalog).unwrap_or_else(|| another_catalog(catalog));
        Err(FieldError::new(field, format!("the catalog has no instance type {name:?}{remedy}")))
    };
    match change {
        Change::Pool(_, Some(pool)) if pool.class.launcher != LauncherKind::Fargate => {
            pool.requirements.0.iter().enumerate().try_for_each(|(index, requirement)| match &requirement.condition {
                Condition::In(names) if keys::canonical(&requirement.key) == keys::INSTANCE_TYPE => {
                    names.iter().enumerate().try_for_each(|(position, name)| {
                        check(format!("spec.template.spec.requirements[{index}].values[{position}]"), name)
                    })
                }
                _ => Ok(()),
            })
        }
        Change::Commitment(_, Some(it)) => it
            .terms
            .problem(catalog)
            .map_or(Ok(()), |problem| Err(FieldError::new("spec", format!("{problem}{}", another_catalog(catalog))))),
        Change::Class(_, Some(NodeClass { site: Site::Outpost { slots, .. }, .. })) => {
            slots.iter().try_for_each(|(name, _)| check(format!("spec.slots.{name}"), name))
        }
        _ => Ok(()),
    }
}

/// What is valid in a class or a Commitment, but will not be planned as its author expects.
pub(crate) fn spec_trap(value: &Value) -> Option<FieldError> {
    let spec = &value["spec"];
    if spec["placementGroupSelector"].is_object() && !value["status"]["placementGroup"].is_object() {
        let message = "only AWS knows the group's strategy and zone, so it is planned without them; plan a snapshot";
        return Some(FieldError::new("spec.placementGroupSelector", message));
    }
    let percent = spec["discountPercent"].as_f64().filter(|percent| 0.0 < *percent && *percent < 1.0)?;
    Some(FieldError::new("spec.discountPercent", format!("this is {percent}%; for a quarter off, write 25")))
}

/// A class or a pool of another region than the catalog's can launch nothing.
pub(crate) fn foreign_zones(catalog: &Catalog, change: &Change) -> Option<FieldError> {
    let (field, zones): (&str, Vec<&Text>) = match change {
        Change::Class(_, Some(NodeClass { site: Site::Region, resolved: Some(resolved), .. })) => {
            ("status.subnets", resolved.subnets.iter().map(|(_, zone)| zone).collect())
        }
        Change::Pool(_, Some(pool)) if pool.class.launcher == LauncherKind::Ec2 => {
            let listed = pool.requirements.0.iter().filter_map(|it| match &it.condition {
                Condition::In(zones) if keys::canonical(&it.key) == keys::ZONE => Some(zones),
                _ => None,
            });
            ("spec.template.spec.requirements", listed.flatten().collect())
        }
        _ => return None,
    };
    let example = zones.first().filter(|zone| placeholder::find(zone).is_none())?;
    let is_known = catalog.types.iter().flat_map(|it| it.zones.iter()).any(|zone| zones.contains(&zone));
    let message = || format!("the catalog has none of its zones, such as {example}{}", another_catalog(catalog));
    (!is_known).then(|| FieldError::new(field, message()))
}

/// No offering stands for such nodes, so nothing that rests on one is known of them.
pub(crate) fn foreign_nodes<'a>(catalog: &Catalog, nodes: impl Iterator<Item = &'a Node>) -> Option<String> {
    let known: AHashSet<&str> = catalog.types.iter().flat_map(|it| it.zones.iter()).map(|zone| &**zone).collect();
    let is_an_instance = |node: &&Node| node.label(keys::INSTANCE_TYPE).is_some_and(|name| catalog.get(name).is_some());
    let zones = nodes.filter(is_an_instance).filter_map(|node| node.label(keys::ZONE));
    let foreign: Vec<&str> = zones.filter(|zone| !known.contains(zone)).collect();
    let example = foreign.first()?;
    Some(format!(
        "nodes in zones that the catalog lacks, such as {example}: {}. They are priced as in another region, and instance \
         policies are not checked against them{}",
        foreign.len(),
        another_catalog(catalog)
    ))
}

/// A policy for a pool that does not exist governs nothing there.
pub(crate) fn unknown_pool<'a>(
    policy: &PolicySpec,
    pools: impl Iterator<Item = &'a NodePoolName> + Clone,
) -> Option<String> {
    let unknown = policy.pools.iter().find(|name| pools.clone().all(|pool| pool != *name))?;
    let meant = did_you_mean(unknown.as_str(), pools.map(NodePoolName::as_str)).unwrap_or_default();
    Some(format!("{} names the NodePool {unknown}, which is not in the input{meant}", policy.id))
}

/// An object that lacks what every whole one has is most often a patch.
pub(crate) fn suggest_kustomize(mut error: FieldError) -> FieldError {
    let lacks = |field: &&str| error.message.starts_with(&format!("the field {field} is missing"));
    if ["spec", "template", "containers", "scaleTargetRef"].iter().any(lacks) {
        error.message += ", or if this is a Kustomize patch, give the output of `kustomize build`";
    }
    error
}
