//! Reads the overview that the leader has stored.

use anyhow::Context;
use jiff::Timestamp;
use kube::Client;
use serde::Serialize;
use tenon_control::Overview;

use crate::decision_store;
use crate::home::connect;
use crate::packing;

/// The last overview that there is, and why it is not current, if it is not.
#[derive(Serialize)]
pub struct LastOverview {
    pub overview: Option<Overview>,
    pub warning: Option<String>,
}

impl LastOverview {
    /// From the kubeconfig's cluster.
    pub async fn fetch() -> anyhow::Result<Self> {
        Ok(Self::read(&connect(None).await?.0).await)
    }

    pub(super) async fn read(client: &Client) -> Self {
        let found = async {
            let spec = decision_store::fetch(client, decision_store::OVERVIEW).await?;
            let overview = serde_json::from_slice(&packing::unpack(&spec.data)?);
            anyhow::Ok((
                overview.context("This release of tenon cannot read the operator's overview")?,
                spec.valid_until.0,
            ))
        };
        match found.await {
            Ok((overview, valid_until)) => {
                let stale = "No operator leads now: it is starting, has ended, or only a standby runs. This is what the last leader saw.";
                Self { overview: Some(overview), warning: (valid_until <= Timestamp::now()).then(|| stale.into()) }
            }
            Err(error) => Self { overview: None, warning: Some(format!("{error}.")) },
        }
    }
}
