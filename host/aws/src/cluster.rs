//! What a node must know of its cluster.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenon_crd::ClusterStatus;

use crate::client::{Aws, StatedCluster};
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
        let StatedCluster { endpoint, authority, service_range, version } = &self.options.stated;
        let mut cluster = match [endpoint, authority, service_range, version].iter().all(|it| it.is_some()) {
            true => Cluster { name: self.options.cluster.clone(), ..Cluster::default() },
            false => self.ask_eks().await?,
        };
        for (stated, field) in [
            (endpoint, &mut cluster.for_nodes.endpoint),
            (authority, &mut cluster.for_nodes.certificate_authority),
            (service_range, &mut cluster.for_nodes.service_cidr),
            (version, &mut cluster.version),
        ] {
            stated.iter().for_each(|stated| field.clone_from(stated));
        }
        Ok(cache.insert((Instant::now(), Arc::new(cluster))).1.clone())
    }

    async fn ask_eks(&self) -> Result<Cluster, Fault> {
        let name = &self.options.cluster;
        let reply = self.eks.describe_cluster().name(name).send().await.called("eks:DescribeCluster")?;
        let read = |it: &aws_sdk_eks::types::Cluster| {
            let network = it.kubernetes_network_config()?;
            let for_nodes = ClusterStatus {
                endpoint: it.endpoint()?.into(),
                certificate_authority: it.certificate_authority()?.data()?.into(),
                service_cidr: network.service_ipv6_cidr().or(network.service_ipv4_cidr())?.into(),
                local_id: it.outpost_config().and(it.id()).map(String::from),
            };
            let shifts = it.zonal_shift_config().is_some_and(|config| config.enabled() == Some(true));
            Some(Cluster {
                name: name.clone(),
                version: it.version()?.into(),
                for_nodes,
                vpc: it.resources_vpc_config().and_then(|config| config.vpc_id()).map(String::from),
                shiftable_arn: it.arn().filter(|_| shifts).map(String::from),
                authentication_mode: it
                    .access_config()
                    .and_then(|it| it.authentication_mode())
                    .map(|it| it.as_str().into()),
            })
        };
        reply
            .cluster()
            .and_then(read)
            .ok_or_else(|| Fault::passing(format!("cluster {name} has no endpoint or network yet")))
    }
}
