//! PersistentVolumes, their claims and classes, and CSINodes.

use serde::Deserialize;
use serde::de::IgnoredAny;
use tenon_model::{AnyOf, Condition, PersistentVolume, Requirement, Selector, StorageClass, Text, VolumeClaim, keys};

use crate::meta::Meta;
use crate::selectors::NodeSelector;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClaimManifest {
    pub metadata: Meta,
    spec: ClaimSpec,
    status: ClaimStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimSpec {
    volume_name: Option<Text>,
    storage_class_name: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimStatus {
    phase: String,
}

impl ClaimManifest {
    pub fn class(&self) -> Option<Text> {
        self.spec.storage_class_name.clone()
    }

    pub fn read(self) -> VolumeClaim {
        let unusable = self.status.phase == "Lost" || self.metadata.deletion_timestamp.is_some();
        VolumeClaim { class: self.class(), volume: self.spec.volume_name.filter(|name| !name.is_empty()), unusable }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct VolumeManifest {
    metadata: Meta,
    spec: VolumeSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeSpec {
    csi: Option<Csi>,
    aws_elastic_block_store: Option<IgnoredAny>,
    node_affinity: VolumeAffinity,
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
        let driver =
            self.spec.csi.map(|csi| csi.driver).or(self.spec.aws_elastic_block_store.map(|_| keys::EBS_DRIVER.into()));
        PersistentVolume { driver, node_affinity }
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
