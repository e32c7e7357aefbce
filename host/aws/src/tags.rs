//! The tags by which Tenon knows what is its own, and the filters that find tags.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::{Filter, ResourceType, Tag, TagSpecification};
use tenon_k8s::StringMap;

pub(crate) const CLUSTER: &str = "tenon.dev/cluster";
pub(crate) const POOL: &str = "tenon.dev/nodepool";
pub(crate) const CLASS: &str = "tenon.dev/nodeclass";
pub(crate) const TOKEN: &str = "tenon.dev/launch";
pub(crate) const RESERVATION: &str = "tenon.dev/reservation";

pub(crate) type Tags = BTreeMap<String, String>;

/// With Karpenter's, its collector would end the instance.
pub(crate) fn is_reserved(key: &str) -> bool {
    ["kubernetes.io/cluster/", "tenon.dev/", "aws:"].iter().any(|prefix| key.starts_with(prefix))
        || ["karpenter.sh/nodepool", "karpenter.sh/provisioner-name", "karpenter.k8s.aws/ec2nodeclass"].contains(&key)
}

pub(crate) fn owned(cluster: &str, class: &str, users: &StringMap) -> Tags {
    let mut tags: Tags = users.iter().map(|(key, value)| (key.clone(), value.0.clone())).collect();
    tags.insert(format!("kubernetes.io/cluster/{cluster}"), "owned".into());
    tags.extend([(CLUSTER.into(), cluster.into()), (CLASS.into(), class.into())]);
    tags
}

pub(crate) fn specification(resource: ResourceType, tags: &Tags) -> TagSpecification {
    let tags = tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build());
    TagSpecification::builder().resource_type(resource).set_tags(Some(tags.collect())).build()
}

pub(crate) fn value<'a>(tags: &'a [Tag], key: &str) -> Option<&'a str> {
    tags.iter().find(|tag| tag.key() == Some(key))?.value()
}

pub(crate) fn filter(name: &str, value: &str) -> Filter {
    Filter::builder().name(name).values(value).build()
}

pub(crate) fn any_of(name: &str, values: &[&str]) -> Filter {
    Filter::builder().name(name).set_values(Some(values.iter().map(ToString::to_string).collect())).build()
}

pub(crate) fn tag_filter(key: &str, value: &str) -> Filter {
    filter(&format!("tag:{key}"), value)
}

/// The filters of one selector term. An empty term would select everything, so it has none.
pub(crate) fn term_filters(tags: Option<&StringMap>, fields: &[(&str, Option<&str>)]) -> Option<Vec<Filter>> {
    let by_tag = tags.into_iter().flatten().map(|(key, value)| match &*value.0 {
        "*" => filter("tag-key", key),
        value => tag_filter(key, value),
    });
    let by_field = fields.iter().filter_map(|(name, value)| Some(filter(name, (*value)?)));
    Some(by_tag.chain(by_field).collect::<Vec<_>>()).filter(|filters| !filters.is_empty())
}
