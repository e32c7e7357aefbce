//! A cluster's DeviceClasses, ResourceClaims and ResourceSlices.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::{
    ClaimSpec, DeviceClass, DeviceRequest, NodeName, PodClaim, ResourceClaim, ResourceSlice, Shape, Subrequest, Text,
    keys,
};

#[derive(Clone, Debug, Default)]
pub struct DynamicResources {
    pub classes: BTreeMap<Text, DeviceClass>,
    /// These and the templates are by `namespace/name`.
    pub claims: BTreeMap<Text, ResourceClaim>,
    pub templates: BTreeMap<Text, ClaimSpec>,
    slices: BTreeMap<Text, ResourceSlice>,
    slices_by_node: BTreeMap<NodeName, BTreeSet<Text>>,
    /// Each driver's slices by what is unsupported in them, so those that Tenon can plan come first.
    slices_by_driver: BTreeMap<Text, BTreeSet<(Option<&'static str>, Text)>>,
}

/// One of the claims that a pod needs.
pub struct Claimed<'a> {
    /// The `namespace/name` of a ResourceClaim that the pod names itself.
    pub shared_as: Option<&'a Text>,
    pub spec: Cow<'a, ClaimSpec>,
}

impl DynamicResources {
    pub fn slices(&self) -> &BTreeMap<Text, ResourceSlice> {
        &self.slices
    }

    /// Says whether that changed anything.
    pub fn put_slice(&mut self, name: Text, slice: Option<ResourceSlice>) -> bool {
        let old = self.slices.remove(&name);
        if let Some(old) = &old {
            old.node.iter().for_each(|node| unlist(&mut self.slices_by_node, node, &name));
            unlist(&mut self.slices_by_driver, &old.driver, &(old.unsupported, name.clone()));
        }
        let has_changed = old != slice;
        if let Some(new) = slice {
            new.node
                .iter()
                .for_each(|node| _ = self.slices_by_node.entry(node.clone()).or_default().insert(name.clone()));
            self.slices_by_driver.entry(new.driver.clone()).or_default().insert((new.unsupported, name.clone()));
            self.slices.insert(name, new);
        }
        has_changed
    }

    pub fn slice_names_on(&self, node: &NodeName) -> impl Iterator<Item = &Text> + Clone + use<'_> {
        self.slices_by_node.get(node).into_iter().flatten()
    }

    /// The node's slices, but for those of a pool that its driver is still writing.
    pub fn slices_on(&self, node: &NodeName) -> impl Iterator<Item = &ResourceSlice> + use<'_> {
        let all = self.slice_names_on(node).map(|name| &self.slices[name]);
        all.clone().filter(move |slice| {
            let of_pool = || all.clone().filter(|it| (&it.driver, &it.pool) == (&slice.driver, &slice.pool));
            of_pool().all(|it| it.generation <= slice.generation)
                && of_pool().filter(|it| it.generation == slice.generation).count() >= slice.slice_count
        })
    }

    /// Whether the node has published devices of the driver with this name, or of a class that stands for this resource.
    pub fn serves(&self, node: &NodeName, name: &str) -> bool {
        let stands_for_it = |driver: &str| {
            let mut classes = self.classes.values();
            classes.any(|class| class.extended_resource.as_deref() == Some(name) && class.names_driver(driver))
        };
        self.slices_on(node).any(|it| !it.devices.is_empty() && (&*it.driver == name || stands_for_it(&it.driver)))
    }

    /// The claims that a pod needs, or why Tenon cannot plan them.
    pub fn claims_of(&self, shape: &Shape) -> Result<Vec<Claimed<'_>>, String> {
        let mut all = Vec::new();
        for claim in &shape.constraints.resource_claims {
            let (PodClaim::Named(name) | PodClaim::Template(name)) = claim;
            let id = format!("{}/{name}", shape.namespace);
            let (kind, found) = match claim {
                PodClaim::Named(_) => {
                    ("ResourceClaim", self.claims.get_key_value(&*id).map(|(id, it)| (Some(id), &it.spec)))
                }
                PodClaim::Template(_) => ("ResourceClaimTemplate", self.templates.get(&*id).map(|spec| (None, spec))),
            };
            let (shared_as, spec) = found
                .ok_or_else(|| format!("its resourceClaims name the {kind} {name}, which resource.k8s.io/v1 lacks"))?;
            self.check(spec).map_err(|why| format!("its {kind} {name} {why}"))?;
            if shared_as.is_none() || all.iter().all(|it: &Claimed<'_>| it.shared_as != shared_as) {
                all.push(Claimed { shared_as, spec: Cow::Borrowed(spec) });
            }
        }
        for (resource, count) in shape.requests.iter().filter(|(_, count)| *count > 0) {
            let Some(class) = resource.strip_prefix(keys::DEVICE_CLASS_PREFIX) else { continue };
            let count = Some(count.try_into().unwrap_or(u32::MAX));
            let subrequests = vec![Subrequest { class: class.into(), count, ..Subrequest::default() }];
            let spec = ClaimSpec {
                requests: vec![DeviceRequest { name: resource.clone(), subrequests }],
                ..ClaimSpec::default()
            };
            self.check(&spec).map_err(|why| format!("its request for {resource} {why}"))?;
            all.push(Claimed { shared_as: None, spec: Cow::Owned(spec) });
        }
        Ok(all)
    }

    /// The error completes a sentence about the claim.
    fn check(&self, spec: &ClaimSpec) -> Result<(), String> {
        if let Some(field) = &spec.unsupported {
            return Err(format!("has {field}, which Tenon cannot plan"));
        }
        for Subrequest { class: name, .. } in spec.requests.iter().flat_map(|it| &it.subrequests) {
            let class =
                self.classes.get(name).ok_or_else(|| format!("names the DeviceClass {name}, which does not exist"))?;
            for (driver, slices) in self.slices_by_driver.iter().filter(|(driver, _)| class.names_driver(driver)) {
                if let Some((Some(field), _)) = slices.first() {
                    return Err(format!(
                        "needs devices of {driver}, whose ResourceSlices have {field}, which Tenon cannot plan"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Whether a node could be planned for such a pod at all.
    pub fn can_plan(&self, shape: &Shape) -> bool {
        shape.constraints.unsupported.is_none() && self.claims_of(shape).is_ok()
    }

    /// About how many of NVIDIA's devices the pod claims. It takes each request's first choice, and `All` as one.
    pub fn claimed_gpus(&self, shape: &Shape) -> i64 {
        if !shape.has_claims() {
            return 0;
        }
        let claims = self.claims_of(shape).unwrap_or_default();
        let firsts = claims.iter().flat_map(|it| &it.spec.requests).filter_map(|it| it.subrequests.first());
        let of_nvidia = firsts.filter(|it| self.classes[&it.class].names_driver(keys::NVIDIA_DRIVER));
        of_nvidia.map(|it| i64::from(it.count.unwrap_or(1))).sum()
    }
}

/// An empty list is not kept.
fn unlist<K: Ord, V: Ord>(lists: &mut BTreeMap<K, BTreeSet<V>>, key: &K, value: &V) {
    if lists.get_mut(key).is_some_and(|list| list.remove(value) && list.is_empty()) {
        lists.remove(key);
    }
}
