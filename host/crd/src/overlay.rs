//! NodeOverlay, with the fields of Karpenter's and with devices.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{DeviceAttribute, DeviceCapacity, Expression, FieldError, ResourceList, Word, resources};
use tenon_model::{Device, PriceChange, Selector, keys};

/// The kubelet works these out from the machine.
pub(crate) const STANDARD_RESOURCES: [&str; 4] = [keys::CPU, keys::MEMORY, keys::EPHEMERAL_STORAGE, keys::PODS];
const DEAREST: f64 = 1e6;

/// Changes the price that plans give some offerings, or adds resources to them. It changes no node.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "tenon.dev", version = "v1", kind = "NodeOverlay", shortname = "tov", category = "tenon")]
#[kube(doc = "Changes the price that plans give some offerings, or adds resources to them. It changes no node.")]
#[kube(printcolumn(name = "Weight", type_ = "integer", json_path = ".spec.weight"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NodeOverlaySpec {
    /// The labels that an offering must have. With none, all are selected.
    #[serde(default)]
    pub requirements: Vec<Expression>,
    /// Dollars per hour, in place of the offering's price.
    pub price: Option<Word>,
    /// Dollars or a percentage, with a sign: +0.05 or -10%.
    pub price_adjustment: Option<Word>,
    /// Extended resources and huge pages that the nodes will report.
    #[serde(default)]
    pub capacity: ResourceList,
    /// The devices that drivers will publish for the nodes in ResourceSlices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<DeclaredDevices>,
    /// Where overlays set the same thing, the highest weight wins, and then the later name.
    #[schemars(range(max = 10_000))]
    pub weight: Option<u32>,
}

/// Devices that are alike.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeclaredDevices {
    pub driver: String,
    /// How many of them a node has.
    #[schemars(range(min = 1, max = 256))]
    pub count: u32,
    /// As in a ResourceSlice.
    #[serde(default)]
    pub attributes: BTreeMap<String, DeviceAttribute>,
    #[serde(default)]
    pub capacity: BTreeMap<String, DeviceCapacity>,
}

impl DeclaredDevices {
    fn read(&self, at: &str) -> Result<Vec<Device>, FieldError> {
        if !(1..=256).contains(&self.count) {
            return Err(FieldError::new(format!("{at}.count"), "write a number from 1 to 256"));
        }
        if let Some((name, _)) = self.attributes.iter().find(|(_, it)| it.read().is_none()) {
            return Err(FieldError::new(
                format!("{at}.attributes.{name}"),
                "give one of int, bool, string and version",
            ));
        }
        Ok(vec![tenon_k8s::device(&self.driver, &self.attributes, &self.capacity); self.count as usize])
    }
}

impl NodeOverlaySpec {
    pub(crate) fn read(&self) -> Result<tenon_model::NodeOverlay, FieldError> {
        if let Some(name) = STANDARD_RESOURCES.into_iter().find(|name| self.capacity.contains_key(*name)) {
            let message = "an overlay can only add extended resources and huge pages; remove it";
            return Err(FieldError::new(format!("spec.capacity.{name}"), message));
        }
        let devices = self.devices.iter().enumerate().map(|(index, it)| it.read(&format!("spec.devices[{index}]")));
        Ok(tenon_model::NodeOverlay {
            devices: devices.collect::<Result<Vec<_>, _>>()?.concat(),
            weight: self.weight.unwrap_or(0),
            requirements: Selector(self.requirements.iter().map(Expression::requirement).collect()),
            price: self.price_change()?,
            capacity: resources(&self.capacity),
        })
    }

    fn price_change(&self) -> Result<Option<PriceChange>, FieldError> {
        const ADJUSTMENT: &str = "spec.priceAdjustment";
        match (&self.price, &self.price_adjustment) {
            (None, None) => Ok(None),
            (Some(_), Some(_)) => Err(FieldError::new(ADJUSTMENT, "it excludes price; remove one of the two")),
            (Some(Word(text)), None) => {
                let dollars = text.trim().parse().ok().filter(|dollars| (0.0..DEAREST).contains(dollars));
                let fault =
                    || FieldError::new("spec.price", format!("{text:?} is no price; write one such as \"0.5\""));
                dollars.map(|dollars| Some(PriceChange::To(dollars))).ok_or_else(fault)
            }
            (None, Some(Word(text))) => adjustment(text.trim()).map(Some).ok_or_else(|| {
                let remedy = "write a signed one in quotes, such as \"-10%\" or \"+0.05\"";
                FieldError::new(ADJUSTMENT, format!("{text:?} is no adjustment; {remedy}"))
            }),
        }
    }
}

fn adjustment(text: &str) -> Option<PriceChange> {
    let number = text.strip_suffix('%').unwrap_or(text).trim_end();
    let amount = number.parse::<f64>().ok().filter(|it| number.starts_with(['+', '-']) && it.abs() < DEAREST)?;
    match text.ends_with('%') {
        true => (amount >= -100.0).then_some(PriceChange::ByPercent(amount)),
        false => Some(PriceChange::ByDollars(amount)),
    }
}
