//! How long the ordinary steps of a node's life take.

use jiff::SignedDuration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Times {
    /// From the launch until the Node is registered.
    pub boot: SignedDuration,
    /// From then until the cloud controller has labelled it and removed its taint.
    pub cloud_controller: SignedDuration,
    /// From the binding of the network plugin's pod until the node is Ready.
    pub network: SignedDuration,
    /// From Ready until an agent removes its startup taint. Each takes between a half and one and a half of this.
    pub startup_taint: SignedDuration,
    /// From Ready, or from a restart of the kubelet, until devices are reported.
    pub devices: SignedDuration,
    /// From Ready until the storage driver has registered.
    pub storage_driver: SignedDuration,
    /// From a pod's binding until it is Ready.
    pub pod_start: SignedDuration,
    /// From a pod's deletion until it is gone, unless its grace period ends sooner.
    pub pod_stop: SignedDuration,
    /// From the request to detach a volume until it is detached.
    pub detach: SignedDuration,
    /// Each time varies by up to this share, either way.
    pub jitter: f64,
    /// The share by which a node has more memory than Tenon's estimate, or less if it is negative.
    pub memory_error: f64,
    /// Whether a node is Ready and complete when it joins, and takes every pod that is bound to it.
    pub is_instant: bool,
}

impl Default for Times {
    fn default() -> Self {
        Self {
            boot: SignedDuration::from_secs(45),
            cloud_controller: SignedDuration::from_secs(2),
            network: SignedDuration::from_secs(10),
            startup_taint: SignedDuration::from_secs(10),
            devices: SignedDuration::from_secs(20),
            storage_driver: SignedDuration::from_secs(10),
            pod_start: SignedDuration::from_secs(10),
            pod_stop: SignedDuration::from_secs(5),
            detach: SignedDuration::from_secs(10),
            jitter: 0.2,
            // The estimate errs on the low side.
            memory_error: 0.02,
            is_instant: false,
        }
    }
}

impl Times {
    /// The names of the steps, as flags and scenarios write them.
    pub const STEPS: [&str; 9] = [
        "boot",
        "cloudController",
        "network",
        "startupTaint",
        "devices",
        "storageDriver",
        "podStart",
        "podStop",
        "detach",
    ];

    /// Nothing but the boot takes any time.
    pub fn instant(boot: SignedDuration) -> Self {
        Self {
            boot,
            cloud_controller: SignedDuration::ZERO,
            network: SignedDuration::ZERO,
            startup_taint: SignedDuration::ZERO,
            devices: SignedDuration::ZERO,
            storage_driver: SignedDuration::ZERO,
            pod_start: SignedDuration::ZERO,
            pod_stop: SignedDuration::ZERO,
            detach: SignedDuration::ZERO,
            jitter: 0.0,
            memory_error: 0.0,
            is_instant: true,
        }
    }

    /// Sets the time of one of the [`STEPS`](Self::STEPS).
    pub fn set(&mut self, step: &str, time: SignedDuration) -> Result<(), String> {
        let slots = [
            &mut self.boot,
            &mut self.cloud_controller,
            &mut self.network,
            &mut self.startup_taint,
            &mut self.devices,
            &mut self.storage_driver,
            &mut self.pod_start,
            &mut self.pod_stop,
            &mut self.detach,
        ];
        let Some((_, slot)) = Self::STEPS.into_iter().zip(slots).find(|(name, _)| *name == step) else {
            let hint = tenon_model::did_you_mean(step, Self::STEPS);
            let hint = hint.unwrap_or_else(|| format!("; the steps are {}", Self::STEPS.join(", ")));
            return Err(format!("{step:?} is no step of a node's life{hint}"));
        };
        *slot = time;
        Ok(())
    }
}
