//! What the controller has been told of the cluster and the cloud. The components read it, and `Control` changes it.

mod cluster;
mod offerings;

use std::sync::Arc;

use tenon_model::{Catalog, ClusterResources};

pub(crate) use self::cluster::{Cluster, is_reschedulable};
pub(crate) use self::offerings::Offerings;
use crate::options::Options;

pub(crate) struct State {
    pub options: Options,
    pub resources: ClusterResources,
    pub cluster: Cluster,
    pub offerings: Offerings,
}

impl State {
    pub fn new(catalog: Arc<Catalog>, options: Options) -> Self {
        Self {
            options,
            resources: ClusterResources::default(),
            cluster: Cluster::default(),
            offerings: Offerings::new(catalog),
        }
    }
}
