//! Instance types, their list prices and the labels that describe them.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Text, keys};

/// The share of the on-demand price that spot is taken to cost when no live prices are known.
pub const OFFLINE_SPOT_SHARE: f64 = 0.4;
/// The share that dedicated tenancy is taken to add when no live price is known.
pub const DEDICATED_PREMIUM: f64 = 0.1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// In order of name.
    pub types: Vec<Arc<InstanceType>>,
}

impl Catalog {
    pub fn get(&self, name: &str) -> Option<&Arc<InstanceType>> {
        self.types.binary_search_by(|held| (*held.name).cmp(name)).ok().map(|index| &self.types[index])
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct InstanceType {
    pub name: Text,
    pub architecture: Text,
    pub cpu_millis: u32,
    pub cpu_manufacturer: Text,
    pub memory_mib: u32,
    pub gpus: Devices,
    /// Per GPU.
    pub gpu_memory_mib: u32,
    /// Its GPU is a slice of a card.
    pub has_fractional_gpu: bool,
    pub accelerators: Devices,
    pub local_nvme_gb: u32,
    pub hypervisor: Text,
    pub bare_metal: bool,
    pub burstable: bool,
    pub network_mbps: u32,
    pub ebs_mbps: u32,
    pub network_interfaces: u32,
    pub addresses_per_interface: u32,
    /// How many of its pods can have security groups of their own.
    pub branch_interfaces: u32,
    pub efa_interfaces: u32,
    pub network_cards: u32,
    /// With the root volume. 0 if unknown.
    pub ebs_attachments: u32,
    /// Whether each network interface after the first takes one of those.
    pub shares_attachments: bool,
    pub clock_mhz: u32,
    pub encrypts_in_transit: bool,
    pub has_nitro_enclaves: bool,
    pub has_nested_virtualization: bool,
    /// Of placement groups.
    pub placement_strategies: Vec<Text>,
    pub spot_supported: bool,
    pub zones: Vec<Text>,
    /// It has no list price, as a type that is sold only in Capacity Blocks. So only a reservation offers it.
    pub is_unpriced: bool,
    pub on_demand_price: f64,
    pub dedicated_price: Option<f64>,
    /// By zone. Empty when no live prices are known.
    pub spot_prices: Vec<(Text, f64)>,
    /// Of one spot instance, by the Spot Advisor. Zero if that is not known.
    pub interruptions_per_hour: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Devices {
    pub count: u32,
    pub manufacturer: Text,
    pub name: Text,
}

pub type Describe = for<'a> fn(&'a InstanceType) -> Option<Cow<'a, str>>;

fn word(text: &str) -> Option<Cow<'_, str>> {
    (!text.is_empty()).then_some(Cow::Borrowed(text))
}

fn number(value: u32) -> Option<Cow<'static, str>> {
    (value > 0).then(|| value.to_string().into())
}

fn flag(holds: bool) -> Option<Cow<'static, str>> {
    word(if holds { "true" } else { "false" })
}

/// Each label that follows from the instance type, with how to read its value.
pub const INSTANCE_LABELS: [(&str, Describe); 25] = [
    (keys::INSTANCE_TYPE, |it| word(&it.name)),
    (keys::ARCH, |it| word(&it.architecture)),
    ("karpenter.k8s.aws/instance-category", |it| word(it.category())),
    ("karpenter.k8s.aws/instance-generation", |it| number(it.generation())),
    (keys::INSTANCE_FAMILY, |it| word(it.family())),
    ("karpenter.k8s.aws/instance-size", |it| word(it.name.split_once('.').map_or("", |(_, size)| size))),
    ("karpenter.k8s.aws/instance-cpu", |it| number(it.cpu_millis / 1000)),
    ("karpenter.k8s.aws/instance-cpu-manufacturer", |it| word(&it.cpu_manufacturer)),
    ("karpenter.k8s.aws/instance-memory", |it| number(it.memory_mib)),
    ("karpenter.k8s.aws/instance-ebs-bandwidth", |it| number(it.ebs_mbps)),
    ("karpenter.k8s.aws/instance-network-bandwidth", |it| number(it.network_mbps)),
    ("karpenter.k8s.aws/instance-local-nvme", |it| number(it.local_nvme_gb)),
    ("karpenter.k8s.aws/instance-gpu-name", |it| word(&it.gpus.name)),
    ("karpenter.k8s.aws/instance-gpu-manufacturer", |it| word(&it.gpus.manufacturer)),
    ("karpenter.k8s.aws/instance-gpu-count", |it| number(it.gpus.count)),
    ("karpenter.k8s.aws/instance-gpu-memory", |it| number(it.gpu_memory_mib)),
    ("karpenter.k8s.aws/instance-accelerator-name", |it| word(&it.accelerators.name)),
    ("karpenter.k8s.aws/instance-accelerator-manufacturer", |it| word(&it.accelerators.manufacturer)),
    ("karpenter.k8s.aws/instance-accelerator-count", |it| number(it.accelerators.count)),
    ("karpenter.k8s.aws/instance-hypervisor", |it| word(&it.hypervisor)),
    ("karpenter.k8s.aws/instance-capability-flex", |it| flag(it.family().ends_with("-flex"))),
    ("karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz", |it| number(it.clock_mhz)),
    ("karpenter.k8s.aws/instance-encryption-in-transit-supported", |it| flag(it.encrypts_in_transit)),
    ("karpenter.k8s.aws/nitro-sandbox", |it| flag(it.has_nitro_enclaves)),
    (keys::TENANCY, |_| word("default")),
];

impl InstanceType {
    /// `g4dn` for `g4dn.xlarge`.
    pub fn family(&self) -> &str {
        self.name.split_once('.').map_or("", |(family, _)| family)
    }

    /// `g` for `g4dn.xlarge`.
    pub fn category(&self) -> &str {
        self.family().split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or("")
    }

    /// 4 for `g4dn.xlarge`.
    pub fn generation(&self) -> u32 {
        let digits = self.family()[self.category().len()..].split(|letter: char| !letter.is_ascii_digit()).next();
        digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }

    /// Whether it has hardware that makes it a poor stand-in for an ordinary type.
    pub fn is_special(&self) -> bool {
        self.bare_metal || self.gpus.count > 0 || self.accelerators.count > 0
    }

    /// A type with one card more than it has EFA devices, p6-b300, has none on its first.
    pub fn first_efa_card(&self) -> u32 {
        u32::from(self.efa_interfaces > 1 && self.network_cards == self.efa_interfaces + 1)
    }

    /// `None` where live prices show that the zone has no spot market for it.
    pub fn spot_price(&self, zone: &str) -> Option<f64> {
        if self.spot_prices.is_empty() {
            return self.spot_supported.then(|| self.offline_price(keys::SPOT));
        }
        self.spot_prices.iter().find(|(known, _)| &**known == zone).map(|(_, price)| *price)
    }

    /// `None` for a burstable type with no known price, as most of those cannot be dedicated.
    pub fn price_when_dedicated(&self) -> Option<f64> {
        let premium = if self.bare_metal { 0.0 } else { DEDICATED_PREMIUM };
        let estimate = (self.on_demand_price * (1.0 + premium) * 1e6).round() / 1e6;
        self.dedicated_price.or((!self.burstable).then_some(estimate))
    }

    /// For a node whose offering its pool does not have now, as when it is sold out.
    pub fn running_price(&self, zone: Option<&str>, capacity_type: &str) -> f64 {
        let live = zone.filter(|_| capacity_type == keys::SPOT).and_then(|zone| self.spot_price(zone));
        if capacity_type == keys::RESERVED { 0.0 } else { live.unwrap_or_else(|| self.offline_price(capacity_type)) }
    }

    pub fn offline_price(&self, capacity_type: &str) -> f64 {
        // Rounded as EC2 quotes prices.
        if capacity_type == keys::SPOT {
            (self.on_demand_price * OFFLINE_SPOT_SHARE * 1e6).round() / 1e6
        } else {
            self.on_demand_price
        }
    }
}

/// `us-east-1` for `us-east-1a`, and for a Local Zone such as `us-east-1-bos-1a`.
pub fn region_of(zone: &str) -> &str {
    let digits = zone.find(|letter: char| letter.is_ascii_digit()).unwrap_or(zone.len());
    let end = zone[digits..].find(|letter: char| !letter.is_ascii_digit()).map_or(zone.len(), |length| digits + length);
    &zone[..end]
}
