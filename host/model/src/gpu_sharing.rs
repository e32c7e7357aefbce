//! How a class's NVIDIA GPUs are shared: by time-slicing, by MIG, or by both.

use crate::{InstanceType, keys};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuSharing {
    /// How many pods take turns on each card or partition.
    pub replicas: Option<u32>,
    /// One of [`MIG_PARTITIONS`].
    pub partitions: Option<u32>,
}

/// The numbers of equal parts that every card with MIG can be split into.
pub const MIG_PARTITIONS: [u32; 3] = [2, 3, 7];

/// A card that has MIG.
pub struct MigCard {
    /// As Bottlerocket's settings name it.
    pub model: &'static str,
    /// For each of [`MIG_PARTITIONS`].
    profiles: [&'static str; 3],
}

/// The smaller of two cards with one name comes first.
pub const MIG_CARDS: [MigCard; 6] = [
    MigCard { model: "a100.40gb", profiles: ["3g.20gb", "2g.10gb", "1g.5gb"] },
    MigCard { model: "a100.80gb", profiles: ["3g.40gb", "2g.20gb", "1g.10gb"] },
    MigCard { model: "h100.80gb", profiles: ["3g.40gb", "2g.20gb", "1g.10gb"] },
    MigCard { model: "h200.141gb", profiles: ["3g.71gb", "2g.35gb", "1g.18gb"] },
    MigCard { model: "b200.180gb", profiles: ["3g.90gb", "2g.45gb", "1g.23gb"] },
    MigCard { model: "b300.269gb", profiles: ["3g.135gb", "2g.67gb", "1g.34gb"] },
];

/// The gibibytes in the name of a card or a profile, such as 20 for `3g.20gb`.
pub fn gibibytes_in(name: &str) -> u32 {
    name.rsplit('.').next().and_then(|size| size.strip_suffix("gb")?.parse().ok()).unwrap_or(0)
}

impl GpuSharing {
    /// The MIG profile that the type's cards get, with how many partitions each then has. `None` if they stay whole.
    pub fn profile_of(self, instance: &InstanceType) -> Option<(&'static str, u32)> {
        let (position, partitions) =
            MIG_PARTITIONS.into_iter().enumerate().find(|(_, it)| Some(*it) == self.partitions)?;
        let is_its = |card: &&MigCard| {
            card.model.split('.').next() == Some(&instance.gpus.name)
                && instance.gpu_memory_mib <= gibibytes_in(card.model) * 1024
        };
        Some((MIG_CARDS.iter().find(is_its)?.profiles[position], partitions))
    }

    /// How many `nvidia.com/gpu` the device plugin makes of each of the type's cards.
    pub fn shares_of(self, instance: &InstanceType) -> i64 {
        i64::from(self.profile_of(instance).map_or(1, |(_, partitions)| partitions) * self.replicas.unwrap_or(1))
    }

    /// The node labels by which NVIDIA's DaemonSets choose among their configurations.
    pub fn labels(self) -> impl Iterator<Item = (&'static str, String)> {
        let slicing = self.replicas.map(|count| (keys::NVIDIA_PLUGIN_CONFIG, format!("time-slicing-{count}")));
        slicing.into_iter().chain(self.partitions.map(|count| (keys::NVIDIA_MIG_CONFIG, format!("partitions-{count}"))))
    }
}
