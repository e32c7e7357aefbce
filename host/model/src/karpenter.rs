//! How Karpenter marks its nodes, in each of its versions.

use crate::{Node, NodePoolName, keys};

/// What a node of v1alpha5 has in place of [`keys::KARPENTER_POOL`].
pub const PROVISIONER_LABEL: &str = "karpenter.sh/provisioner-name";

/// The NodePool or the Provisioner of a node that Karpenter launched. Tenon's nodes carry Karpenter's label too.
pub fn karpenters_pool(node: &Node) -> Option<NodePoolName> {
    let name = [keys::KARPENTER_POOL, PROVISIONER_LABEL].iter().find_map(|key| node.labels.text(key))?;
    node.labels.get(keys::POOL).is_none().then(|| name.clone().into())
}

/// Whether a node of Karpenter's has finished starting. The first Provisioners set no label for that.
pub fn is_started_by_karpenter(node: &Node) -> bool {
    let is_labelled = node.labels.get(keys::INITIALIZED[1]) == Some("true");
    is_labelled || (node.ready && node.labels.get(PROVISIONER_LABEL).is_some())
}
