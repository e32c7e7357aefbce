//! The HorizontalPodAutoscaler controller.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Portion, after};
use tenon_scenario::{Autoscaler, Behavior, ScalingPolicy, ScalingRules, SelectPolicy};

pub(crate) const SYNC_PERIOD: SignedDuration = SignedDuration::from_secs(15);

pub(crate) struct Scaler {
    pub spec: Autoscaler,
    behavior: Behavior,
    /// Each with the last time at which it was made, as far back as a stabilisation window reaches.
    recommendations: VecDeque<(Timestamp, u32)>,
    /// The changes that it made, as far back as a policy's period reaches.
    changes: VecDeque<(Timestamp, i64)>,
}

impl Scaler {
    pub fn new(spec: Autoscaler) -> Self {
        let behavior = spec.behavior.clone().unwrap_or_default();
        Self { spec, behavior, recommendations: VecDeque::new(), changes: VecDeque::new() }
    }

    /// A workload that was scaled to zero is left alone.
    pub fn bounded(&self, replicas: u32) -> u32 {
        if replicas == 0 { 0 } else { replicas.clamp(self.spec.min_replicas, self.spec.max_replicas) }
    }

    /// The replicas that the workload should have. `load` is what `ready` pods bear together.
    pub fn sync(&mut self, current: u32, ready: u32, load: f64, now: Timestamp) -> u32 {
        // With no pod running there are no metrics.
        if current == 0 || ready == 0 || self.bounded(current) != current {
            return self.bounded(current);
        }
        let stabilized = self.stabilize(current, self.recommend(current, ready, load), now);
        let limited = match &self.spec.behavior {
            None => stabilized.min(current.saturating_mul(2).max(4)),
            Some(Behavior { up, .. }) if stabilized > current => stabilized.min(self.limit(up, 1, current, now)),
            Some(Behavior { down, .. }) => stabilized.max(self.limit(down, -1, current, now)),
        };
        let wanted = self.bounded(limited.max(1));
        if wanted != current {
            // No period is longer than this.
            self.changes.retain(|(at, _)| after(*at, SignedDuration::from_mins(30)) > now);
            self.changes.push_back((now, i64::from(wanted) - i64::from(current)));
        }
        wanted
    }

    /// On the way up, pods that are not Ready count as idle. On the way down they do not count.
    fn recommend(&self, current: u32, ready: u32, load: f64) -> u32 {
        let is_short = load / f64::from(current) > 1.0 + self.behavior.up.tolerance;
        let is_idle = load / f64::from(ready.min(current)) < 1.0 - self.behavior.down.tolerance;
        if is_short || is_idle { load.ceil() as u32 } else { current }
    }

    fn stabilize(&mut self, current: u32, recommended: u32, now: Timestamp) -> u32 {
        let (up, down) = (self.behavior.up.stabilization_window, self.behavior.down.stabilization_window);
        if self.recommendations.is_empty() {
            self.recommendations.push_back((now, current));
        }
        while self.recommendations.front().is_some_and(|(at, _)| after(*at, up.max(down)) <= now) {
            self.recommendations.pop_front();
        }
        self.recommendations.pop_back_if(|(_, last)| *last == recommended);
        let within = |window: SignedDuration| {
            self.recommendations.iter().filter(move |(at, _)| after(*at, window) > now).map(|(_, replicas)| *replicas)
        };
        let (lowest, highest) = (within(up).fold(recommended, u32::min), within(down).fold(recommended, u32::max));
        self.recommendations.push_back((now, recommended));
        if self.spec.behavior.is_some() { current.max(lowest).min(highest) } else { highest }
    }

    /// How far the policies let the replicas go, up for the direction 1 and down for -1.
    fn limit(&self, rules: &ScalingRules, direction: i64, current: u32, now: Timestamp) -> u32 {
        let reach = |policy: &ScalingPolicy| {
            let recent = self.changes.iter().filter(|(at, _)| after(*at, policy.period) > now);
            let base = (i64::from(current) - recent.map(|(_, change)| change).sum::<i64>()).max(0);
            let step = Portion::of(policy.change, base as usize) as i64;
            (direction * (base - i64::from(current)) + step).max(0)
        };
        let reaches = rules.policies.iter().map(reach);
        let reach = match rules.select {
            SelectPolicy::Max => reaches.max(),
            SelectPolicy::Min => reaches.min(),
            SelectPolicy::Disabled => None,
        };
        (i64::from(current) + direction * reach.unwrap_or(0)).clamp(0, u32::MAX.into()) as u32
    }
}
