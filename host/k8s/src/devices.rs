//! DeviceClasses, ResourceClaims, their templates and ResourceSlices, of `resource.k8s.io/v1`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenon_model::{
    Allocation, Attribute, ClaimSpec, Device, DeviceClass, DeviceConstraint, DeviceRequest, DeviceSelector,
    DeviceTraits, NodeName, PublishedDevice, ResourceClaim, ResourceSlice, Subrequest, Text,
};

use crate::error::FieldError;
use crate::meta::Meta;
use crate::scalars::{Quantity, Word};
use crate::selectors::NodeSelector;

/// The fields that Tenon does not read, and that may change which devices a claim gets.
type OtherFields = BTreeMap<String, Value>;

#[derive(Deserialize)]
struct SelectorSpec {
    cel: CelSpec,
}

#[derive(Deserialize)]
struct CelSpec {
    expression: String,
}

fn selectors(specs: &[SelectorSpec]) -> Vec<DeviceSelector> {
    specs.iter().map(|it| DeviceSelector::new(&it.cel.expression)).collect()
}

#[derive(Deserialize)]
pub struct DeviceClassManifest {
    #[serde(default)]
    spec: DeviceClassSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeviceClassSpec {
    selectors: Vec<SelectorSpec>,
    extended_resource_name: Option<Text>,
}

impl DeviceClassManifest {
    pub fn read(self) -> DeviceClass {
        DeviceClass { selectors: selectors(&self.spec.selectors), extended_resource: self.spec.extended_resource_name }
    }
}

#[derive(Deserialize)]
pub struct ResourceClaimManifest {
    metadata: Meta,
    spec: ResourceClaimSpec,
    #[serde(default)]
    status: ResourceClaimStatus,
}

#[derive(Deserialize)]
pub struct ClaimTemplateManifest {
    spec: ClaimTemplateSpec,
}

#[derive(Deserialize)]
struct ClaimTemplateSpec {
    spec: ResourceClaimSpec,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResourceClaimSpec {
    #[serde(default)]
    devices: DeviceClaim,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeviceClaim {
    requests: Vec<RequestSpec>,
    constraints: Vec<ConstraintSpec>,
    #[serde(rename = "config")]
    _config: IgnoredAny,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestSpec {
    name: Text,
    exactly: Option<SubrequestSpec>,
    #[serde(default)]
    first_available: Vec<SubrequestSpec>,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SubrequestSpec {
    #[serde(default)]
    name: Text,
    device_class_name: Text,
    #[serde(default)]
    selectors: Vec<SelectorSpec>,
    allocation_mode: Option<String>,
    count: Option<u32>,
    /// Tenon counts on no tainted device, so a claim that tolerates one only does better than planned.
    #[serde(default, rename = "tolerations")]
    _tolerations: IgnoredAny,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConstraintSpec {
    #[serde(default)]
    requests: Vec<Text>,
    match_attribute: Option<Text>,
    distinct_attribute: Option<Text>,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceClaimStatus {
    allocation: Option<AllocationStatus>,
    reserved_for: Vec<Consumer>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AllocationStatus {
    devices: AllocatedDevices,
    node_selector: Option<NodeSelector>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AllocatedDevices {
    results: Vec<AllocatedDevice>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AllocatedDevice {
    driver: Text,
    pool: Text,
    device: Text,
    #[serde(default)]
    admin_access: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Consumer {
    resource: String,
    name: String,
}

impl ResourceClaimManifest {
    pub fn read(self) -> Result<ResourceClaim, FieldError> {
        let Self { metadata, spec, status } = self;
        let allocation = |it: AllocationStatus| {
            let taken = it.devices.results.into_iter().filter(|it| !it.admin_access);
            let devices = taken.map(|it| [it.driver, it.pool, it.device]).collect();
            Allocation { devices, nodes: it.node_selector.as_ref().map(NodeSelector::terms) }
        };
        let pods = status.reserved_for.iter().filter(|it| it.resource == "pods");
        Ok(ResourceClaim {
            spec: spec.devices.read("spec.devices")?,
            allocation: status.allocation.map(allocation),
            reserved_for: pods.map(|it| format!("{}/{}", metadata.namespace(), it.name).into()).collect(),
        })
    }
}

impl ClaimTemplateManifest {
    pub fn read(self) -> Result<ClaimSpec, FieldError> {
        self.spec.spec.devices.read("spec.spec.devices")
    }
}

impl DeviceClaim {
    /// `at` is its path in the object.
    fn read(self, at: &str) -> Result<ClaimSpec, FieldError> {
        let mut spec = ClaimSpec::default();
        note_unsupported(&mut spec, at, &self.others);
        for (index, request) in self.requests.into_iter().enumerate() {
            let at = format!("{at}.requests[{index}]");
            if request.exactly.is_some() != request.first_available.is_empty() {
                return Err(FieldError::new(at, "a request needs one of exactly and firstAvailable"));
            }
            note_unsupported(&mut spec, &at, &request.others);
            let exact = request.exactly.iter().map(|it| (format!("{at}.exactly"), it));
            let listed = request.first_available.iter().enumerate();
            let mut subrequests = Vec::new();
            for (at, it) in exact.chain(listed.map(|(index, it)| (format!("{at}.firstAvailable[{index}]"), it))) {
                note_unsupported(&mut spec, &at, &it.others);
                subrequests.push(Subrequest {
                    name: format!("{}/{}", request.name, it.name).into(),
                    class: it.device_class_name.clone(),
                    selectors: selectors(&it.selectors),
                    count: it.count(&at)?,
                });
            }
            spec.requests.push(DeviceRequest { name: request.name, subrequests });
        }
        for (index, it) in self.constraints.into_iter().enumerate() {
            note_unsupported(&mut spec, &format!("{at}.constraints[{index}]"), &it.others);
            let kinds = [(it.match_attribute, false), (it.distinct_attribute, true)];
            spec.constraints.extend(kinds.into_iter().filter_map(|(attribute, is_distinct)| {
                Some(DeviceConstraint { requests: it.requests.clone(), attribute: attribute?, is_distinct })
            }));
        }
        Ok(spec)
    }
}

fn note_unsupported(spec: &mut ClaimSpec, at: &str, others: &OtherFields) {
    let field = others.iter().find(|(_, value)| **value != false).map(|(name, _)| format!("{at}.{name}").into());
    spec.unsupported = spec.unsupported.take().or(field);
}

impl SubrequestSpec {
    fn count(&self, at: &str) -> Result<Option<u32>, FieldError> {
        match self.allocation_mode.as_deref() {
            Some("All") => Ok(None),
            // The API server takes zero for an absent count.
            None | Some("ExactCount") => Ok(Some(self.count.unwrap_or(1).max(1))),
            Some(other) => Err(FieldError::new(
                format!("{at}.allocationMode"),
                format!("{other:?} is unknown; use ExactCount or All"),
            )),
        }
    }
}

/// An attribute of a device. Give one of the fields.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct DeviceAttribute {
    pub int: Option<i64>,
    pub bool: Option<bool>,
    pub string: Option<Word>,
    /// A semantic version, such as 1.2.3.
    pub version: Option<Word>,
}

impl DeviceAttribute {
    /// `None` for a kind of value that Tenon does not know, such as a list.
    pub fn read(&self) -> Option<Attribute> {
        let text = |word: &Option<Word>| word.as_ref().map(|it| Text::from(&*it.0));
        let scalar = self.int.map(Attribute::Int).or(self.bool.map(Attribute::Bool));
        scalar.or(text(&self.string).map(Attribute::String)).or(text(&self.version).map(Attribute::Version))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct DeviceCapacity {
    pub value: Quantity,
}

pub fn device(
    driver: &str,
    attributes: &BTreeMap<String, DeviceAttribute>,
    capacity: &BTreeMap<String, DeviceCapacity>,
) -> Device {
    let bare = DeviceTraits { driver: driver.into(), ..DeviceTraits::default() };
    let name = |name: &str| Text::from(bare.short_name(name));
    let attributes = attributes.iter().filter_map(|(key, it)| Some((name(key), it.read()?))).collect();
    let capacity = capacity.iter().map(|(key, it)| (name(key), Text::from(&*it.value.0))).collect();
    DeviceTraits { attributes, capacity, ..bare }.into()
}

#[derive(Deserialize)]
pub struct ResourceSliceManifest {
    spec: SliceSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SliceSpec {
    driver: Text,
    pool: PoolSpec,
    node_name: Option<NodeName>,
    node_selector: Option<IgnoredAny>,
    #[serde(default)]
    all_nodes: bool,
    #[serde(default)]
    devices: Vec<DeviceSpec>,
    #[serde(default)]
    shared_counters: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PoolSpec {
    name: Text,
    #[serde(default)]
    generation: i64,
    #[serde(default)]
    resource_slice_count: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeviceSpec {
    name: Text,
    attributes: BTreeMap<String, DeviceAttribute>,
    capacity: BTreeMap<String, DeviceCapacity>,
    consumes_counters: Vec<IgnoredAny>,
    taints: Vec<DeviceTaint>,
}

#[derive(Deserialize)]
struct DeviceTaint {
    effect: String,
}

impl ResourceSliceManifest {
    pub fn read(self) -> ResourceSlice {
        let spec = self.spec;
        let fields = [
            (spec.all_nodes, "spec.allNodes"),
            (spec.node_selector.is_some(), "spec.nodeSelector"),
            (spec.node_name.is_none(), "spec.perDeviceNodeSelection"),
            (spec.devices.iter().any(|it| !it.consumes_counters.is_empty()), "spec.devices[].consumesCounters"),
            (!spec.shared_counters.is_empty(), "spec.sharedCounters"),
        ];
        let published = |it: &DeviceSpec| PublishedDevice {
            name: it.name.clone(),
            device: device(&spec.driver, &it.attributes, &it.capacity),
            is_tainted: it.taints.iter().any(|taint| matches!(&*taint.effect, "NoSchedule" | "NoExecute")),
        };
        ResourceSlice {
            devices: spec.devices.iter().map(published).collect(),
            unsupported: fields.into_iter().find_map(|(is_set, field)| is_set.then_some(field)),
            driver: spec.driver,
            pool: spec.pool.name,
            generation: spec.pool.generation,
            slice_count: spec.pool.resource_slice_count,
            node: spec.node_name,
        }
    }
}

/// A node's slice as a driver would write it.
pub fn slice_manifest(name: &str, slice: &ResourceSlice) -> Value {
    let device = |PublishedDevice { name, device, .. }: &PublishedDevice| {
        let capacity: BTreeMap<_, _> =
            device.capacity.iter().map(|(name, value)| (name, serde_json::json!({ "value": value }))).collect();
        serde_json::json!({ "name": name, "attributes": device.attributes, "capacity": capacity })
    };
    serde_json::json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": { "name": name },
        "spec": {
            "driver": slice.driver,
            "nodeName": slice.node,
            "pool": { "name": slice.pool, "generation": slice.generation, "resourceSliceCount": slice.slice_count },
            "devices": slice.devices.iter().map(device).collect::<Vec<_>>(),
        },
    })
}
