//! The pools' rollouts as the operator stores them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenon_k8s::{FieldError, StringMap, TaintSpec, labels, string_map, typed};
use tenon_model::{Change, NodePoolName, PoolRollout, Revision, RolloutProgress, Rollouts, Taint};

use crate::{Object, Reader};

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct StoredRollout {
    last_good: Option<StoredRevision>,
    has_started: bool,
    current: Option<(StoredRevision, RolloutProgress)>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct StoredRevision {
    class: Value,
    pool_fields: StringMap,
    pool_digest: u64,
    annotations: StringMap,
    startup_taints: Vec<TaintSpec>,
}

impl StoredRevision {
    fn new(it: &Revision) -> Self {
        Self {
            class: it.class.source.parse().unwrap_or_default(),
            pool_fields: string_map(&it.pool_fields),
            pool_digest: it.pool_digest,
            annotations: string_map(&it.annotations),
            startup_taints: it.startup_taints.iter().map(TaintSpec::from).collect(),
        }
    }

    fn read(self) -> Result<Revision, FieldError> {
        let Some(Object::Plain(Change::Class(name, Some(class)))) = Reader::default().read(&self.class)? else {
            return Err(FieldError::new("class", "this is no node class"));
        };
        Ok(Revision {
            launcher: name.launcher,
            class: Arc::new(class),
            pool_fields: labels(&self.pool_fields),
            pool_digest: self.pool_digest,
            annotations: labels(&self.annotations),
            startup_taints: self.startup_taints.iter().map(Taint::from).collect(),
        })
    }
}

pub fn write_rollouts(rollouts: &Rollouts) -> Value {
    let stored = |it: &PoolRollout| StoredRollout {
        last_good: it.last_good.as_ref().map(StoredRevision::new),
        has_started: it.has_started,
        current: it.current.as_ref().map(|(target, progress)| (StoredRevision::new(target), progress.clone())),
    };
    json!(BTreeMap::from_iter(rollouts.iter().map(|(pool, it)| (pool, stored(it)))))
}

pub fn read_rollouts(value: &Value) -> Result<Rollouts, FieldError> {
    let read = |(pool, it): (NodePoolName, StoredRollout)| {
        let current = it.current.map(|(target, progress)| target.read().map(|target| (target, progress)));
        let last_good = it.last_good.map(StoredRevision::read).transpose()?;
        Ok((pool, PoolRollout { last_good, has_started: it.has_started, current: current.transpose()? }))
    };
    typed::<BTreeMap<_, _>>(value)?.into_iter().map(read).collect()
}
