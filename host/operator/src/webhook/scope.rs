//! Has the API server call the webhook `instances` only for the namespaces in which a policy filters instances or sets
//! an on-demand floor, so that no other pod waits for it.

use std::time::Duration;

use futures::StreamExt;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tokio::sync::watch as latest;

use super::CONFIGURATION;
use super::state::State;
use crate::home::Home;
use crate::kind::Kind;
use crate::watch;

const WEBHOOK: &str = "instances.tenon.dev";
/// On a Namespace, the value `false` keeps the webhook from its pods.
const ENFORCE_LABEL: &str = "tenon.dev/enforce-instances";
const NAME_LABEL: &str = tenon_model::keys::NAMESPACE_NAME;
/// Two replicas may disagree for a moment, and must not overwrite each other at full speed.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);

/// The chart leaves the rules and the selector empty, so no pod is sent to a webhook that nobody serves.
pub(super) async fn keep(home: Home, mut states: latest::Receiver<State>) {
    let api = Kind::WEBHOOKS.api(&home.client, None);
    let (mut edits, mut written) = (watch::named(api.clone(), Kind::WEBHOOKS, CONFIGURATION), None);
    loop {
        let state = states.borrow_and_update().clone();
        // A policy may take its time to state its limits.
        let wanted = tokio::task::spawn_blocking(move || selector(&state)).await.ok().flatten();
        if let Some(selector) = wanted.as_ref().filter(|_| wanted != written) {
            let outcome = write(&api, selector).await;
            tokio::time::sleep(BETWEEN_WRITES).await;
            if let Err(error) = outcome {
                tracing::warn!(%error, "the webhook's namespaces are not in place yet");
                continue;
            }
            written = wanted;
        }
        tokio::select! {
            _ = edits.next() => written = None,
            Ok(()) = states.changed() => {}
        }
    }
}

/// `None` until the policies and the namespaces are known.
fn selector(state: &State) -> Option<Value> {
    let policies = state.policies.as_ref().filter(|_| !state.namespaces.0.is_empty())?;
    let is_filtered = |name: &&tenon_model::Text| !state.spares(name) && policies.filters_in(name, &state.namespaces);
    let names: Vec<_> = state.namespaces.0.keys().filter(is_filtered).collect();
    let of_names = match names.is_empty() {
        // Every namespace has this label, and `In` needs a value.
        true => json!({ "key": NAME_LABEL, "operator": "DoesNotExist" }),
        false => json!({ "key": NAME_LABEL, "operator": "In", "values": names }),
    };
    Some(json!({ "matchExpressions": [of_names, { "key": ENFORCE_LABEL, "operator": "NotIn", "values": ["false"] }] }))
}

async fn write(api: &kube::Api<kube::api::DynamicObject>, selector: &Value) -> kube::Result<()> {
    let Some(configuration) = api.get_opt(CONFIGURATION).await? else { return Ok(()) };
    let mut webhooks = configuration.data["webhooks"].as_array().cloned().unwrap_or_default();
    let Some(webhook) = webhooks.iter_mut().find(|it| it["name"] == WEBHOOK) else { return Ok(()) };
    let rules = json!([
        { "apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"], "scope": "*" }
    ]);
    if webhook["namespaceSelector"] == *selector && webhook["rules"] == rules {
        return Ok(());
    }
    (webhook["namespaceSelector"], webhook["rules"]) = (selector.clone(), rules);
    let patch =
        json!({ "metadata": { "resourceVersion": configuration.metadata.resource_version }, "webhooks": webhooks });
    api.patch(CONFIGURATION, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop)
}
