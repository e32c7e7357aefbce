//! What a node of some instance type will offer to pods, before one has been seen.

use std::sync::Arc;

use crate::{GIB, InstanceType, MIB, Resources, keys};

pub const FARGATE_PRICE_PER_CPU: f64 = 0.04048;

/// The settings of a node class that bear on a node's size.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizing {
    pub image_family: ImageFamily,
    pub max_pods: Option<u32>,
    pub pods_per_core: Option<u32>,
    /// Replaces the default reservation, resource by resource.
    pub kube_reserved: Resources,
    pub system_reserved: Resources,
    pub memory_eviction: Threshold,
    pub disk_eviction: Threshold,
    /// The volume that holds pods' ephemeral storage.
    pub disk_bytes: i64,
    /// Whether local disks, where a type has them, take that volume's place.
    pub uses_instance_store: bool,
    /// The EBS volumes that the class attaches at launch.
    pub volumes: u32,
    /// The network interfaces that the class attaches at launch, after the first.
    pub further_interfaces: u32,
    /// The interfaces of the first network card that give pods no addresses.
    pub reserved_interfaces: u32,
    /// `None` if the class lists no interfaces, so that a node gets all that its type has when its pods ask.
    pub efa_interfaces: Option<u32>,
    pub has_public_address: bool,
    /// The share of a type's memory that the hypervisor and the kernel keep, in millionths.
    pub memory_overhead: i64,
    pub gpu_sharing: crate::GpuSharing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFamily {
    AmazonLinux,
    Bottlerocket,
    Windows,
    Custom,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    Bytes(i64),
    Percent(f64),
}

impl Threshold {
    fn of(self, capacity: i64) -> i64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Percent(percent) => (capacity as f64 * percent / 100.0).ceil() as i64,
        }
    }
}

impl Sizing {
    pub fn efa_interfaces_of(&self, instance: &InstanceType) -> u32 {
        // EC2 gives a public address only to an instance with one interface.
        let most = if self.has_public_address { u32::from(instance.first_efa_card() == 0) } else { u32::MAX };
        self.efa_interfaces.unwrap_or(instance.efa_interfaces.min(most))
    }
}

impl Default for Sizing {
    fn default() -> Self {
        Self {
            image_family: ImageFamily::AmazonLinux,
            max_pods: None,
            pods_per_core: None,
            kube_reserved: Resources::default(),
            system_reserved: Resources::default(),
            memory_eviction: Threshold::Bytes(100 * MIB),
            disk_eviction: Threshold::Percent(10.0),
            disk_bytes: 20 * GIB,
            uses_instance_store: false,
            volumes: 1,
            further_interfaces: 0,
            reserved_interfaces: 0,
            efa_interfaces: None,
            has_public_address: false,
            memory_overhead: 75_000,
            gpu_sharing: crate::GpuSharing::default(),
        }
    }
}

/// An instance type as one node class would run it.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeType {
    pub instance: Arc<InstanceType>,
    pub capacity: Resources,
    pub allocatable: Resources,
    /// How many more EBS volumes it can attach.
    pub volume_slots: i64,
    /// The devices that NodeOverlays say it will publish.
    pub declared_devices: Vec<crate::Device>,
}

impl NodeType {
    pub fn new(instance: Arc<InstanceType>, sizing: &Sizing) -> Self {
        let cpu = i64::from(instance.cpu_millis);
        let pods = pod_limit(sizing, cpu, interface_pods(&instance, sizing.reserved_interfaces));
        let memory = usable_memory_mib(&instance, sizing) * MIB;
        let local_disk = i64::from(instance.local_nvme_gb) * 1_000_000_000;
        let disk = if sizing.uses_instance_store && local_disk > 0 { local_disk } else { sizing.disk_bytes };
        let mut capacity: Resources =
            [(keys::CPU, cpu), (keys::EPHEMERAL_STORAGE, disk), (keys::MEMORY, memory), (keys::PODS, pods)]
                .into_iter()
                .collect();
        devices(&instance, sizing).for_each(|(name, count)| capacity.set(name, count));

        // Amazon Linux reserves by the interface limit even when maxPods is set.
        let reserving_pods = if matches!(sizing.image_family, ImageFamily::Bottlerocket | ImageFamily::Windows) {
            pods
        } else {
            interface_pods(&instance, 0)
        };
        let kept = |name: &str, default: i64, eviction: i64| {
            let reserved = sizing.kube_reserved.stated(name).unwrap_or(default);
            reserved.saturating_add(sizing.system_reserved.get(name)).saturating_add(eviction)
        };
        let mut allocatable = capacity.clone();
        for (name, total, kept) in [
            (keys::CPU, cpu, kept(keys::CPU, reserved_cpu_millis(cpu), 0)),
            (
                keys::MEMORY,
                memory,
                kept(keys::MEMORY, (255 + 11 * reserving_pods) * MIB, sizing.memory_eviction.of(memory)),
            ),
            (keys::EPHEMERAL_STORAGE, disk, kept(keys::EPHEMERAL_STORAGE, GIB, sizing.disk_eviction.of(disk))),
        ] {
            allocatable.set(name, total.saturating_sub(kept).max(0));
        }
        let volume_slots = volume_slots(&instance, sizing);
        Self { instance, capacity, allocatable, volume_slots, declared_devices: Vec::new() }
    }

    /// The sizes that Fargate offers. Each runs one pod, after taking 256 MB for itself.
    pub fn fargate_sizes() -> Vec<Self> {
        const PRICE_PER_GB: f64 = 0.004445;
        let steps =
            |cpu: u32, least: u32, most: u32, step: usize| (least..=most).step_by(step).map(move |gb| (cpu, gb * 1024));
        let table = [
            (250, 1, 2, 1),
            (500, 1, 4, 1),
            (1000, 2, 8, 1),
            (2000, 4, 16, 1),
            (4000, 8, 30, 1),
            (8000, 16, 60, 4),
            (16000, 32, 120, 8),
        ];
        let sizes = [(250, 512)]
            .into_iter()
            .chain(table.into_iter().flat_map(|(cpu, least, most, step)| steps(cpu, least, most, step)));
        let node_type = |(cpu_millis, memory_mib): (u32, u32)| {
            let (cpus, gigabytes) = (f64::from(cpu_millis) / 1000.0, f64::from(memory_mib) / 1024.0);
            let instance = InstanceType {
                name: format!("{cpus}vCPU-{gigabytes}GB").into(),
                architecture: "amd64".into(),
                cpu_millis,
                memory_mib,
                on_demand_price: ((cpus * FARGATE_PRICE_PER_CPU + gigabytes * PRICE_PER_GB) * 1e8).round() / 1e8,
                ..InstanceType::default()
            };
            let resources = |memory_mib: u32| -> Resources {
                let memory = i64::from(memory_mib) * MIB;
                [
                    (keys::CPU, i64::from(cpu_millis)),
                    (keys::EPHEMERAL_STORAGE, 175 * GIB),
                    (keys::MEMORY, memory),
                    (keys::PODS, 1),
                ]
                .into_iter()
                .collect()
            };
            Self {
                instance: Arc::new(instance),
                capacity: resources(memory_mib),
                allocatable: resources(memory_mib - 256),
                volume_slots: 0,
                declared_devices: Vec::new(),
            }
        };
        sizes.map(node_type).collect()
    }
}

/// Each interface keeps one address, and two pods use the host's network.
fn interface_pods(instance: &InstanceType, reserved: u32) -> i64 {
    match instance.network_interfaces.saturating_sub(reserved) {
        0 if reserved > 0 => 0,
        usable => i64::from(usable) * i64::from(instance.addresses_per_interface.saturating_sub(1)) + 2,
    }
}

fn pod_limit(sizing: &Sizing, cpu_millis: i64, interface_pods: i64) -> i64 {
    let default = if sizing.image_family == ImageFamily::Windows { 110 } else { interface_pods };
    let pods = sizing.max_pods.map_or(default, i64::from);
    match sizing.pods_per_core {
        Some(per_core @ 1..) => pods.min(i64::from(per_core) * cpu_millis / 1000),
        _ => pods,
    }
}

/// Graviton keeps a further 64 MiB.
fn usable_memory_mib(instance: &InstanceType, sizing: &Sizing) -> i64 {
    let memory = (i64::from(instance.memory_mib) - if &*instance.architecture == "arm64" { 64 } else { 0 }).max(0);
    memory - (memory * sizing.memory_overhead + 999_999) / 1_000_000
}

/// 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
fn reserved_cpu_millis(cpu: i64) -> i64 {
    let tiers = [(0, 1000, 600), (1000, 2000, 100), (2000, 4000, 50), (4000, i64::MAX, 25)];
    tiers.into_iter().map(|(start, end, rate)| (cpu.min(end) - start).max(0) * rate / 10_000).sum()
}

/// The extended resources that the type's device plugins advertise.
fn devices(instance: &InstanceType, sizing: &Sizing) -> impl Iterator<Item = (&'static str, i64)> {
    let (gpus, accelerators) = (i64::from(instance.gpus.count), i64::from(instance.accelerators.count));
    let gpu = match &*instance.gpus.manufacturer {
        "amd" => "amd.com/gpu",
        "habana" => "habana.ai/gaudi",
        "nvidia" => keys::NVIDIA_GPU,
        _ => "",
    };
    let gpus = gpus * if gpu == keys::NVIDIA_GPU { sizing.gpu_sharing.shares_of(instance) } else { 1 };
    let neurons = if &*instance.accelerators.manufacturer == "aws" { accelerators } else { 0 };
    let cores_each = match &*instance.accelerators.name {
        "inferentia" => 4,
        "trainium2" => 8,
        _ => 2,
    };
    [(gpu, gpus), ("aws.amazon.com/neuron", neurons), ("aws.amazon.com/neuroncore", neurons * cores_each)]
        .into_iter()
        .chain([(keys::POD_ENI, instance.branch_interfaces.into())])
        .chain([(keys::EFA, sizing.efa_interfaces_of(instance).into())])
        .filter(|&(name, count)| count > 0 && !name.is_empty())
}

fn volume_slots(instance: &InstanceType, sizing: &Sizing) -> i64 {
    // What most Nitro types have.
    const USUAL: u32 = 27;
    let slots = if instance.ebs_attachments == 0 { USUAL } else { instance.ebs_attachments };
    let interfaces = if instance.shares_attachments { sizing.further_interfaces } else { 0 };
    slots.saturating_sub(sizing.volumes).saturating_sub(interfaces).into()
}
