//! Whether a pod's unbound claims can get their volumes on a node.

use tenon_model::{AnyOf, Attachment, Node, Storage, Text, VolumeSupply};

pub(super) fn reaches(node: &Node, terms: Option<&AnyOf>) -> bool {
    terms.is_none_or(|terms| terms.0.iter().any(|term| term.matches_by(|key| node.label(key))))
}

/// For each claim of a class that provisions nothing, the smallest free volume that suits it. `None` if one lacks that.
pub(crate) fn free_volumes<'a>(
    attachments: &[Attachment<'a>],
    node: &Node,
    storage: &'a Storage,
) -> Option<Vec<(Option<&'a Text>, &'a Text)>> {
    let mut demands: Vec<_> = attachments.iter().filter_map(|it| it.demand).collect();
    demands.retain(|it| it.supply == VolumeSupply::Static);
    demands.sort_by_key(|it| it.bytes);
    let mut chosen = Vec::new();
    for demand in demands {
        let free = storage.volumes.iter().filter(|(name, volume)| {
            demand.is_met_by(volume)
                && reaches(node, volume.node_affinity.as_ref())
                && chosen.iter().all(|(_, taken)| taken != name)
        });
        let (name, _) = free.min_by_key(|(_, volume)| (volume.claim.is_none(), volume.traits.bytes))?;
        chosen.push((demand.claim.map(|(id, _)| id), name));
    }
    Some(chosen)
}

/// Each claim is compared with the capacity on its own.
pub(super) fn has_capacity(attachments: &[Attachment<'_>], node: &Node, storage: &Storage) -> bool {
    let mut tracked = attachments.iter().filter_map(|it| it.demand).filter(|it| it.supply == VolumeSupply::Tracked);
    tracked.all(|demand| {
        let mut roomy = storage.capacities.values().filter(|it| it.class == *demand.class && it.bytes >= demand.bytes);
        roomy.any(|it| it.nodes.matches(&node.labels))
    })
}
