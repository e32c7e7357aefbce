//! A scenario's events.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;
use tenon_k8s::{Duration, FieldError, MOST_PODS};
use tenon_machine::{Fault, FaultKind};
use tenon_model::{Change, Recurrence, Text, did_you_mean, keys};
use tenon_scenario::{Action, Mishap, NodeChoice, When, WorkloadKind};

use super::lifecycle::within;
use super::objects::{Effect, Library, Reference};
use crate::files::Origin;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Event {
    after: Option<Duration>,
    schedule: Option<String>,
    scale: Option<Text>,
    replicas: Option<u32>,
    rollout: Option<Text>,
    upgrade: Option<Text>,
    apply: Option<Value>,
    delete: Option<Reference>,
    lose_zone: Option<Text>,
    sell_out: Option<Vec<Text>>,
    fault: Option<String>,
    node: Option<Text>,
    pool: Option<Text>,
    hosting: Option<Text>,
    count: Option<std::num::NonZeroU32>,
    #[serde(rename = "for")]
    lasts: Option<Duration>,
}

/// What events can name: that which the input has, and that which the scenario applies.
#[derive(Default)]
pub(super) struct Names {
    /// Without lone pods, which cannot be scaled.
    pub workloads: BTreeSet<Text>,
    pub pods: BTreeSet<Text>,
    pub pools: BTreeSet<Text>,
    pub nodes: BTreeSet<Text>,
}

/// The cloud's own faults, beside those of a machine.
const OF_THE_CLOUD: [&str; 4] = ["SpotInterruption", "RebalanceRecommendation", "ScheduledMaintenance", "InstanceLost"];

fn known<'a>(
    field: &str,
    name: &Text,
    among: impl Iterator<Item = &'a Text> + Clone,
    remedy: &str,
) -> Result<Text, FieldError> {
    let remedy = || did_you_mean(name, among.clone().map(|it| &**it)).unwrap_or_else(|| format!("; {remedy}"));
    among
        .clone()
        .find(|it| *it == name)
        .cloned()
        .ok_or_else(|| FieldError::new(field, format!("the input has no {name:?}{}", remedy())))
}

impl Names {
    pub fn learn(&mut self, action: &Action) {
        match action {
            Action::ApplyWorkload(it) if matches!(it.kind, WorkloadKind::Pod(_)) => self.pods.insert(it.name.clone()),
            Action::ApplyWorkload(it) => self.workloads.insert(it.name.clone()),
            Action::Apply(_, change) => match &**change {
                Change::Pool(name, Some(_)) => self.pools.insert(name.to_text()),
                Change::Node(name, Some(_)) => self.nodes.insert(name.to_text()),
                _ => false,
            },
            _ => false,
        };
    }

    fn workload(&self, field: &str, name: &Text) -> Result<Text, FieldError> {
        match self.workloads.get(name) {
            Some(name) => Ok(name.clone()),
            None => known(field, name, self.workloads.iter(), "write a workload as NAMESPACE/NAME"),
        }
    }

    pub fn workload_or_pod(&self, field: &str, name: &Text) -> Result<Text, FieldError> {
        self.pods.get(name).cloned().map_or_else(|| self.workload(field, name), Ok)
    }

    fn pool(&self, field: &str, name: &Text) -> Result<Text, FieldError> {
        known(field, name, self.pools.iter(), "name a NodePool")
    }
}

impl Event {
    pub fn when(&self, zone: &TimeZone) -> Result<When, FieldError> {
        match (self.after.as_ref().and_then(Duration::value), &self.schedule) {
            (Some(wait), None) => Ok(When::After(wait)),
            (None, Some(cron)) => Recurrence::new(cron, zone.clone(), SignedDuration::ZERO)
                .map(|recurrence| When::Every(Box::new(recurrence)))
                .map_err(|why| FieldError::new("schedule", why)),
            _ => Err(FieldError::new("", "say when, with either after: 30h or schedule: \"0 9 * * *\"")),
        }
    }

    /// It must have one action, and no field that belongs to another.
    pub fn check(&self) -> Result<(), FieldError> {
        let strikes = self.fault.is_some() && self.upgrade.is_none();
        let named = [&self.scale, &self.rollout, &self.upgrade, &self.lose_zone].map(Option::is_some);
        let others = [self.apply.is_some(), self.delete.is_some(), self.sell_out.is_some(), strikes];
        if named.into_iter().chain(others).filter(|given| *given).count() != 1 {
            let message = "give one of scale, rollout, upgrade, apply, delete, loseZone, sellOut and fault";
            return Err(FieldError::new("", message));
        }
        let choice = [("node", &self.node), ("pool", &self.pool), ("hosting", &self.hosting)];
        let stray = choice.iter().find(|(_, value)| value.is_some() && !strikes).map(|(field, _)| *field);
        match stray.or((self.count.is_some() && (!strikes || self.node.is_some())).then_some("count")) {
            Some(field) => Err(FieldError::new(field, "this only says which nodes a fault strikes; remove it")),
            None => Ok(()),
        }
    }

    /// `None` unless it applies or deletes an object. `at` is its own field.
    pub fn effect(&self, library: &mut Library<'_>, at: &str, origin: &Origin) -> Option<Result<Effect, FieldError>> {
        Some(match &self.apply {
            Some(value) => library.apply(value, &format!("{at}.apply"), origin).map_err(within("apply")),
            None => library.delete(self.delete.as_ref()?).map_err(within("delete")),
        })
    }

    /// For any other event.
    pub fn action(&self, names: &Names, library: &Library<'_>) -> Result<Action, FieldError> {
        let types = &library.catalog.types;
        Ok(if let Some(name) = &self.scale {
            let replicas = self.replicas.filter(|replicas| u64::from(*replicas) <= MOST_PODS);
            let remedy = || FieldError::new("replicas", format!("give a number up to {MOST_PODS}"));
            Action::Scale(names.workload("scale", name)?, replicas.ok_or_else(remedy)?)
        } else if let Some(name) = &self.rollout {
            Action::Rollout(names.workload("rollout", name)?)
        } else if let Some(name) = &self.upgrade {
            let pool = names.pool("upgrade", name)?.into();
            match &self.fault {
                Some(fault) => Action::FaultyUpgrade(pool, self.machine_fault(fault)?),
                None => Action::Upgrade(pool),
            }
        } else if let Some(zone) = &self.lose_zone {
            let zones = types.iter().flat_map(|it| &it.zones);
            Action::LoseZone(known("loseZone", zone, zones, &format!("name a {}", keys::ZONE))?, self.length()?)
        } else if let Some(names) = &self.sell_out {
            let check = |name| known("sellOut", name, types.iter().map(|it| &it.name), "name an instance type");
            Action::SellOut(names.iter().map(check).collect::<Result<_, _>>()?, self.length()?)
        } else {
            let mishap = self.mishap(self.fault.as_deref().unwrap_or_default())?;
            Action::Strike(self.nodes(names)?, mishap)
        })
    }

    fn length(&self) -> Result<SignedDuration, FieldError> {
        let length = self.lasts.as_ref().and_then(Duration::value);
        length.ok_or_else(|| FieldError::new("for", "say how long, such as for: 2h"))
    }

    fn machine_fault(&self, text: &str) -> Result<Fault, FieldError> {
        let fault: Fault = text.parse().map_err(|why| FieldError::new("fault", why))?;
        Ok(if self.lasts.is_some() { Fault::lasting(fault.kind, self.length()?) } else { fault })
    }

    fn mishap(&self, text: &str) -> Result<Mishap, FieldError> {
        match text {
            "ScheduledMaintenance" => return self.length().map(Mishap::ScheduledMaintenance),
            "SpotInterruption" | "InstanceLost" if self.lasts.is_some() => {
                return Err(FieldError::new("for", "the instance does not come back; remove this"));
            }
            "SpotInterruption" => return Ok(Mishap::SpotInterruption),
            "RebalanceRecommendation" if self.lasts.is_some() => {
                return Err(FieldError::new("for", "EC2 never takes a recommendation back; remove this"));
            }
            "RebalanceRecommendation" => return Ok(Mishap::RebalanceRecommendation),
            "InstanceLost" => return Ok(Mishap::InstanceLost),
            _ => {}
        }
        let fault = self.machine_fault(text).map_err(|mut error| {
            if let Some(hint) = did_you_mean(text, OF_THE_CLOUD) {
                error.message = format!("{text:?} is no fault{hint}");
            } else if error.message.contains("the faults are") {
                error.message += &format!(", {}", OF_THE_CLOUD.join(", "));
            }
            error
        })?;
        if matches!(fault.kind, FaultKind::NeverJoins | FaultKind::StartupTaintStays) {
            return Err(FieldError::new("fault", "only a new node can have this fault; give it with upgrade: POOL"));
        }
        Ok(Mishap::Fault(fault))
    }

    fn nodes(&self, names: &Names) -> Result<NodeChoice, FieldError> {
        let count = self.count.map_or(1, u32::from);
        Ok(match (&self.node, &self.pool, &self.hosting) {
            (Some(node), None, None) => {
                let remedy = "for a node that is launched during the run, use pool or hosting";
                NodeChoice::Named(known("node", node, names.nodes.iter(), remedy)?.into())
            }
            (None, Some(pool), None) => NodeChoice::OfPool(names.pool("pool", pool)?.into(), count),
            (None, None, Some(workload)) => NodeChoice::Hosting(names.workload_or_pod("hosting", workload)?, count),
            _ => {
                return Err(FieldError::new(
                    "",
                    "say which nodes the fault strikes, with one of node, pool and hosting",
                ));
            }
        })
    }
}
