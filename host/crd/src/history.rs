//! The planner's `History` as it is stored by the operator, and as it stands in a snapshot.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tenon_k8s::{FieldError, typed};
use tenon_model::{Eviction, History, PoolHistories, Text};

/// Fields may be added within a version, since absent ones have defaults and unknown ones are skipped.
const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Stored {
    #[serde(default)]
    pools: PoolHistories,
    /// Rows of namespace, owner and time.
    #[serde(default)]
    evictions: Vec<(Text, Text, Timestamp)>,
}

pub fn write_history(pools: &PoolHistories, evictions: &[Eviction]) -> Value {
    let evictions: Value = evictions.iter().map(|it| json!([it.namespace, it.owner, it.at])).collect();
    json!({ "version": VERSION, "pools": pools, "evictions": evictions })
}

/// Whether a later release has written it, so that this one must leave it as it is.
pub fn is_later_history(value: &Value) -> bool {
    value["version"].as_u64().is_some_and(|version| version > VERSION)
}

pub fn read_history(value: &Value) -> Result<History, FieldError> {
    if is_later_history(value) {
        let message = format!("version {} is from a later release; upgrade tenon", value["version"]);
        return Err(FieldError::new("version", message));
    }
    if value["version"] != VERSION {
        return Err(FieldError::new("version", format!("this is no version of the history; write {VERSION}")));
    }
    let Stored { pools, evictions } = typed(value)?;
    let mut recent_evictions: Vec<Eviction> =
        evictions.into_iter().map(|(namespace, owner, at)| Eviction { namespace, owner, at, shape: None }).collect();
    recent_evictions.sort_by_key(|it| it.at);
    Ok(History { recent_evictions, pools, ..History::default() })
}
