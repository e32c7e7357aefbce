//! The objects of dynamic resource allocation: the devices that drivers publish, and the claims that pods make on them.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::{AnyOf, NodeName, PodId, Text};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Attribute {
    Int(i64),
    Bool(bool),
    String(Text),
    Version(Text),
}

/// All that a selector can see of a device. A name in the driver's own domain has no prefix.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default)]
pub struct DeviceTraits {
    pub driver: Text,
    pub attributes: BTreeMap<Text, Attribute>,
    /// As quantities.
    pub capacity: BTreeMap<Text, Text>,
    /// It is made from the catalog, and so lacks the attributes that only a running node knows.
    #[serde(skip)]
    pub is_predicted: bool,
}

impl DeviceTraits {
    /// The name as this driver's devices keep it.
    pub fn short_name<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix(&*self.driver).and_then(|rest| rest.strip_prefix('/')).unwrap_or(name)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.get(self.short_name(name))
    }
}

/// Traits that are cheap to clone and to look up.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(from = "DeviceTraits", into = "DeviceTraits")]
pub struct Device {
    digest: u64,
    traits: Arc<DeviceTraits>,
}

impl Device {
    /// It is never stored.
    pub fn digest(&self) -> u64 {
        self.digest
    }
}

impl From<DeviceTraits> for Device {
    fn from(traits: DeviceTraits) -> Self {
        let mut hasher = Xxh3Default::new();
        traits.hash(&mut hasher);
        Self { digest: hasher.finish(), traits: Arc::new(traits) }
    }
}

impl From<Device> for DeviceTraits {
    fn from(device: Device) -> Self {
        Arc::unwrap_or_clone(device.traits)
    }
}

impl Deref for Device {
    type Target = DeviceTraits;

    fn deref(&self) -> &DeviceTraits {
        &self.traits
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ResourceSlice {
    pub driver: Text,
    pub pool: Text,
    /// Only the slices of a pool's highest generation count, and only once there are `slice_count` of them.
    pub generation: i64,
    pub slice_count: usize,
    pub node: Option<NodeName>,
    pub devices: Vec<PublishedDevice>,
    /// The field for which Tenon cannot plan its devices.
    pub unsupported: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PublishedDevice {
    pub name: Text,
    pub device: Device,
    pub is_tainted: bool,
}

impl ResourceSlice {
    /// The slices, each with its name, that drivers would publish for these devices of a node.
    pub fn of_node(node: &NodeName, devices: &[Device]) -> Vec<(Text, Self)> {
        const MOST_DEVICES: usize = 128;
        let mut by_driver = BTreeMap::<&Text, Vec<PublishedDevice>>::new();
        for (index, device) in devices.iter().enumerate() {
            let name = format!("device-{index}").into();
            let published = PublishedDevice { name, device: device.clone(), is_tainted: false };
            by_driver.entry(&device.driver).or_default().push(published);
        }
        let mut slices = Vec::new();
        for (driver, devices) in by_driver {
            for (index, chunk) in devices.chunks(MOST_DEVICES).enumerate() {
                let slice = Self {
                    driver: driver.clone(),
                    pool: node.to_text(),
                    generation: 1,
                    slice_count: devices.len().div_ceil(MOST_DEVICES),
                    node: Some(node.clone()),
                    devices: chunk.into(),
                    unsupported: None,
                };
                slices.push((format!("{node}-{driver}-{index}").into(), slice));
            }
        }
        slices
    }
}

/// An expression in CEL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceSelector {
    digest: u64,
    pub expression: Text,
}

impl DeviceSelector {
    pub fn new(expression: &str) -> Self {
        Self { digest: xxh3_64(expression.as_bytes()), expression: expression.into() }
    }

    pub fn digest(&self) -> u64 {
        self.digest
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceClass {
    pub selectors: Vec<DeviceSelector>,
    /// The resource that a pod may request in place of a claim on this class.
    pub extended_resource: Option<Text>,
}

impl DeviceClass {
    /// Classes select their driver by name, so this tells whose devices one has without any device at hand.
    pub fn names_driver(&self, driver: &str) -> bool {
        self.selectors.iter().any(|it| it.expression.split(['\'', '"']).any(|literal| literal == driver))
    }
}

/// What a ResourceClaim or its template asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClaimSpec {
    pub requests: Vec<DeviceRequest>,
    pub constraints: Vec<DeviceConstraint>,
    /// The field for which Tenon cannot plan it.
    pub unsupported: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceRequest {
    pub name: Text,
    /// The first that a node can meet is taken. A request with `exactly` has one.
    pub subrequests: Vec<Subrequest>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subrequest {
    /// As `REQUEST/SUBREQUEST`, which is how constraints name it.
    pub name: Text,
    pub class: Text,
    pub selectors: Vec<DeviceSelector>,
    /// `None` for all the matching devices of a node.
    pub count: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceConstraint {
    /// The requests and subrequests that it binds. With none, it binds all.
    pub requests: Vec<Text>,
    pub attribute: Text,
    /// Whether their devices must differ in it, and not agree.
    pub is_distinct: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceClaim {
    pub spec: ClaimSpec,
    pub allocation: Option<Allocation>,
    pub reserved_for: Vec<PodId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Allocation {
    /// The driver, the pool and the name of each device that it takes.
    pub devices: Vec<[Text; 3]>,
    /// Where they can be used, unless that is everywhere.
    pub nodes: Option<AnyOf>,
}

/// An entry of a pod's `resourceClaims`. Names are in the pod's namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PodClaim {
    /// A ResourceClaim, which other pods may use too.
    Named(Text),
    Template(Text),
}

/// What a pool's nodes have shown of their devices.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DeviceHistory {
    /// The digest of the template that those nodes were launched from. Another may bring other devices.
    pub template: Text,
    /// By instance type.
    pub seen: BTreeMap<Text, SeenDevices>,
    /// By driver.
    pub absent: BTreeMap<Text, AbsentDriver>,
}

impl DeviceHistory {
    pub fn is_empty(&self) -> bool {
        self.seen.is_empty() && self.absent.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct SeenDevices {
    pub at: jiff::Timestamp,
    /// Each with how many there were of it.
    pub devices: Vec<(u32, Device)>,
}

/// A driver for which a node has waited in vain.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AbsentDriver {
    pub node: NodeName,
    pub until: jiff::Timestamp,
    /// A digest of the DaemonSets then. With others, the driver may have been installed.
    pub daemon_sets: Text,
}
