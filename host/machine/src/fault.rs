//! The ways in which a machine can fail.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;

/// Written as `KIND` or `KIND:DURATION`, such as `LostLink:10m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// `None` for the kind's usual length.
    pub lasts: Option<SignedDuration>,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A fault lasts for ever, unless it says otherwise here or is given a length.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum FaultKind {
            $($(#[$doc])* $name,)*
        }

        impl FaultKind {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }
        }
    };
}

kinds! {
    /// The kubelet does not register.
    NeverJoins,
    /// Pods that start run, but do not become Ready. Those of DaemonSets are spared.
    PodsFail,
    /// No agent removes its startup taint.
    StartupTaintStays,
    /// The device plugin reports no devices.
    DeviceMissing,
    /// The devices are gone until their plugin has registered again. A Node that was deleted is registered again.
    KubeletRestart,
    /// The kubelet refuses the next pod that is bound, or with a length, all for that long.
    OutOfcpu,
    /// The kubelet evicts a pod, and reports the condition for five minutes.
    MemoryPressure,
    /// The same, and it refuses new pods meanwhile.
    DiskPressure,
    /// A live kubelet reports that it is not Ready, and starts no pod.
    NotReady,
    /// This and the next four are conditions of EKS's node monitoring agent. The node stays Ready.
    KernelNotReady,
    NetworkingNotReady,
    StorageNotReady,
    ContainerRuntimeNotReady,
    AcceleratedHardwareNotReady,
    /// The machine falls silent. With a length, it then comes back as from a reboot.
    Death,
    /// The machine is cut off for five minutes, and then carries on where it was.
    LostLink,
    /// The machine is silent for as long as a boot takes. Then its kubelet, its agents and its pods start again.
    Reboot,
}

impl FaultKind {
    /// The node condition that it sets, and that condition's status.
    pub(crate) fn condition(self) -> Option<(&'static str, bool)> {
        match self {
            Self::MemoryPressure | Self::DiskPressure => Some((self.as_str(), true)),
            Self::KernelNotReady => Some(("KernelReady", false)),
            Self::NetworkingNotReady => Some(("NetworkingReady", false)),
            Self::StorageNotReady => Some(("StorageReady", false)),
            Self::ContainerRuntimeNotReady => Some(("ContainerRuntimeReady", false)),
            Self::AcceleratedHardwareNotReady => Some(("AcceleratedHardwareReady", false)),
            _ => None,
        }
    }

    pub(crate) fn silences(self) -> bool {
        matches!(self, Self::Death | Self::LostLink | Self::Reboot)
    }
}

impl Fault {
    pub fn lasting(kind: FaultKind, lasts: SignedDuration) -> Self {
        Self { kind, lasts: Some(lasts) }
    }

    /// Whether it stays until it is healed.
    pub fn is_lasting(self) -> bool {
        self.length(SignedDuration::ZERO).is_none() && self.kind != FaultKind::OutOfcpu
    }

    /// `None` if it does not end with time.
    pub(crate) fn length(self, boot: SignedDuration) -> Option<SignedDuration> {
        self.lasts.or(match self.kind {
            FaultKind::KubeletRestart => Some(SignedDuration::ZERO),
            FaultKind::Reboot => Some(boot),
            // For pressure, this is the kubelet's `evictionPressureTransitionPeriod`.
            FaultKind::MemoryPressure | FaultKind::DiskPressure | FaultKind::LostLink => {
                Some(SignedDuration::from_mins(5))
            }
            _ => None,
        })
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self { kind, lasts: None }
    }
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, length) = text.split_once(':').map_or((text, None), |(name, length)| (name, Some(length)));
        let Some(&kind) = FaultKind::ALL.iter().find(|kind| kind.as_str() == name) else {
            let names: Vec<&str> = FaultKind::ALL.iter().map(|kind| kind.as_str()).collect();
            let hint = tenon_model::did_you_mean(name, names.iter().copied());
            let hint = hint.unwrap_or_else(|| format!("; the faults are {}", names.join(", ")));
            return Err(format!("{name:?} is no fault of a node{hint}"));
        };
        Ok(Self { kind, lasts: length.map(tenon_k8s::parse_duration).transpose()? })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.as_str())?;
        self.lasts.map_or(Ok(()), |lasts| write!(f, ":{}s", lasts.as_secs_f64()))
    }
}
