//! The region's instance types, and the zones that offer each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use aws_sdk_ec2::types::{InstanceTypeInfo, LocationType, UsageClassType};
use tenon_cloud::LiveCatalog;
use tenon_model::{Catalog, Devices, InstanceType, Text};

use crate::client::Aws;
use crate::fault::{Called, Fault};

impl Aws {
    pub(crate) async fn discover_catalog(&self) -> Result<LiveCatalog, Fault> {
        let types = self.ec2.describe_instance_types().into_paginator().page_size(100).items().send().try_collect();
        let (types, zones, (prices, fallbacks)) =
            tokio::join!(types, self.offerings(LocationType::AvailabilityZone, None), self.refresh_prices());
        let (types, mut zones) = (types.called("ec2:DescribeInstanceTypes")?, zones?);
        let embedded = tenon_manifests::embedded_catalog();
        let priced = |info: &InstanceTypeInfo| {
            let instance = instance_type(info, &embedded)?;
            let zones = zones.remove(&*instance.name)?;
            let Some(&on_demand_price) = prices.on_demand.get(&*instance.name) else {
                return Some(Arc::new(InstanceType { zones, is_unpriced: true, spot_supported: false, ..instance }));
            };
            Some(Arc::new(InstanceType {
                zones,
                on_demand_price,
                dedicated_price: prices.dedicated.get(&*instance.name).copied(),
                spot_prices: prices.spot_of(&instance),
                spot_supported: instance.spot_supported && prices.may_have_spot(&instance.name),
                ..instance
            }))
        };
        let mut types: Vec<_> = types.iter().filter_map(priced).collect();
        if types.iter().all(|it| it.is_unpriced) {
            return Err(Fault::passing(format!("{} offers no instance type that has a price", self.region)));
        }
        types.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(LiveCatalog { catalog: Catalog { types }, fallbacks })
    }

    /// The places that offer each instance type, in order.
    pub(crate) async fn offerings(
        &self,
        kind: LocationType,
        place: Option<&str>,
    ) -> Result<BTreeMap<String, Vec<Text>>, Fault> {
        let filters = place.map(|place| vec![crate::tags::filter("location", place)]);
        let pages =
            self.ec2.describe_instance_type_offerings().location_type(kind).set_filters(filters).into_paginator();
        let offerings = pages.page_size(1000).items().send().try_collect().await;
        let mut places = BTreeMap::<String, Vec<Text>>::new();
        for it in offerings.called("ec2:DescribeInstanceTypeOfferings")? {
            if let Some((name, place)) = it.instance_type().zip(it.location()) {
                places.entry(name.as_str().into()).or_default().push(place.into());
            }
        }
        places.values_mut().for_each(|places| places.sort());
        Ok(places)
    }
}

/// As Karpenter's labels spell it.
fn word(text: Option<&str>) -> Text {
    text.unwrap_or_default().to_lowercase().replace(' ', "-").into()
}

fn count(number: Option<i32>) -> u32 {
    number.and_then(|number| u32::try_from(number).ok()).unwrap_or(0)
}

/// `None` for a type that cannot be a Linux node.
fn instance_type(info: &InstanceTypeInfo, embedded: &Catalog) -> Option<InstanceType> {
    let (processor, network) = (info.processor_info()?, info.network_info()?);
    let architecture = processor.supported_architectures().iter().find_map(|it| architecture(it.as_str()))?;
    let card =
        network.network_cards().iter().find(|it| it.network_card_index() == network.default_network_card_index());
    let gpu = info.gpu_info().and_then(|info| info.gpus().first());
    let has_fractional_gpu = gpu.is_some_and(|gpu| count(gpu.count()) == 0);
    let gpu_count = gpu.and_then(|it| if has_fractional_gpu { it.logical_gpu_count() } else { it.count() });
    let devices = |number, maker, name| Devices { count: count(number), manufacturer: word(maker), name: word(name) };
    let neuron = info.neuron_info().and_then(|info| info.neuron_devices().first());
    let inference = info.inference_accelerator_info().and_then(|info| info.accelerators().first());
    let disks =
        info.instance_storage_info().filter(|it| it.nvme_support().is_some_and(|it| it.as_str() != "unsupported"));
    let gigabits: f64 = network.network_cards().iter().filter_map(|it| it.baseline_bandwidth_in_gbps()).sum();
    // Several cards share the bandwidth that is stated for the instance, such as "200 Gigabit".
    let stated: Option<f64> =
        network.network_performance().and_then(|words| words.strip_suffix(" Gigabit")?.parse().ok());
    let ebs = info.ebs_info().and_then(|info| info.ebs_optimized_info());
    let name = info.instance_type()?.as_str();
    let strategies = info
        .placement_group_info()
        .iter()
        .flat_map(|it| it.supported_strategies())
        .map(|it| it.as_str().into())
        .collect();
    Some(InstanceType {
        name: name.into(),
        has_fractional_gpu,
        // No API gives these.
        branch_interfaces: embedded.get(name).map_or(0, |it| it.branch_interfaces),
        efa_interfaces: count(network.efa_info().and_then(|it| it.maximum_efa_interfaces())),
        network_cards: network.network_cards().len() as u32,
        ebs_attachments: count(info.ebs_info().and_then(|it| it.maximum_ebs_attachments())),
        shares_attachments: info
            .ebs_info()
            .and_then(|it| it.attachment_limit_type())
            .is_some_and(|it| it.as_str() == "shared"),
        clock_mhz: (processor.sustained_clock_speed_in_ghz().unwrap_or(0.0) * 1000.0).round() as u32,
        encrypts_in_transit: network.encryption_in_transit_supported() == Some(true),
        has_nitro_enclaves: info.nitro_enclaves_support().is_some_and(|it| it.as_str() == "supported"),
        has_nested_virtualization: processor
            .supported_features()
            .iter()
            .any(|it| it.as_str() == "nested-virtualization"),
        placement_strategies: BTreeSet::into_iter(strategies).collect(),
        architecture: architecture.into(),
        cpu_millis: count(info.v_cpu_info()?.default_v_cpus()).checked_mul(1000)?,
        cpu_manufacturer: word(processor.manufacturer()),
        memory_mib: info.memory_info()?.size_in_mib()?.try_into().ok()?,
        gpus: gpu.map(|it| devices(gpu_count, it.manufacturer(), it.name())).unwrap_or_default(),
        gpu_memory_mib: count(gpu.and_then(|gpu| gpu.memory_info()?.size_in_mib())),
        accelerators: neuron
            .map(|it| devices(it.count(), Some("aws"), it.name()))
            .or(inference.map(|it| devices(it.count(), it.manufacturer(), it.name())))
            .unwrap_or_default(),
        local_nvme_gb: disks.and_then(|it| it.total_size_in_gb()?.try_into().ok()).unwrap_or(0),
        hypervisor: word(info.hypervisor().map(|it| it.as_str())),
        bare_metal: info.bare_metal() == Some(true),
        burstable: info.burstable_performance_supported() == Some(true),
        network_mbps: (stated.filter(|_| network.network_cards().len() > 1).unwrap_or(gigabits) * 1000.0).round()
            as u32,
        ebs_mbps: count(ebs.and_then(|it| it.maximum_bandwidth_in_mbps())),
        network_interfaces: count(
            card.map_or(network.maximum_network_interfaces(), |it| it.maximum_network_interfaces()),
        ),
        addresses_per_interface: count(network.ipv4_addresses_per_interface()),
        spot_supported: info.supported_usage_classes().contains(&UsageClassType::Spot),
        ..InstanceType::default()
    })
}

/// Kubernetes' name for one of EC2's.
pub(crate) fn architecture(name: &str) -> Option<&'static str> {
    [("x86_64", "amd64"), ("arm64", "arm64")].into_iter().find_map(|(ec2, own)| (ec2 == name).then_some(own))
}
