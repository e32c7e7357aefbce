//! Object metadata, and the sharing of what many objects have in common.

use std::hash::Hash;
use std::sync::Arc;

use ahash::AHashSet;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tenon_model::{Labels, SchedulingConstraints, Shape, Text};

use crate::scalars::StringMap;

/// Longer annotations are applied manifests and the like, which no decision reads.
const MOST_ANNOTATION_BYTES: usize = 1024;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub name: String,
    pub namespace: String,
    pub uid: Option<Text>,
    pub resource_version: Option<Text>,
    pub generation: i64,
    pub labels: StringMap,
    pub annotations: StringMap,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    owner_references: Vec<Owner>,
}

#[derive(Deserialize)]
struct Owner {
    kind: String,
    name: String,
    #[serde(default)]
    controller: bool,
}

impl Meta {
    pub fn namespace(&self) -> &str {
        if self.namespace.is_empty() { "default" } else { &self.namespace }
    }

    /// `namespace/name`.
    pub fn id(&self) -> Text {
        [self.namespace(), "/", &self.name].concat().into()
    }

    /// The controller as `KIND/NAME`. A Deployment or a Rollout names its ReplicaSets after their template's hash.
    pub fn owner(&self) -> Option<String> {
        // This comes first, since the ReplicaSet takes a moment to let go of a detached pod.
        let former = self.annotations.get(tenon_model::keys::DETACHED_FROM);
        if let Some(former) = former.filter(|owner| owner.0.starts_with("Deployment/")) {
            return Some(former.0.to_string());
        }
        let owner = self.owner_references.iter().min_by_key(|owner| !owner.controller);
        // Any other reference is only for garbage collection, and nothing would replace the pod.
        let owner = owner.filter(|it| it.controller || ["DaemonSet", "Node"].contains(&&*it.kind))?;
        let maker = |(kind, label): (&str, &str)| {
            let hash = self.labels.get(label).filter(|_| owner.kind == "ReplicaSet")?;
            Some(format!("{kind}/{}", owner.name.strip_suffix(&*hash.0)?.strip_suffix('-')?))
        };
        let maker = tenon_model::keys::REPLICA_SET_OWNERS.into_iter().find_map(maker);
        Some(maker.unwrap_or_else(|| format!("{}/{}", owner.kind, owner.name)))
    }
}

/// Keeps one copy of each equal value. The planner relies on it to group pods by address.
#[derive(Default)]
pub struct Interner {
    texts: AHashSet<Text>,
    labels: AHashSet<Labels>,
    constraints: AHashSet<Arc<SchedulingConstraints>>,
    shapes: AHashSet<Arc<Shape>>,
}

fn shared<T: Hash + Eq>(known: &mut AHashSet<Arc<T>>, value: T) -> Arc<T> {
    known.get(&value).cloned().unwrap_or_else(|| {
        let value = Arc::new(value);
        known.insert(value.clone());
        value
    })
}

impl Interner {
    pub fn text(&mut self, text: &str) -> Text {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Text::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    pub fn labels(&mut self, map: &StringMap) -> Labels {
        let kept = map.iter().filter(|(key, value)| {
            value.0.len() <= MOST_ANNOTATION_BYTES && *key != "kubectl.kubernetes.io/last-applied-configuration"
        });
        let labels: Labels = kept.map(|(key, value)| (self.text(key), self.text(&value.0))).collect();
        self.share_labels(labels)
    }

    pub fn share_labels(&mut self, labels: Labels) -> Labels {
        self.labels.get(&labels).cloned().unwrap_or_else(|| {
            self.labels.insert(labels.clone());
            labels
        })
    }

    pub fn constraints(&mut self, constraints: SchedulingConstraints) -> Arc<SchedulingConstraints> {
        shared(&mut self.constraints, constraints)
    }

    pub fn shape(&mut self, shape: Shape) -> Arc<Shape> {
        shared(&mut self.shapes, shape)
    }

    /// Forgets the values that nothing uses any more.
    pub fn sweep(&mut self) {
        self.shapes.retain(|shape| Arc::strong_count(shape) > 1);
        self.constraints.retain(|constraints| Arc::strong_count(constraints) > 1);
        self.labels.retain(Labels::is_shared);
        self.texts.retain(|text| Arc::strong_count(text) > 1);
    }
}

/// To Kubernetes a null field is an absent one.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
