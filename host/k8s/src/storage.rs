//! PersistentVolumes, their claims and classes, and what CSI drivers publish.

use serde::Deserialize;
use serde::de::IgnoredAny;
use tenon_model::{
    AnyOf, Condition, PersistentVolume, Requirement, Selector, StorageCapacity, StorageClass, Text, Volume,
    VolumeClaim, VolumeTraits, keys,
};

use crate::meta::Meta;
use crate::scalars::{Quantity, labels};
use crate::selectors::{LabelSelector, NodeSelector};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClaimManifest {
    pub metadata: Meta,
    spec: ClaimSpec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimSpec {
    volume_name: Option<Text>,
    storage_class_name: Option<Text>,
    resources: ClaimResources,
    access_modes: Vec<Text>,
    volume_mode: String,
    selector: LabelSelector,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimResources {
    requests: Size,
}

#[derive(Default, Deserialize)]
struct Size {
    storage: Option<Quantity>,
}

impl Size {
    fn bytes(&self) -> i64 {
        self.storage.as_ref().map_or(0, |it| it.amount("storage"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    phase: String,
}

impl ClaimManifest {
    pub fn class(&self) -> Option<Text> {
        self.spec.storage_class_name.clone()
    }

    /// The volume of a pod that gets a claim made from this one.
    pub fn as_template(&self, claim: Option<Text>) -> Volume {
        Volume::Template { claim, class: self.class(), bytes: self.spec.resources.requests.bytes() }
    }

    pub fn read(self) -> VolumeClaim {
        let Self { metadata, spec, status } = self;
        let (bytes, is_block) = (spec.resources.requests.bytes(), spec.volume_mode == "Block");
        VolumeClaim {
            class: spec.storage_class_name,
            volume: spec.volume_name.filter(|name| !name.is_empty()),
            unusable: status.phase == "Lost" || metadata.deletion_timestamp.is_some(),
            traits: VolumeTraits { bytes, access_modes: spec.access_modes, is_block },
            selector: spec.selector.selector(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct VolumeManifest {
    metadata: Meta,
    spec: VolumeSpec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeSpec {
    csi: Option<Csi>,
    aws_elastic_block_store: Option<IgnoredAny>,
    node_affinity: VolumeAffinity,
    storage_class_name: Option<Text>,
    capacity: Size,
    access_modes: Vec<Text>,
    volume_mode: String,
    claim_ref: Option<Meta>,
}

#[derive(Deserialize)]
struct Csi {
    driver: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VolumeAffinity {
    required: Option<NodeSelector>,
}

impl VolumeManifest {
    pub fn read(self) -> PersistentVolume {
        // Volumes older than node affinity state their zones in a label.
        let labelled = || {
            let (_, zones) = self.metadata.labels.iter().find(|(key, _)| keys::canonical(key) == keys::ZONE)?;
            let condition = Condition::In(zones.0.split("__").map(Text::from).collect());
            Some(AnyOf(vec![Selector(vec![Requirement { key: keys::ZONE.into(), condition }])]))
        };
        let node_affinity = self.spec.node_affinity.required.as_ref().map(NodeSelector::terms).or_else(labelled);
        let Self { metadata, spec, status } = self;
        let (bytes, is_block) = (spec.capacity.bytes(), spec.volume_mode == "Block");
        PersistentVolume {
            driver: spec.csi.map(|csi| csi.driver).or(spec.aws_elastic_block_store.map(|_| keys::EBS_DRIVER.into())),
            node_affinity,
            class: spec.storage_class_name,
            traits: VolumeTraits { bytes, access_modes: spec.access_modes, is_block },
            labels: labels(&metadata.labels),
            claim: spec.claim_ref.map(|claim| claim.id()),
            unusable: matches!(&*status.phase, "Released" | "Failed") || metadata.deletion_timestamp.is_some(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassManifest {
    metadata: Meta,
    provisioner: Text,
    volume_binding_mode: String,
    allowed_topologies: Vec<Topology>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Topology {
    match_label_expressions: Vec<TopologyExpression>,
}

#[derive(Deserialize)]
struct TopologyExpression {
    key: Text,
    values: Vec<Text>,
}

impl ClassManifest {
    pub fn read(self) -> StorageClass {
        let requirement = |it: TopologyExpression| Requirement { key: it.key, condition: Condition::In(it.values) };
        let terms = self
            .allowed_topologies
            .into_iter()
            .map(|term| Selector(term.match_label_expressions.into_iter().map(requirement).collect()));
        StorageClass {
            driver: if &*self.provisioner == "kubernetes.io/aws-ebs" {
                keys::EBS_DRIVER.into()
            } else {
                self.provisioner
            },
            is_default: self
                .metadata
                .annotations
                .get("storageclass.kubernetes.io/is-default-class")
                .is_some_and(|value| value.0 == "true"),
            waits_for_pod: self.volume_binding_mode == "WaitForFirstConsumer",
            node_affinity: Some(AnyOf(terms.collect())).filter(|terms| !terms.0.is_empty()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CsiNodeManifest {
    spec: CsiNodeSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CsiNodeSpec {
    drivers: Vec<Driver>,
}

#[derive(Deserialize)]
struct Driver {
    name: Text,
    allocatable: Option<DriverLimit>,
}

#[derive(Deserialize)]
struct DriverLimit {
    count: Option<u32>,
}

impl CsiNodeManifest {
    pub fn read(self) -> Vec<(Text, i64)> {
        self.spec
            .drivers
            .into_iter()
            .filter_map(|driver| Some((driver.name, i64::from(driver.allocatable?.count?))))
            .collect()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CapacityManifest {
    storage_class_name: Text,
    node_topology: Option<LabelSelector>,
    capacity: Option<Quantity>,
    maximum_volume_size: Option<Quantity>,
}

impl CapacityManifest {
    pub fn read(self) -> StorageCapacity {
        StorageCapacity {
            class: self.storage_class_name,
            nodes: self.node_topology.as_ref().map_or_else(Selector::nothing, LabelSelector::selector),
            bytes: Size { storage: self.maximum_volume_size.or(self.capacity) }.bytes(),
        }
    }
}
