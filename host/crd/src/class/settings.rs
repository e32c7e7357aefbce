//! The groups of optional settings in a node class.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{Duration, Quantity, ResourceList, StringMap, Word};

/// Defines a group of optional settings.
macro_rules! settings {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)? }) => {
        #[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$attribute])* #[serde(default, skip_serializing_if = "Option::is_none")] pub $field: Option<$kind>,)*
        }
    };
}

settings!(SelectorTerm { tags: StringMap, id: String, name: String });
settings!(ImageTerm {
    alias: String,
    id: String,
    name: String,
    owner: Word,
    tags: StringMap,
    ssm_parameter: String,
    /// An image is taken only once it is this old, such as 168h.
    min_age: Duration
});
settings!(ReservationTerm {
    id: String,
    tags: StringMap,
    #[serde(rename = "ownerID")]
    owner_id: Word,
    instance_match_criteria: String
});
settings!(BlockDevice { device_name: String, root_volume: bool, ebs: Ebs });
settings!(ConnectionTracking { tcp_established_timeout: u32, udp_stream_timeout: u32, udp_timeout: u32 });
settings!(CpuOptions { nested_virtualization: String });
settings!(MetadataOptions {
    http_endpoint: String,
    #[serde(rename = "httpProtocolIPv6")]
    http_protocol_ipv6: String,
    http_put_response_hop_limit: u32,
    http_tokens: String,
});
settings!(Ebs {
    volume_size: Quantity,
    #[serde(rename = "snapshotID")]
    snapshot_id: String,
    volume_type: String,
    iops: u32,
    throughput: u32,
    encrypted: bool,
    #[serde(rename = "kmsKeyID")]
    kms_key_id: String,
    delete_on_termination: bool,
    volume_initialization_rate: u32,
});
settings!(Kubelet {
    #[serde(rename = "clusterDNS")]
    cluster_dns: Vec<String>,
    max_pods: u32,
    pods_per_core: u32,
    system_reserved: ResourceList,
    kube_reserved: ResourceList,
    eviction_hard: StringMap,
    eviction_soft: StringMap,
    eviction_soft_grace_period: StringMap,
    eviction_max_pod_grace_period: i32,
    #[serde(rename = "imageGCHighThresholdPercent")]
    image_gc_high_threshold_percent: u32,
    #[serde(rename = "imageGCLowThresholdPercent")]
    image_gc_low_threshold_percent: u32,
    #[serde(rename = "cpuCFSQuota")]
    cpu_cfs_quota: bool,
});
