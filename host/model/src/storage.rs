//! Volumes, as far as they bind pods to places.

use std::collections::BTreeMap;

use crate::{AnyOf, NodeName, Text, Volume};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Storage {
    /// By `namespace/name`.
    pub claims: BTreeMap<Text, VolumeClaim>,
    pub volumes: BTreeMap<Text, PersistentVolume>,
    pub classes: BTreeMap<Text, StorageClass>,
    /// From CSINodes: for each node, how many volumes each driver can attach.
    pub attach_limits: BTreeMap<NodeName, Vec<(Text, i64)>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VolumeClaim {
    pub volume: Option<Text>,
    /// `None` asks for the default class.
    pub class: Option<Text>,
    pub unusable: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PersistentVolume {
    pub driver: Option<Text>,
    pub node_affinity: Option<AnyOf>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageClass {
    pub driver: Text,
    pub is_default: bool,
    pub waits_for_pod: bool,
    pub node_affinity: Option<AnyOf>,
}

/// What one of a pod's volumes asks of a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment<'a> {
    /// The claim's `namespace/name`, if it exists yet.
    pub claim: Option<&'a Text>,
    pub driver: Option<&'a Text>,
    pub node_affinity: Option<&'a AnyOf>,
}

impl Storage {
    /// The error says why kube-scheduler would not place the pod on any node.
    pub fn attachment(&self, namespace: &str, volume: &Volume) -> Result<Attachment<'_>, String> {
        let find = |name: &Text| self.claims.get_key_value(&*format!("{namespace}/{name}"));
        let (id, claim) = match volume {
            Volume::Claim(name) => {
                find(name).ok_or_else(|| format!("its PersistentVolumeClaim {name} does not exist"))?
            }
            Volume::Template { claim, class } => match claim.as_ref().and_then(find) {
                Some(found) => found,
                None => return self.unbound(None, class.as_ref(), true),
            },
        };
        if claim.unusable {
            return Err(format!("its PersistentVolumeClaim {id} is lost or being deleted"));
        }
        let Some(name) = &claim.volume else { return self.unbound(Some(id), claim.class.as_ref(), false) };
        let volume =
            self.volumes.get(name).ok_or_else(|| format!("the PersistentVolume {name} of {id} does not exist"))?;
        Ok(Attachment { claim: Some(id), driver: volume.driver.as_ref(), node_affinity: volume.node_affinity.as_ref() })
    }

    fn unbound<'a>(
        &'a self,
        claim: Option<&'a Text>,
        class: Option<&Text>,
        planned: bool,
    ) -> Result<Attachment<'a>, String> {
        let found = match class {
            Some(name) => self.classes.get(name),
            None => self.classes.values().find(|class| class.is_default),
        };
        match found {
            Some(class) if class.waits_for_pod || planned => {
                Ok(Attachment { claim, driver: Some(&class.driver), node_affinity: class.node_affinity.as_ref() })
            }
            // Manifests often leave out the cluster's classes; the claim does not exist yet either.
            None if planned => Ok(Attachment { claim, driver: None, node_affinity: None }),
            Some(_) => Err(format!("its PersistentVolumeClaim {} is not bound yet", claim.map_or("", |id| id))),
            None => Err(format!(
                "its PersistentVolumeClaim {} is unbound and has no StorageClass",
                claim.map_or("", |id| id)
            )),
        }
    }
}
