//! The devices that a node of some type will have, before one has been seen.

use tenon_model::{Attribute, Device, DeviceTraits, GpuSharing, InstanceType, NodeType, Text, gibibytes_in, keys};

const PCIE_ROOT: &str = "resource.kubernetes.io/pcieRoot";
/// They come from the node's image, so every type of a pool has the same.
pub(crate) const VERSIONS: [&str; 2] = ["driverVersion", "cudaDriverVersion"];
/// They name one card. Another node of the type has other values, which are equal where these are.
pub(crate) const IDENTITIES: [&str; 2] = ["uuid", "parentUUID"];

/// The catalog's name of a card, and its `productName`, `architecture` and `cudaComputeCapability`.
const CARDS: [[&str; 4]; 13] = [
    ["v100", "Tesla V100-SXM2-{}GB", "Volta", "7.0.0"],
    ["t4", "Tesla T4", "Turing", "7.5.0"],
    ["t4g", "NVIDIA T4G", "Turing", "7.5.0"],
    ["a100", "NVIDIA A100-SXM4-{}GB", "Ampere", "8.0.0"],
    ["a10g", "NVIDIA A10G", "Ampere", "8.6.0"],
    ["l4", "NVIDIA L4", "Ada Lovelace", "8.9.0"],
    ["l40s", "NVIDIA L40S", "Ada Lovelace", "8.9.0"],
    ["h100", "NVIDIA H100 80GB HBM3", "Hopper", "9.0.0"],
    ["h200", "NVIDIA H200", "Hopper", "9.0.0"],
    ["b200", "NVIDIA B200", "Blackwell", "10.0.0"],
    ["b300", "NVIDIA B300 SXM6 AC", "Blackwell", "10.3.0"],
    ["rtx-pro-4500", "NVIDIA RTX PRO 4500 Blackwell Server Edition", "Blackwell", "12.0.0"],
    ["rtx-pro-server-6000", "NVIDIA RTX PRO 6000 Blackwell Server Edition", "Blackwell", "12.0.0"],
];

/// Whether the device may well have the attribute, though a prediction cannot know its value.
pub(crate) fn is_unpredictable(device: &DeviceTraits, attribute: &str) -> bool {
    let name = attribute.rsplit('/').next().unwrap_or_default();
    device.is_predicted && (VERSIONS.contains(&name) || ["pcieRoot", "pciBusID", "addressingMode"].contains(&name))
}

/// Those that overlays declare, and NVIDIA's unless they are among those.
pub(crate) fn predict(node_type: &NodeType, sharing: GpuSharing) -> Vec<Device> {
    let mut devices = node_type.declared_devices.clone();
    let instance = &node_type.instance;
    // Time-slicing, by the class or by an overlay, is the device plugin's. That cannot run beside the driver.
    let whole = i64::from(instance.gpus.count) * GpuSharing { replicas: None, ..sharing }.shares_of(instance);
    let has_driver = whole > 0 && node_type.capacity.get(keys::NVIDIA_GPU) == whole;
    if has_driver && devices.iter().all(|it| &*it.driver != keys::NVIDIA_DRIVER) {
        devices.extend(nvidia_devices(instance, sharing));
    }
    devices
}

fn nvidia_devices(instance: &InstanceType, sharing: GpuSharing) -> Vec<Device> {
    let card = card(instance);
    let text = |text: String| Attribute::String(text.into());
    let mut devices = Vec::new();
    for index in 0..instance.gpus.count {
        let Some((profile, partitions)) = sharing.profile_of(instance) else {
            devices.push(with(&card, [("type", text("gpu".into())), ("uuid", text(format!("GPU-{index}")))]));
            continue;
        };
        // A partition has a little less than its name says.
        let capacity = [("memory".into(), format!("{}Mi", gibibytes_in(profile) * 1000 - 200).into())].into();
        let partition = DeviceTraits { capacity, ..card.clone() };
        devices.extend((0..partitions).map(|part| {
            let own = [("type", "mig".into()), ("profile", profile.into()), ("uuid", format!("MIG-{index}-{part}"))];
            with(
                &partition,
                own.into_iter().chain([("parentUUID", format!("GPU-{index}"))]).map(|(name, it)| (name, text(it))),
            )
        }));
    }
    devices
}

/// What a card and its partitions have in common.
fn card(instance: &InstanceType) -> DeviceTraits {
    let string = |text: &str| Attribute::String(text.into());
    let attributes = match CARDS.iter().find(|[name, ..]| **name == *instance.gpus.name) {
        Some([name, product, architecture, capability]) => vec![
            ("productName", string(&product.replace("{}", &(instance.gpu_memory_mib / 1024).to_string()))),
            ("brand", string(if *name == "v100" { "Tesla" } else { "Nvidia" })),
            ("architecture", string(architecture)),
            ("cudaComputeCapability", Attribute::Version((*capability).into())),
        ],
        None => vec![("productName", string(&format!("NVIDIA {}", instance.gpus.name.to_uppercase())))],
    };
    DeviceTraits {
        driver: keys::NVIDIA_DRIVER.into(),
        attributes: attributes.into_iter().map(|(name, it)| (name.into(), it)).collect(),
        capacity: [("memory".into(), format!("{}Mi", instance.gpu_memory_mib).into())].into(),
        is_predicted: true,
    }
}

pub(crate) fn with<N: Into<Text>>(traits: &DeviceTraits, more: impl IntoIterator<Item = (N, Attribute)>) -> Device {
    let mut traits = traits.clone();
    traits.attributes.extend(more.into_iter().map(|(name, it)| (name.into(), it)));
    traits.into()
}

/// What the drivers of a simulated node publish: the prediction, with made-up values where that has none.
pub fn simulated_devices(node_type: &NodeType, sharing: GpuSharing) -> Vec<Device> {
    let complete = |device: Device| {
        let [driver, cuda] = ["580.0.0", "13.0.0"].map(|it| Attribute::Version(it.into()));
        let made_up = [(VERSIONS[0], driver), (VERSIONS[1], cuda), (PCIE_ROOT, Attribute::String("pci0000:00".into()))];
        let made_up = made_up.into_iter().filter(|_| device.is_predicted);
        with(&DeviceTraits { is_predicted: false, ..(*device).clone() }, made_up)
    };
    predict(node_type, sharing).into_iter().map(complete).collect()
}
