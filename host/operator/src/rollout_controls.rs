//! What `tenon rollout` reads and writes of a NodePool.

use std::collections::BTreeMap;

use anyhow::bail;
use kube::api::{Patch, PatchParams};
use serde::Deserialize;
use serde_json::json;
use tenon_crd::NodePoolStatus;

use crate::home::connect;
use crate::kind::{self, Kind};

/// By the pool's name.
pub async fn pool_statuses() -> anyhow::Result<BTreeMap<String, NodePoolStatus>> {
    let pools = crate::doctor::list(&connect(None).await?.0, Kind::NODE_POOL).await?;
    let status = |pool: serde_json::Value| {
        Some((
            pool["metadata"]["name"].as_str()?.into(),
            NodePoolStatus::deserialize(&pool["status"]).unwrap_or_default(),
        ))
    };
    Ok(pools.into_iter().filter_map(status).collect())
}

/// `None` removes the annotation.
pub async fn annotate_pool(pool: &str, key: &str, value: Option<String>) -> anyhow::Result<()> {
    let (api, plain) = (Kind::NODE_POOL.api(&connect(None).await?.0, None), PatchParams::default());
    match api
        .patch_metadata(pool, &plain, &Patch::Merge(json!({ "metadata": { "annotations": { key: value } } })))
        .await
    {
        Ok(_) => Ok(()),
        Err(error) => bail!("cannot change NodePool {pool}: {}", kind::in_words(&error)),
    }
}
