//! EKS Auto Mode, which is Karpenter with other labels and a node class of its own.

use serde_json::{Value, json};
use tenon_k8s::FieldError;

use crate::edit::{REQUIREMENTS, adopt, put, put_default, take};
use crate::remarks::Remarks;
use crate::resource::Resource;

pub(crate) const GROUP: &str = "eks.amazonaws.com";
const CLASS_REFERENCE: &str = "/spec/template/spec/nodeClassRef";
/// The fields of a NodeClass that mean the same in an EC2NodeClass.
const SHARED_FIELDS: [&str; 6] = [
    "role",
    "instanceProfile",
    "subnetSelectorTerms",
    "securityGroupSelectorTerms",
    "capacityReservationSelectorTerms",
    "tags",
];

/// Karpenter's name for one of Auto Mode's labels.
fn karpenters_label(key: &str) -> Option<String> {
    let name = key.strip_prefix("eks.amazonaws.com/")?;
    (name.starts_with("instance-") || name.starts_with("capacity-reservation-"))
        .then(|| format!("karpenter.k8s.aws/{name}"))
}

/// Does nothing to another pool.
pub(crate) fn convert_pool(pool: &mut Value, remarks: &mut Remarks) {
    if pool.pointer(CLASS_REFERENCE).is_none_or(|reference| reference["group"] != GROUP) {
        return;
    }
    put(pool, &format!("{CLASS_REFERENCE}/kind"), "EC2NodeClass");
    for requirement in pool.pointer_mut(REQUIREMENTS).and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(key) = requirement["key"].as_str().and_then(karpenters_label) {
            requirement["key"] = key.into();
        }
    }
    // Auto Mode ends a drain after a day, though the pool does not say so.
    put_default(pool, "/spec/template/spec/terminationGracePeriod", "24h");
    remarks.lost(
        "",
        "it is a pool of EKS Auto Mode. Its labels eks.amazonaws.com/instance-* became karpenter.k8s.aws/instance-*, and \
         nodes will not have eks.amazonaws.com/compute-type=auto, so change the pods that select those. Tenon's nodes also \
         need the DaemonSets that Auto Mode builds in: the VPC CNI, kube-proxy and any storage or device plugin",
    );
}

pub(crate) fn convert_class(original: &Value, remarks: &mut Remarks) -> Result<Resource, FieldError> {
    let mut class = adopt(original, "EC2NodeClass", remarks);
    let disk = take(&mut class, "/spec/ephemeralStorage").unwrap_or_default();
    if let Some(Value::Object(spec)) = class.get_mut("spec") {
        spec.retain(|field, _| {
            let is_shared = SHARED_FIELDS.contains(&&**field);
            if !is_shared {
                remarks.check(&format!("spec.{field}"), "left out, as an EC2NodeClass has no such setting");
            }
            is_shared
        });
    }
    let mut data = json!({
        "volumeSize": disk.get("size").unwrap_or(&json!("80Gi")), "volumeType": "gp3", "encrypted": true,
        "iops": disk["iops"], "throughput": disk["throughput"], "kmsKeyID": disk["kmsKeyID"],
    });
    tenon_k8s::drop_nulls(&mut data);
    let system = json!({ "volumeSize": "4Gi", "volumeType": "gp3", "encrypted": true });
    let devices = json!([{ "deviceName": "/dev/xvda", "ebs": system }, { "deviceName": "/dev/xvdb", "ebs": data }]);
    put(&mut class, "/spec/blockDeviceMappings", devices);
    put(&mut class, "/spec/amiSelectorTerms", json!([{ "alias": "bottlerocket@latest" }]));
    remarks.check(
        "",
        "Auto Mode's images are its own, so this class uses Bottlerocket, with the same disk for pods. Its role needs the \
         policies and the access entry of an ordinary EC2 node",
    );
    Resource::new(class, remarks.source, &[("spec.blockDeviceMappings", "spec.ephemeralStorage")]).checked()
}
