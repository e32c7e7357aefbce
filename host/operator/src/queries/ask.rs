//! A team's side of a TeamQuery.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use kube::api::{DeleteParams, ListParams, PostParams};
use serde::Deserialize;
use serde_json::json;
use tenon_crd::TeamQueryStatus;

use super::question::TeamQuestion;
use crate::home::connect;
use crate::kind::{self, Kind};
use crate::packing;

/// Within what etcd takes, with room for the answer.
const MOST_BYTES: usize = 1 << 20;
/// A module may have to be compiled first.
const PATIENCE: Duration = Duration::from_secs(180);
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

/// Whether the kubeconfig's user is refused the pods of other namespaces.
pub async fn is_confined() -> anyhow::Result<bool> {
    let (client, _) = connect(None).await?;
    let listed = Kind::POD.api(&client, None).list_metadata(&ListParams::default().limit(1)).await;
    Ok(listed.is_err_and(|error| kind::code(&error) == Some(403)))
}

/// Puts the question to the running operator. Without a namespace, it is the kubeconfig's.
pub async fn ask_operator(namespace: Option<String>, question: &TeamQuestion) -> anyhow::Result<String> {
    let (client, namespace) = connect(namespace).await?;
    let (api, question) = (Kind::TEAM_QUERY.api(&client, Some(&namespace)), serde_json::to_string(question)?);
    ensure!(
        question.len() <= MOST_BYTES,
        "the policy and its data are over 1 MiB; push the module, and name it by oci://"
    );
    let query = json!({
        "apiVersion": Kind::TEAM_QUERY.api_version, "kind": Kind::TEAM_QUERY.name,
        "metadata": { "generateName": "tenon-" }, "spec": { "question": question },
    });
    let name = match api.create(&PostParams::default(), &kind::object(query)?).await {
        Ok(created) => created.metadata.name.unwrap_or_default(),
        Err(error) if kind::code(&error) == Some(403) => {
            bail!("you may not create teamqueries.tenon.dev in namespace {namespace}; you need the role edit there")
        }
        Err(error) => {
            bail!("cannot put a question to the operator in namespace {namespace}: {}", kind::in_words(&error))
        }
    };
    let answered = async {
        loop {
            tokio::time::sleep(BETWEEN_LOOKS).await;
            if let Some(status) = api.get(&name).await?.data.get("status") {
                return anyhow::Ok(TeamQueryStatus::deserialize(status)?);
            }
        }
    };
    let status = tokio::time::timeout(PATIENCE, answered).await;
    // If this fails, the operator deletes it.
    drop(api.delete(&name, &DeleteParams::default()).await);
    let TeamQueryStatus { answer, error } =
        status.ok().context("the operator has not answered; ask the platform team whether it runs")??;
    ensure!(error.is_empty(), "{error}");
    Ok(String::from_utf8(packing::unpack(&answer)?)?)
}

/// The status of a TeamPolicy, or with `is_platforms` of a PlatformPolicy.
pub async fn policy_status(
    namespace: Option<String>,
    name: &str,
    is_platforms: bool,
) -> anyhow::Result<tenon_crd::PolicyStatus> {
    let (client, namespace) = connect(namespace).await?;
    let api = match is_platforms {
        true => Kind::PLATFORM_POLICY.api(&client, None),
        false => Kind::TEAM_POLICY.api(&client, Some(&namespace)),
    };
    let policy = api.get(name).await.map_err(|error| anyhow::anyhow!("{}", kind::in_words(&error)))?;
    Ok(policy.data.get("status").map(Deserialize::deserialize).transpose()?.unwrap_or_default())
}
