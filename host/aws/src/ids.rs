//! Between EC2's instance IDs and Kubernetes' provider IDs.

use tenon_model::ProviderId;

pub(crate) fn provider_id(zone: &str, id: &str) -> ProviderId {
    format!("aws:///{zone}/{id}").into()
}

pub(crate) fn instance_id(provider_id: &ProviderId) -> &str {
    provider_id.as_str().rsplit('/').next().unwrap_or_default()
}
