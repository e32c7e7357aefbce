//! What the API server adds to a new pod, and the pod's effective requests after that.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use tenon_model::{Labels, Resources, SchedulingConstraints, Shape, Text, keys};

use crate::constraints::TolerationSpec;
use crate::error::FieldError;
use crate::limits;
use crate::scalars::{ResourceList, StringMap, resources};
use crate::selectors::equalities;

/// A pod's shape before admission.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Draft {
    pub namespace: Text,
    pub owner: Option<Text>,
    pub labels: Labels,
    pub annotations: Labels,
    pub constraints: Arc<SchedulingConstraints>,
    /// Init containers first, in order.
    pub(crate) containers: Box<[Container]>,
    pub(crate) priority: Option<i32>,
    pub(crate) extras: Option<Box<Extras>>,
    /// Whether an API server has already applied its defaults.
    pub(crate) admitted: bool,
    /// The limit of Tenon's that it passes, if any. It then gets no node.
    pub excess: Option<&'static str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Container {
    pub requests: Resources,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Init,
    Sidecar,
    App,
}

/// What few pods have.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extras {
    pub pod_requests: Resources,
    pub pod_limits: Resources,
    pub overhead: Resources,
    pub priority_class: Option<Text>,
    pub runtime_class: Option<Text>,
}

/// The objects that admission consults, by name or `namespace/name`.
#[derive(Default)]
pub struct Admission {
    pub limit_ranges: BTreeMap<Text, LimitRange>,
    pub priority_classes: BTreeMap<Text, PriorityClass>,
    pub runtime_classes: BTreeMap<Text, RuntimeClass>,
}

#[derive(Deserialize)]
pub struct LimitRange {
    #[serde(default)]
    spec: LimitRangeSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LimitRangeSpec {
    limits: Vec<Limit>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Limit {
    r#type: String,
    default_request: ResourceList,
    default: ResourceList,
    max: ResourceList,
    min: ResourceList,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    value: i32,
    global_default: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RuntimeClass {
    overhead: RuntimeOverhead,
    scheduling: RuntimeScheduling,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RuntimeOverhead {
    pod_fixed: ResourceList,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RuntimeScheduling {
    node_selector: StringMap,
    tolerations: Vec<TolerationSpec>,
}

impl LimitRange {
    pub fn checked(self) -> Result<Self, FieldError> {
        let lists = self.spec.limits.iter().flat_map(|it| [&it.default_request, &it.default, &it.max, &it.min]);
        match limits::has_too_many_resources(lists) {
            true => Err(FieldError::new("spec.limits", format!("{}; name fewer", limits::TOO_MANY_RESOURCES))),
            false => Ok(self),
        }
    }
}

impl Admission {
    pub fn admit(&self, draft: &Draft) -> Shape {
        let extras = draft.extras.as_deref();
        let defaults = if draft.admitted || self.limit_ranges.is_empty() {
            Resources::default()
        } else {
            self.default_requests(&draft.namespace)
        };
        let mut requests = containers_requests(&draft.containers, &defaults);
        let mut constraints = draft.constraints.clone();
        if let Some(extras) = extras {
            let pod_level = |(name, _): &(&Text, i64)| {
                [keys::CPU, keys::MEMORY].contains(&&***name) || name.starts_with("hugepages-")
            };
            // A pod-level limit stands for the request only where no container makes one.
            requests.default_to(&extras.pod_limits.iter().filter(pod_level).collect());
            extras.pod_requests.iter().filter(pod_level).for_each(|(name, amount)| requests.set(name, amount));
            requests.add(&extras.overhead);
            if let Some(class) = extras
                .runtime_class
                .as_ref()
                .filter(|_| !draft.admitted)
                .and_then(|name| self.runtime_classes.get(name))
            {
                if extras.overhead.is_empty() {
                    requests.add(&resources(&class.overhead.pod_fixed));
                }
                let constraints = Arc::make_mut(&mut constraints);
                constraints.node_selector.0.extend(equalities(&class.scheduling.node_selector).0);
                constraints
                    .tolerations
                    .extend(class.scheduling.tolerations.iter().filter_map(TolerationSpec::toleration));
            }
        }
        requests.set(keys::PODS, 1);
        Shape {
            namespace: draft.namespace.clone(),
            owner: draft.owner.clone(),
            labels: draft.labels.clone(),
            annotations: draft.annotations.clone(),
            requests,
            priority: draft
                .priority
                .unwrap_or_else(|| self.priority(extras.and_then(|extras| extras.priority_class.as_deref()))),
            constraints,
        }
    }

    fn default_requests(&self, namespace: &str) -> Resources {
        let prefix = format!("{namespace}/");
        let ranges = self.limit_ranges.range(Text::from(&*prefix)..).take_while(|(id, _)| id.starts_with(&prefix));
        let mut defaults = Resources::default();
        for limit in ranges.flat_map(|(_, range)| &range.spec.limits).filter(|limit| limit.r#type == "Container") {
            // The order in which the API server fills a LimitRange's own gaps.
            [&limit.default_request, &limit.default, &limit.max, &limit.min]
                .into_iter()
                .for_each(|list| defaults.default_to(&resources(list)));
        }
        defaults
    }

    fn priority(&self, class: Option<&str>) -> i32 {
        match class {
            Some("system-node-critical") => 2_000_001_000,
            Some("system-cluster-critical") => 2_000_000_000,
            Some(name) if !name.is_empty() => self.priority_classes.get(name).map_or(0, |class| class.value),
            _ => self
                .priority_classes
                .values()
                .filter(|class| class.global_default)
                .map(|class| class.value)
                .min()
                .unwrap_or(0),
        }
    }
}

/// The larger of what runs for good, and of each init container with the sidecars started before it.
fn containers_requests(containers: &[Container], defaults: &Resources) -> Resources {
    let (mut running, mut starting) = (Resources::default(), Resources::default());
    for container in containers {
        let mut requests = container.requests.clone();
        requests.default_to(defaults);
        match container.role {
            Role::Init => {
                requests.add(&running);
                starting.raise_to(&requests);
            }
            Role::Sidecar | Role::App if running.is_empty() => running = requests,
            Role::Sidecar | Role::App => running.add(&requests),
        }
    }
    running.raise_to(&starting);
    running
}

impl Draft {
    /// Whether a container's memory looks like `512m` written for `512Mi`.
    pub fn asks_for_millibytes(&self) -> bool {
        self.containers.iter().any(|container| (1..1024).contains(&container.requests.get(keys::MEMORY)))
    }
}
