//! The cluster's part of `tenon doctor`.

use anyhow::Context;
use kube::Client;
use kube::api::ListParams;
use serde_json::Value;
use tenon_cloud::{Class, Finding};
use tenon_model::keys;

use crate::home::{connect, missing_definitions};
use crate::kind::{self, Kind};
use crate::watch;

/// The newest minor version of Kubernetes that the tests run on.
const TESTED: u32 = 34;

/// Also returns the classes, for the cloud to check.
pub async fn examine() -> anyhow::Result<(Vec<Finding>, Vec<Class>)> {
    let (client, _) = connect(None).await?;
    let version = client.apiserver_version().await.context("cannot reach the API server")?;
    let mut findings = vec![match version.minor.trim_end_matches('+').parse::<u32>() {
        Ok(minor) if minor <= TESTED => Finding::Fine(format!("Kubernetes is {}", version.git_version)),
        _ => Finding::Warning(format!(
            "Kubernetes {} is newer than 1.{TESTED}, which Tenon is tested on",
            version.git_version
        )),
    }];
    let missing = missing_definitions(&client).await?;
    findings.extend(missing.is_empty().then(|| Finding::Fine("every CRD is installed".into())));
    findings.extend(missing.iter().map(|(_, remedy)| Finding::Error(remedy.clone())));

    let mut classes = Vec::new();
    for (kind, _) in Kind::CLASSES.into_iter().filter(|(kind, _)| missing.iter().all(|(it, _)| it != kind)) {
        for object in list(&client, kind).await? {
            match Class::read(&object) {
                Ok(class) => classes.push(class),
                Err(fault) => {
                    findings.push(Finding::Error(format!("{} {}: {fault}", kind.name, object["metadata"]["name"])))
                }
            }
        }
    }
    findings.extend(core_dns(&client).await?);
    Ok((findings, classes))
}

pub(crate) async fn list(client: &Client, kind: Kind) -> anyhow::Result<Vec<Value>> {
    let listed = kind.api(client, None).list(&ListParams::default()).await;
    let listed =
        listed.map_err(|error| anyhow::anyhow!("cannot list each {}: {}", kind.name, kind::in_words(&error)))?;
    Ok(listed.into_iter().map(|object| watch::json(kind, object)).collect())
}

/// With no node group, CoreDNS waits for a node that may need DNS to come up.
async fn core_dns(client: &Client) -> anyhow::Result<Option<Finding>> {
    let deployment = match Kind::DEPLOYMENT.api(client, Some("kube-system")).get_opt("coredns").await {
        Ok(Some(deployment)) => deployment,
        Ok(None) => return Ok(None),
        Err(error) => {
            return Ok(Some(Finding::Warning(format!("CoreDNS was not checked: {}", kind::in_words(&error)))));
        }
    };
    let is_kept_off = deployment.data["spec"]["template"]["metadata"]["annotations"][keys::COMPUTE_TYPE] == "ec2";
    let is_of_a_group = |node: &Value| {
        let labels = &node["metadata"]["labels"];
        labels[keys::COMPUTE_TYPE] != "fargate" && labels[keys::POOL].is_null()
    };
    if !is_kept_off || list(client, Kind::NODE).await?.iter().any(is_of_a_group) {
        return Ok(None);
    }
    let pointer = format!("/spec/template/metadata/annotations/{}", keys::COMPUTE_TYPE.replace('/', "~1"));
    Ok(Some(Finding::Warning(format!(
        "CoreDNS is kept off Fargate, and there is no node group; cover it by a Fargate profile, and run: \
         kubectl -n kube-system patch deployment coredns --type=json -p '[{{\"op\":\"remove\",\"path\":\"{pointer}\"}}]'"
    ))))
}
