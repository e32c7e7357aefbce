//! Pods on their way to the packing core, which sees only their loads and their number.

use smallvec::SmallVec;
use tenon_pack::Load;

use crate::world::MaskId;

#[derive(Clone)]
pub(super) struct Parcel {
    pub cargo: Cargo,
    /// The offerings that would do if preferences were set aside.
    pub plain: MaskId,
    /// Whether other pods' places were decided on the assumption that these get theirs.
    pub entangled: bool,
}

#[derive(Clone)]
pub(super) enum Cargo {
    /// Interchangeable pods.
    Each(SmallVec<[u32; 4]>),
    /// Pods that must share one node.
    Together(Vec<u32>),
    /// Units of earlier parcels that must share one node.
    Parts(Vec<(usize, u32)>),
}

pub(super) type Shipment = (Load, Parcel);

impl Parcel {
    pub fn units(&self) -> u32 {
        match &self.cargo {
            Cargo::Each(pods) => pods.len() as u32,
            Cargo::Together(_) | Cargo::Parts(_) => 1,
        }
    }
}

/// Takes the pods of `contents` out of their parcels, from the end.
pub(super) fn unload(parcels: &mut [Parcel], contents: &[(usize, u32)], pods: &mut Vec<u32>) {
    for &(parcel, count) in contents {
        match &mut parcels[parcel].cargo {
            Cargo::Each(each) => pods.extend(each.drain(each.len() - count as usize..)),
            Cargo::Together(together) => pods.append(together),
            Cargo::Parts(parts) => {
                let parts = std::mem::take(parts);
                unload(parcels, &parts, pods);
            }
        }
    }
}
