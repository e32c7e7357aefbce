//! The parts of a pod's spec that bear on how it starts and ends.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::Value;
use tenon_k8s::{FieldError, Word, typed};
use tenon_model::{Effect, Text, Toleration};
use tenon_scenario::Lifecycle;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodSettings {
    termination_grace_period_seconds: Option<u32>,
    containers: Vec<Container>,
    tolerations: Vec<TimedToleration>,
    preemption_policy: Option<String>,
    priority_class_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    readiness_probe: Probe,
    startup_probe: Probe,
    lifecycle: Hooks,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Probe {
    initial_delay_seconds: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Hooks {
    pre_stop: Hook,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hook {
    sleep: Sleep,
    exec: Exec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sleep {
    seconds: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exec {
    command: Vec<Word>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TimedToleration {
    key: Text,
    operator: String,
    value: Option<Word>,
    toleration_seconds: Option<i64>,
}

pub(super) fn seconds(count: u32) -> SignedDuration {
    SignedDuration::from_secs(count.into())
}

/// Places an error that was found inside a field.
pub(super) fn within(field: &str) -> impl Fn(FieldError) -> FieldError {
    move |it| FieldError::new(format!("{field}.{}", it.field).trim_end_matches('.'), it.message)
}

impl PodSettings {
    /// From a Pod, or a template of one.
    pub fn read(pod: &Value) -> Result<Self, FieldError> {
        typed(&pod["spec"]).map_err(within("spec"))
    }

    /// `meek_classes` are the PriorityClasses that never preempt.
    pub fn lifecycle(&self, meek_classes: &BTreeSet<String>) -> Lifecycle {
        let longest = |time: fn(&Container) -> u32| seconds(self.containers.iter().map(time).max().unwrap_or(0));
        let is_meek = self.preemption_policy.as_deref() == Some("Never")
            || self.priority_class_name.as_ref().is_some_and(|class| meek_classes.contains(class));
        Lifecycle {
            grace_period: self.termination_grace_period_seconds.map_or(Lifecycle::default().grace_period, seconds),
            probe_delay: longest(|it| {
                it.readiness_probe.initial_delay_seconds.max(it.startup_probe.initial_delay_seconds)
            }),
            pre_stop: longest(|it| it.lifecycle.pre_stop.sleep_seconds()),
            timed_tolerations: self.tolerations.iter().filter_map(TimedToleration::read).collect(),
            preempts: !is_meek,
        }
    }
}

impl Hook {
    /// Most hooks that take time are a command such as `sh -c "sleep 20"`.
    fn sleep_seconds(&self) -> u32 {
        let mut words = self.exec.command.iter().flat_map(|part| part.0.split([' ', ';'])).filter(|it| !it.is_empty());
        let argument = words.find(|word| word.rsplit('/').next() == Some("sleep")).and_then(|_| words.next());
        argument.and_then(|it| it.trim_end_matches('s').parse().ok()).unwrap_or(self.sleep.seconds)
    }
}

impl TimedToleration {
    fn read(&self) -> Option<(Toleration, SignedDuration)> {
        let time = SignedDuration::from_secs(self.toleration_seconds?);
        let value = (self.operator != "Exists").then(|| self.value.as_ref().map_or("", |value| &value.0).into());
        Some((Toleration { key: self.key.clone(), value, effect: Some(Effect::NoExecute) }, time))
    }
}
