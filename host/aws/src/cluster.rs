//! What a node must know of its cluster.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::state::cluster::Cluster;

/// All classes of one round share an answer.
const FRESH: Duration = Duration::from_secs(5);

impl Aws {
    pub(crate) async fn cluster(&self) -> Result<Arc<Cluster>, Fault> {
        let mut cache = self.cluster.lock().await;
        if let Some((_, cluster)) = cache.as_ref().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(cluster.clone());
        }
        let name = &self.options.cluster;
        let reply = self.eks.describe_cluster().name(name).send().await.called("eks:DescribeCluster")?;
        let read = |it: &aws_sdk_eks::types::Cluster| {
            let network = it.kubernetes_network_config()?;
            Some(Cluster {
                name: name.clone(),
                version: it.version()?.into(),
                endpoint: it.endpoint()?.into(),
                authority: it.certificate_authority()?.data()?.into(),
                service_range: network.service_ipv6_cidr().or(network.service_ipv4_cidr())?.into(),
                is_ipv6: network.service_ipv6_cidr().is_some(),
                vpc: it.resources_vpc_config().and_then(|config| config.vpc_id()).map(String::from),
                local_id: it.outpost_config().and(it.id()).map(String::from),
            })
        };
        let cluster = reply.cluster().and_then(read).map(Arc::new);
        let cluster =
            cluster.ok_or_else(|| Fault::passing(format!("cluster {name} has no endpoint or network yet")))?;
        *cache = Some((Instant::now(), cluster.clone()));
        Ok(cluster)
    }
}
