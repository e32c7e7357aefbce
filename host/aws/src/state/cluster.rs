//! What EKS has said of the cluster.

use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cluster {
    pub name: String,
    pub version: String,
    pub endpoint: String,
    /// In base64.
    pub authority: String,
    pub service_range: String,
    pub is_ipv6: bool,
    pub vpc: Option<String>,
    /// For a cluster whose control plane is on an Outpost.
    pub local_id: Option<String>,
}

pub(crate) type Cache = tokio::sync::Mutex<Option<(Instant, Arc<Cluster>)>>;
