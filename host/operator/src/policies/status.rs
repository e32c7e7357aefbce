//! What a policy's resource says of it.

use std::collections::VecDeque;

use serde_json::{Value, json};
use tenon_crd::{LiveVersion, Moment, PolicyNote, PolicyStatus};
use tenon_model::PolicySpec;
use tenon_policy::{Note, Version};

use super::wanted::Wanted;
use crate::write::condition;

/// A condition names so many failures.
const MOST_NAMED: usize = 3;

/// `problem` is why the wanted version is not the live one, and `earlier` the status as last written.
pub(super) fn status(
    wanted: &Wanted,
    live: Option<(&PolicySpec, &Version)>,
    problem: Option<&str>,
    earlier: &Value,
) -> Value {
    let loading = |name, holds| match holds {
        true => condition(earlier, name, true, "Loaded", ""),
        false => condition(earlier, name, false, "NotLoaded", problem.unwrap_or_default()),
    };
    let mut conditions = vec![loading("Ready", live.is_some()), loading("Current", problem.is_none())];
    conditions.extend(live.map(|(_, version)| {
        let failures = version.failures();
        let more = failures.len().saturating_sub(MOST_NAMED);
        let named = failures.iter().take(MOST_NAMED).map(|it| it.to_string());
        let message = Vec::from_iter(named.chain((more > 0).then(|| format!("and {more} more")))).join("; ");
        let reason = if failures.is_empty() { "NoFailures" } else { "CallsFail" };
        condition(earlier, "Answering", failures.is_empty(), reason, &message)
    }));
    conditions.iter_mut().for_each(|it| it.observed_generation = wanted.object["metadata"]["generation"].as_i64());
    let activity = live.map(|(_, version)| version.activity()).unwrap_or_default();
    let notes =
        |notes: VecDeque<Note>| notes.into_iter().map(|it| PolicyNote { at: Moment(it.at), text: it.text }).collect();
    json!(PolicyStatus {
        live: live.map(|(spec, version)| live_version(spec, version)),
        conditions,
        logs: notes(activity.logs),
        answers: notes(activity.answers),
        failures: notes(activity.failures),
    })
}

pub(super) fn live_version(spec: &PolicySpec, version: &Version) -> LiveVersion {
    let data = (!version.data.is_empty()).then(|| tenon_policy::digest(json!(version.data).to_string().as_bytes()));
    LiveVersion {
        module: spec.module.to_string(),
        digest: version.module.digest.to_string(),
        config: version.config.to_string(),
        data: data.unwrap_or_default(),
        name: version.module.description.name.to_string(),
        version: version.module.description.version.to_string(),
        hooks: version.hooks.iter().map(|hook| hook.name().into()).collect(),
    }
}
