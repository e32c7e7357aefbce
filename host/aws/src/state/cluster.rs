//! What EKS has said of the cluster.

use std::sync::Arc;
use std::time::Instant;

use tenon_crd::ClusterStatus;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cluster {
    pub name: String,
    pub version: String,
    pub for_nodes: ClusterStatus,
    pub vpc: Option<String>,
    /// Its ARN, if zonal shift is enabled for it.
    pub shiftable_arn: Option<String>,
    pub authentication_mode: Option<String>,
}

pub(crate) type Cache = tokio::sync::Mutex<Option<(Instant, Arc<Cluster>)>>;
