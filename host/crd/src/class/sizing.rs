//! What a class's settings make of a node's size.

use tenon_k8s::{FieldError, Word, parse_millis, parse_percent, resources};
use tenon_model::{GIB, ImageFamily, Sizing, Threshold};

use super::settings::{BlockDevice, Kubelet};
use crate::NetworkInterface;

pub(super) fn sizing(
    image_family: ImageFamily,
    kubelet: &Kubelet,
    devices: &[BlockDevice],
    uses_instance_store: bool,
) -> Result<Sizing, FieldError> {
    let defaults = Sizing::default();
    let threshold = |signal: &str, default: Threshold| {
        match kubelet.eviction_hard.as_ref().and_then(|signals| signals.get(signal)) {
            None => Ok(default),
            // The kubelet takes 100% to switch a threshold off.
            Some(Word(text)) if text.ends_with('%') => {
                parse_percent(text).map(|percent| Threshold::Percent(if percent >= 100.0 { 0.0 } else { percent }))
            }
            Some(Word(text)) => parse_millis(text).map(|millis| Threshold::Bytes((millis / 1000) as i64)),
        }
        .map_err(|message| FieldError::new(format!("spec.kubelet.evictionHard.{signal}"), message))
    };

    let (pod_device, default_size, default_volumes) = match image_family {
        ImageFamily::Bottlerocket => (Some("/dev/xvdb"), 20, 2),
        ImageFamily::Windows => (Some("/dev/sda1"), 50, 1),
        ImageFamily::AmazonLinux => (Some("/dev/xvda"), 20, 1),
        ImageFamily::Custom => (None, 20, 1),
    };
    let marked = devices.iter().find(|device| device.root_volume == Some(true));
    let disk = marked
        .or_else(|| devices.iter().rfind(|device| pod_device.is_none() || device.device_name.as_deref() == pod_device));
    let size = disk.and_then(|device| device.ebs.as_ref()?.volume_size.as_ref());
    Ok(Sizing {
        image_family,
        max_pods: kubelet.max_pods,
        pods_per_core: kubelet.pods_per_core,
        kube_reserved: kubelet.kube_reserved.as_ref().map(resources).unwrap_or_default(),
        system_reserved: kubelet.system_reserved.as_ref().map(resources).unwrap_or_default(),
        memory_eviction: threshold("memory.available", defaults.memory_eviction)?,
        disk_eviction: threshold("nodefs.available", defaults.disk_eviction)?,
        disk_bytes: size.map_or(default_size * GIB, |size| size.amount("")),
        uses_instance_store,
        volumes: (devices.len() as u32).max(default_volumes),
        ..defaults
    })
}

pub(super) fn with_interfaces(sizing: Sizing, interfaces: &[NetworkInterface], reserved: u32) -> Sizing {
    let efa_only = || interfaces.iter().filter(|it| it.is_efa_only());
    Sizing {
        further_interfaces: interfaces.len().saturating_sub(1) as u32,
        reserved_interfaces: reserved.saturating_add(efa_only().filter(|it| it.place().0 == 0).count() as u32),
        efa_interfaces: (!interfaces.is_empty()).then(|| efa_only().count() as u32),
        ..sizing
    }
}

pub(super) fn millionths(share: f64) -> Result<i64, FieldError> {
    let fault = || FieldError::new("spec.vmMemoryOverheadPercent", "write a share from 0 to 0.9, such as 0.075");
    (0.0..=0.9).contains(&share).then(|| (share * 1e6).round() as i64).ok_or_else(fault)
}
