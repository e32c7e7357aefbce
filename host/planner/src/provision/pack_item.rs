//! Pods on their way to the packing core, which sees only their loads and their number.

use smallvec::SmallVec;
use tenon_pack::Load;

use crate::index::MaskId;

#[derive(Clone)]
pub(super) struct PackItem {
    pub pods: ItemPods,
    /// The offerings that would do if preferences were set aside.
    pub plain: MaskId,
    /// Whether other pods' places were decided on the assumption that these get theirs.
    pub entangled: bool,
}

#[derive(Clone)]
pub(super) enum ItemPods {
    /// Interchangeable pods.
    Each(SmallVec<[u32; 4]>),
    /// Pods that must share one node.
    Together(Vec<u32>),
    /// Units of earlier items that must share one node.
    Parts(Vec<(usize, u32)>),
}

/// An item with the load of one of its units.
pub(super) type SizedItem = (Load, PackItem);

impl PackItem {
    pub fn units(&self) -> u32 {
        match &self.pods {
            ItemPods::Each(pods) => pods.len() as u32,
            ItemPods::Together(_) | ItemPods::Parts(_) => 1,
        }
    }
}

/// Takes the pods of `contents` out of their items, from the end.
pub(super) fn take_pods(items: &mut [PackItem], contents: &[(usize, u32)], pods: &mut Vec<u32>) {
    for &(item, count) in contents {
        match &mut items[item].pods {
            ItemPods::Each(each) => pods.extend(each.drain(each.len() - count as usize..)),
            ItemPods::Together(together) => pods.append(together),
            ItemPods::Parts(parts) => {
                let parts = std::mem::take(parts);
                take_pods(items, &parts, pods);
            }
        }
    }
}

/// Calls `visit` with each pod of `contents`, or with one that stands for so many.
pub(super) fn visit_pods(items: &[PackItem], contents: &[(usize, u32)], visit: &mut dyn FnMut(u32, u32)) {
    for &(item, count) in contents {
        match &items[item].pods {
            ItemPods::Each(each) => visit(each[0], count),
            ItemPods::Together(together) => together.iter().for_each(|&pod| visit(pod, 1)),
            ItemPods::Parts(parts) => visit_pods(items, parts, visit),
        }
    }
}
