//! Volumes, as far as they bind pods to places.

use std::collections::BTreeMap;

use crate::{AnyOf, Labels, NodeName, Selector, Text, Volume, keys};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Storage {
    /// By `namespace/name`.
    pub claims: BTreeMap<Text, VolumeClaim>,
    pub volumes: BTreeMap<Text, PersistentVolume>,
    pub classes: BTreeMap<Text, StorageClass>,
    /// From CSINodes: for each node, how many volumes each driver can attach.
    pub attach_limits: BTreeMap<NodeName, Vec<(Text, i64)>>,
    /// From CSIDrivers: whether each publishes its capacity.
    pub tracks_capacity: BTreeMap<Text, bool>,
    /// By `namespace/name`.
    pub capacities: BTreeMap<Text, StorageCapacity>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VolumeClaim {
    pub volume: Option<Text>,
    /// `None` asks for the default class.
    pub class: Option<Text>,
    pub unusable: bool,
    pub traits: VolumeTraits,
    /// The labels that a volume must have.
    pub selector: Selector,
}

/// What a claim asks for, or what a volume has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VolumeTraits {
    pub bytes: i64,
    pub access_modes: Vec<Text>,
    pub is_block: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PersistentVolume {
    pub driver: Option<Text>,
    pub node_affinity: Option<AnyOf>,
    pub class: Option<Text>,
    pub traits: VolumeTraits,
    pub labels: Labels,
    /// The claim that it is bound to or kept for, as `namespace/name`.
    pub claim: Option<Text>,
    /// It is released, has failed, or is being deleted.
    pub unusable: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageClass {
    pub driver: Text,
    pub is_default: bool,
    pub waits_for_pod: bool,
    pub node_affinity: Option<AnyOf>,
}

/// A CSIStorageCapacity: the largest volume of a class that can be made for some nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct StorageCapacity {
    pub class: Text,
    pub nodes: Selector,
    pub bytes: i64,
}

/// What one of a pod's volumes asks of a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attachment<'a> {
    /// The claim's `namespace/name`, if it exists yet.
    pub claim: Option<&'a Text>,
    pub driver: Option<&'a Text>,
    pub node_affinity: Option<&'a AnyOf>,
    /// It is an EBS volume in the region, which no Outpost can attach.
    pub is_regional: bool,
    /// Set if the claim is unbound, and its class cannot supply a volume everywhere.
    pub demand: Option<VolumeDemand<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VolumeDemand<'a> {
    pub class: &'a Text,
    pub supply: VolumeSupply,
    pub bytes: i64,
    /// With its `namespace/name`.
    pub claim: Option<(&'a Text, &'a VolumeClaim)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VolumeSupply {
    /// The class provisions nothing, so a free PersistentVolume must exist.
    Static,
    /// A CSIStorageCapacity must say that there is room for it.
    Tracked,
}

impl VolumeDemand<'_> {
    /// Whether kube-scheduler could bind the claim to this volume, on a node that reaches it.
    pub fn is_met_by(&self, volume: &PersistentVolume) -> bool {
        let has = &volume.traits;
        let suits = |(_, claim): (_, &VolumeClaim)| {
            claim.traits.is_block == has.is_block
                && claim.traits.access_modes.iter().all(|mode| has.access_modes.contains(mode))
                && claim.selector.matches(&volume.labels)
        };
        let is_free = volume.claim.as_ref().is_none_or(|holder| self.claim.is_some_and(|(id, _)| id == holder));
        volume.class.as_ref() == Some(self.class)
            && is_free
            && !volume.unusable
            && has.bytes >= self.bytes
            && self.claim.is_none_or(suits)
    }
}

impl StorageClass {
    /// What a class that the manifests leave out is taken to be.
    pub fn assumed(is_default: bool) -> Self {
        Self { driver: keys::EBS_DRIVER.into(), is_default, waits_for_pod: true, node_affinity: None }
    }
}

impl Storage {
    /// The error says why kube-scheduler would not place the pod on any node.
    pub fn attachment(&self, namespace: &str, volume: &Volume) -> Result<Attachment<'_>, String> {
        let find = |name: &Text| self.claims.get_key_value(&*format!("{namespace}/{name}"));
        let (id, claim) = match volume {
            Volume::Claim(name) => {
                find(name).ok_or_else(|| format!("its PersistentVolumeClaim {name} does not exist"))?
            }
            Volume::Template { claim, class, bytes } => match claim.as_ref().and_then(find) {
                Some(found) => found,
                // Manifests often leave out the cluster's classes; the claim does not exist yet either.
                None => {
                    return Ok(self.class(class.as_ref()).map(|it| self.unbound(it, *bytes, None)).unwrap_or_default());
                }
            },
        };
        if claim.unusable {
            return Err(format!("its PersistentVolumeClaim {id} is lost or being deleted"));
        }
        if let Some(name) = &claim.volume {
            let volume =
                self.volumes.get(name).ok_or_else(|| format!("the PersistentVolume {name} of {id} does not exist"))?;
            let (driver, node_affinity) = (volume.driver.as_ref(), volume.node_affinity.as_ref());
            let mut required = node_affinity.iter().flat_map(|terms| &terms.0).flat_map(|term| &term.0);
            let is_regional =
                driver.is_some_and(|it| &**it == keys::EBS_DRIVER) && required.all(|it| &*it.key != keys::EBS_OUTPOST);
            return Ok(Attachment { claim: Some(id), driver, node_affinity, is_regional, demand: None });
        }
        let why = match (self.class(claim.class.as_ref()), claim.class.as_deref()) {
            (Some(class), _) if class.1.waits_for_pod => {
                return Ok(self.unbound(class, claim.traits.bytes, Some((id, claim))));
            }
            (Some(_), _) | (None, Some("")) => "is not bound yet".into(),
            (None, Some(name)) => format!("asks for the StorageClass {name}, which does not exist"),
            (None, None) => "names no StorageClass, and none is the default".into(),
        };
        Err(format!("its PersistentVolumeClaim {id} {why}"))
    }

    /// The class of that name, or else the default one.
    pub fn class(&self, name: Option<&Text>) -> Option<(&Text, &StorageClass)> {
        match name {
            Some(name) => self.classes.get_key_value(name),
            None => self.classes.iter().find(|(_, class)| class.is_default),
        }
    }

    fn unbound<'a>(
        &'a self,
        (name, class): (&'a Text, &'a StorageClass),
        bytes: i64,
        claim: Option<(&'a Text, &'a VolumeClaim)>,
    ) -> Attachment<'a> {
        let supply = match &*class.driver {
            keys::NO_PROVISIONER => Some(VolumeSupply::Static),
            driver => (class.waits_for_pod && self.tracks_capacity.get(driver) == Some(&true))
                .then_some(VolumeSupply::Tracked),
        };
        Attachment {
            claim: claim.map(|(id, _)| id),
            driver: Some(&class.driver),
            // `allowedTopologies` only says where volumes are made.
            node_affinity: class.node_affinity.as_ref().filter(|_| supply != Some(VolumeSupply::Static)),
            is_regional: false,
            demand: supply.map(|supply| VolumeDemand { class: name, supply, bytes, claim }),
        }
    }
}
