//! What an instance is told at boot, so that it joins the cluster with a taint that keeps pods off.

mod bottlerocket;
mod identity;
mod nodeadm;

use tenon_crd::EC2NodeClassSpec;

use self::identity::Cluster;
pub(crate) use self::identity::Identity;
use crate::class::Family;
use crate::fault::Fault;

const MOST_BYTES: usize = 16 * 1024;

pub(crate) fn render(
    family: Family,
    spec: &EC2NodeClassSpec,
    cluster: Cluster<'_>,
    identity: &Identity,
) -> Result<String, Fault> {
    let text = match family {
        Family::Al2023 => nodeadm::render(spec, cluster, identity),
        Family::Bottlerocket => bottlerocket::render(spec, cluster, identity),
        Family::Custom => Ok(spec.user_data.clone().unwrap_or_default()),
    };
    match text.map_err(|why| Fault::lasting(format!("spec.userData {why}")))? {
        text if text.len() > MOST_BYTES => Err(Fault::lasting(format!(
            "spec.userData is {} bytes with Tenon's part, and EC2 takes {MOST_BYTES}; shorten it",
            text.len()
        ))),
        text => Ok(text),
    }
}
