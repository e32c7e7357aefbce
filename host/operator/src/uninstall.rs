//! `tenon uninstall`: leaves nothing in a cluster that waits for the operator.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use kube::Client;
use kube::api::{DeleteParams, Patch, PatchParams};
use serde_json::{Value, json};
use tenon_control::NodeEdit;
use tenon_model::{Labels, Mark, keys};

use crate::doctor::list;
use crate::home::connect;
use crate::kind::{self, Kind};
use crate::write::{edit, entries};
use crate::{leader, rollouts, webhook};

const POLL: Duration = Duration::from_secs(1);

pub struct Uninstall {
    /// The operator's.
    pub namespace: Option<String>,
    /// Whether nodes are drained and terminated, rather than left running.
    pub drains: bool,
    pub is_confirmed: bool,
    /// How long drains may take.
    pub timeout: Duration,
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

/// What is gone already needs nothing done.
fn unless_gone<T>(result: kube::Result<T>) -> anyhow::Result<()> {
    match result {
        Err(error) if kind::code(&error) != Some(404) => bail!("{}; run the command again", kind::in_words(&error)),
        _ => Ok(()),
    }
}

impl Uninstall {
    /// Every step may be repeated, so a run that fails is finished by the next.
    pub async fn run(&self, say: impl Fn(String)) -> anyhow::Result<()> {
        let (client, namespace) = connect(self.namespace.clone()).await?;
        let claims = list(&client, Kind::NODE_CLAIM).await?.len();
        if !self.is_confirmed {
            let fate = if self.drains {
                "delete every NodePool, and drain and terminate"
            } else {
                "leave running, unmanaged,"
            };
            say(format!(
                "This would {fate} {claims} nodes, and stop the operator in namespace {namespace}. Add --yes to do it."
            ));
            return Ok(());
        }
        // Without its lease there is no telling whether it runs, and a running one would end the released instances.
        let lease = Kind::LEASE.api(&client, Some(&namespace)).get_opt(leader::NAME).await?;
        ensure!(
            lease.is_some() || claims == 0,
            "the operator has never run in namespace {namespace}; give its --namespace"
        );
        if self.drains {
            self.drain(&client, &namespace, &say).await?;
        }
        stop_operator(&client, &namespace).await?;
        say("The operator is stopped.".into());
        unless_gone(Kind::WEBHOOKS.api(&client, None).delete(webhook::CONFIGURATION, &DeleteParams::default()).await)?;
        for secret in [webhook::SECRET, rollouts::NAME] {
            unless_gone(Kind::SECRET.api(&client, Some(&namespace)).delete(secret, &DeleteParams::default()).await)?;
        }
        release(&client, &say).await?;
        unmark_pods(&client).await?;
        say("No finalizer, taint, deletion cost or webhook of Tenon's is left. The chart and the CRDs can be removed."
            .into());
        Ok(())
    }

    async fn drain(&self, client: &Client, namespace: &str, say: &impl Fn(String)) -> anyhow::Result<()> {
        ensure!(
            is_led(client, namespace).await?,
            "draining needs the operator, and none leads in namespace {namespace}; start it"
        );
        let (started, mut left) = (Instant::now(), None);
        loop {
            // The pools go first, or their pods would get new nodes.
            let mut claims = Vec::new();
            for kind in [Kind::NODE_POOL, Kind::NODE_CLAIM] {
                claims = list(client, kind).await?;
                for object in claims.iter().filter(|it| it["metadata"]["deletionTimestamp"].is_null()) {
                    unless_gone(kind.api(client, None).delete(name(object), &DeleteParams::default()).await)?;
                }
            }
            if left.replace(claims.len()) != Some(claims.len()) {
                say(format!("{} nodes are left to drain.", claims.len()));
            }
            let Some(claim) = claims.first() else { return Ok(()) };
            ensure!(
                started.elapsed() < self.timeout,
                "NodeClaim {} is still draining; its node's DrainBlocked Event says why. Run the command again to wait on",
                name(claim)
            );
            tokio::time::sleep(POLL).await;
        }
    }
}

/// Watches the lease for as long as a standby would.
async fn is_led(client: &Client, namespace: &str) -> anyhow::Result<bool> {
    let leases = Kind::LEASE.api(client, Some(namespace));
    let renewal = async || {
        let lease = leases.get_opt(leader::NAME).await.context("cannot read the operator's lease")?;
        anyhow::Ok(
            lease.filter(|it| it.data["spec"]["holderIdentity"].is_string()).map(|it| it.metadata.resource_version),
        )
    };
    let (first, started) = (renewal().await?, Instant::now());
    // A lease that was given up is taken again within two renewals.
    let patience = if first.is_some() { leader::DURATION + leader::RENEW_EVERY * 2 } else { leader::RENEW_EVERY * 2 };
    while started.elapsed() < patience {
        tokio::time::sleep(POLL).await;
        if renewal().await?.is_some_and(|now| Some(now) != first) {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn stop_operator(client: &Client, namespace: &str) -> anyhow::Result<()> {
    let none = Patch::Merge(json!({ "spec": { "replicas": 0 } }));
    unless_gone(Kind::DEPLOYMENT.api(client, Some(namespace)).patch("tenon", &PatchParams::default(), &none).await)?;
    let started = Instant::now();
    while is_led(client, namespace).await? {
        ensure!(
            started.elapsed() < leader::DURATION * 2,
            "an operator still leads in namespace {namespace}; stop it first"
        );
    }
    Ok(())
}

async fn release(client: &Client, say: &impl Fn(String)) -> anyhow::Result<()> {
    let taints = [
        keys::UNREGISTERED_TAINT,
        keys::OUTDATED_TAINT,
        keys::QUEUED_TAINT,
        keys::SURPLUS_TAINT,
        keys::DRAINING_TAINT,
        keys::HANDOVER_TAINT,
    ];
    let unfinalize = NodeEdit { finalizer: Some(false), ..NodeEdit::default() };
    let nodes = list(client, Kind::NODE).await?;
    for node in &nodes {
        let (labels, mut clean) =
            (&node["metadata"]["labels"], NodeEdit { remove_taints: taints.into(), ..unfinalize.clone() });
        let is_tainted = node["spec"]["taints"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|it| taints.iter().any(|key| it["key"] == *key));
        // On any other node, that taint is Karpenter's.
        clean.remove_taints.extend(labels[keys::POOL].is_string().then_some(keys::DISRUPTED_TAINT));
        clean.labels.extend(
            (labels[keys::NO_LOAD_BALANCERS] == keys::SET_BY_TENON).then(|| (keys::NO_LOAD_BALANCERS.into(), None)),
        );
        if is_tainted || labels[keys::POOL].is_string() {
            unless_gone(edit(client, Kind::NODE, name(node), &clean).await)?;
        }
    }
    // A pod that has left its ReplicaSet for a surge is handed back.
    for pod in list(client, Kind::POD).await? {
        let (metadata, hash) = (&pod["metadata"], &pod["metadata"]["annotations"][keys::DETACHED_HASH]);
        if hash.is_string() {
            let annotations = json!({ keys::DETACHED_FROM: null, keys::DETACHED_HASH: null });
            let patch = json!({ "metadata": { "labels": { keys::TEMPLATE_HASH: hash }, "annotations": annotations } });
            let pods = Kind::POD.api(client, metadata["namespace"].as_str());
            unless_gone(pods.patch(name(&pod), &PatchParams::default(), &Patch::Merge(patch)).await)?;
        }
    }
    for claim in list(client, Kind::NODE_CLAIM).await? {
        let instance = &claim["status"]["providerID"];
        say(match nodes.iter().find(|node| instance.is_string() && node["spec"]["providerID"] == *instance) {
            Some(node) => format!("Node {} is released.", name(node)),
            None => format!(
                "NodeClaim {} has no node. Any instance with the tag tenon.dev/launch={} is yours to end.",
                name(&claim),
                claim["spec"]["token"]
            ),
        });
        unless_gone(edit(client, Kind::NODE_CLAIM, name(&claim), &unfinalize).await)?;
        unless_gone(Kind::NODE_CLAIM.api(client, None).delete(name(&claim), &DeleteParams::default()).await)?;
    }
    Ok(())
}

/// A cost that somebody else has set stays. A pod that refuses the write does not hold up the others.
async fn unmark_pods(client: &Client) -> anyhow::Result<()> {
    let mut failures = Vec::new();
    for pod in list(client, Kind::POD).await? {
        if pod["metadata"]["annotations"][keys::DELETION_COST_WRITTEN].is_string() {
            failures.extend(unless_gone(unmark(client, pod).await).err());
        }
    }
    let count = failures.len();
    failures.pop().map_or(Ok(()), |last| Err(last.context(format!("{count} pods still have Tenon's deletion cost"))))
}

/// The write names the version that was read, as the pod may have got a cost of its own since.
async fn unmark(client: &Client, mut pod: Value) -> kube::Result<()> {
    let pods = Kind::POD.api(client, pod["metadata"]["namespace"].as_str());
    loop {
        let metadata = &pod["metadata"];
        let annotations = metadata["annotations"].as_object().into_iter().flatten();
        let annotations: Labels = annotations.filter_map(|(key, value)| Some((&**key, value.as_str()?))).collect();
        let removal = entries(&Mark::split(&annotations).0.change_to(None));
        let patch = json!({ "metadata": { "resourceVersion": metadata["resourceVersion"], "annotations": removal } });
        match pods.patch_metadata(name(&pod), &PatchParams::default(), &Patch::Merge(patch)).await {
            Err(error) if kind::code(&error) == Some(409) => {
                pod = json!({ "metadata": pods.get_metadata(name(&pod)).await?.metadata });
            }
            written => return written.map(drop),
        }
    }
}
