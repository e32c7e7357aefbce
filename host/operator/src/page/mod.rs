//! The overview for whoever is on call. The leader `publish`es it as an object, so that RBAC decides who sees it and an
//! open page costs the operator nothing. `tenon ui` runs the `server`, which reads it with the user's own kubeconfig.

mod ideal;
mod publish;
mod server;

use anyhow::Context;
use jiff::Timestamp;
use kube::Client;
use serde::Serialize;
use tenon_control::Overview;

pub(crate) use self::publish::Publisher;
pub use self::server::PageServer;
use crate::decision_store;
use crate::home::connect;
use crate::packing;

/// Of the Decision that holds it.
pub(crate) const NAME: &str = "overview";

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

    async fn read(client: &Client) -> Self {
        let found = async {
            let spec = decision_store::fetch(client, NAME).await?;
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
