//! A HorizontalPodAutoscaler. Its metrics are left out: a [`LoadCurve`](crate::LoadCurve) stands for them.

use jiff::SignedDuration;
use tenon_model::{Portion, Text};

#[derive(Clone, Debug)]
pub struct Autoscaler {
    /// This and the next are `namespace/name`.
    pub name: Text,
    pub target: Text,
    pub min_replicas: u32,
    pub max_replicas: u32,
    /// Kubernetes has an older rule for one that states no `behavior`.
    pub behavior: Option<Behavior>,
}

#[derive(Clone, Debug)]
pub struct Behavior {
    pub up: ScalingRules,
    pub down: ScalingRules,
}

#[derive(Clone, Debug)]
pub struct ScalingRules {
    pub stabilization_window: SignedDuration,
    /// The share by which the load may differ from the replicas before it counts.
    pub tolerance: f64,
    pub policies: Vec<ScalingPolicy>,
    pub select: SelectPolicy,
}

/// By how much the replicas may change within a period.
#[derive(Clone, Copy, Debug)]
pub struct ScalingPolicy {
    pub change: Portion,
    pub period: SignedDuration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectPolicy {
    Max,
    Min,
    Disabled,
}

impl Default for Behavior {
    fn default() -> Self {
        let rules = |seconds, changes: &[Portion]| ScalingRules {
            stabilization_window: SignedDuration::from_secs(seconds),
            tolerance: 0.1,
            policies: changes
                .iter()
                .map(|&change| ScalingPolicy { change, period: SignedDuration::from_secs(15) })
                .collect(),
            select: SelectPolicy::Max,
        };
        Self { up: rules(0, &[Portion::Count(4), Portion::Percent(100)]), down: rules(300, &[Portion::Percent(100)]) }
    }
}
