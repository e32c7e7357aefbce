//! What an input leaves out, and is taken to be. Each assumption is a warning.

use std::sync::Arc;

use tenon_model::{
    Change, ClassRef, ClusterResources, Condition, LauncherKind, Pool, Requirement, Selector, Site, Storage,
    StorageClass, Text, keys,
};

/// Manifests often leave out the cluster's classes.
pub(crate) fn storage_classes(storage: &mut Storage, warnings: &mut Vec<String>) {
    let unbound = storage.claims.iter().filter(|(_, claim)| claim.volume.is_none());
    let wanted: Vec<(Text, Option<Text>)> = unbound.map(|(id, claim)| (id.clone(), claim.class.clone())).collect();
    for (claim, class) in wanted {
        if class.as_deref() != Some("") && storage.class(class.as_ref()).is_none() {
            let which =
                class.as_ref().map_or("the default StorageClass".into(), |name| format!("the StorageClass {name}"));
            warnings.push(format!(
                "PersistentVolumeClaim {claim}: {which} was not given, so it is taken to provision a volume wherever its pod goes"
            ));
            storage
                .classes
                .insert(class.clone().unwrap_or_else(|| "(default)".into()), StorageClass::assumed(class.is_none()));
        }
    }
}

pub(crate) fn pool(resources: &mut ClusterResources, warnings: &mut Vec<String>) {
    if resources.pools.is_empty() {
        warnings.push("no NodePool was given, so the default is used: on-demand amd64 types of the categories c, m, r, g and p, from generation 3".into());
        resources.apply(Change::Pool("default".into(), Some(default_pool())));
        resources.classes.entry(default_pool().class).or_default();
    }
}

pub(crate) fn classes(resources: &mut ClusterResources, warnings: &mut Vec<String>) {
    for pool in resources.pools.values() {
        let (name, class) = (&pool.name, &pool.class.name);
        match resources.classes.get(&pool.class).map(|class| &class.site) {
            None if pool.class.launcher == LauncherKind::Ec2 => {
                warnings.push(format!("NodePool {name}: the EC2NodeClass {class} was not given, so nodes are sized as AL2023 with default settings"));
                resources.classes.insert(pool.class.clone(), Arc::default());
            }
            None => warnings.push(format!("NodePool {name} launches nothing: its node class {class} was not given")),
            Some(Site::Outpost { slots, .. }) if slots.is_empty() => {
                warnings.push(format!("NodePool {name} launches nothing: the OutpostNodeClass {class} lists no slots"))
            }
            Some(_) => {}
        }
    }
}

fn default_pool() -> Pool {
    let requirements = vec![
        Requirement::equals(keys::CAPACITY_TYPE, keys::ON_DEMAND),
        Requirement::equals(keys::ARCH, "amd64"),
        Requirement {
            key: "karpenter.k8s.aws/instance-category".into(),
            condition: Condition::In(["c", "m", "r", "g", "p"].map(Text::from).into()),
        },
        Requirement { key: "karpenter.k8s.aws/instance-generation".into(), condition: Condition::Gt(2) },
    ];
    Pool {
        name: "default".into(),
        class: ClassRef { launcher: LauncherKind::Ec2, name: "default".into() },
        requirements: Selector(requirements),
        ..Pool::default()
    }
}

pub(crate) fn unserved_requests(resources: &ClusterResources) -> impl Iterator<Item = String> {
    let requests = &resources.gangs.requests;
    let warning =
        |id: &tenon_model::Text| Some(format!("ProvisioningRequest {id} gets no room: {}", requests.problem(id)?));
    requests.all().keys().filter_map(warning)
}

/// A warning for each requirement that only a class's status could check.
pub(crate) fn unresolved_labels(resources: &ClusterResources) -> Vec<String> {
    let is_unresolved = |class| resources.classes.get(class).is_some_and(|it| it.resolved.is_none());
    let mut warnings = Vec::new();
    for pool in resources.pools.values().filter(|pool| is_unresolved(&pool.class)) {
        let unknown = pool.requirements.0.iter().filter(|it| tenon_model::keys::RESOLVED_LABELS.contains(&&*it.key));
        warnings.extend(unknown.map(|it| {
            format!("NodePool {} is planned without `{it}`, as only AWS knows that label; plan a snapshot", pool.name)
        }));
    }
    warnings
}
