//! The Scenario document, which only `tenon simulate` reads.

use jiff::SignedDuration;
use jiff::tz::TimeZoneDatabase;
use serde::Deserialize;
use serde_json::Value;
use tenon_crd::{Moment, Object, Reader};
use tenon_k8s::{Duration, FieldError, MOST_PODS, typed};
use tenon_model::{Action, Change, NodePoolName, PolicySpec, Recurrence, Scenario, Text, When, did_you_mean, keys};

use crate::cluster::Cluster;

#[derive(Deserialize)]
struct Manifest {
    spec: Spec,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    start: Option<Moment>,
    duration: Option<Duration>,
    time_zone: Option<String>,
    boot_time: Option<Duration>,
    spot_lifetime: Option<Duration>,
    #[serde(default)]
    events: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Event {
    after: Option<Duration>,
    schedule: Option<String>,
    scale: Option<Text>,
    replicas: Option<u32>,
    rollout: Option<Text>,
    upgrade: Option<Text>,
    apply: Option<Value>,
    lose_zone: Option<Text>,
    sell_out: Option<Vec<Text>>,
    #[serde(rename = "for")]
    lasts: Option<Duration>,
}

/// A policy that takes over during a scenario, with the field that it stands in.
pub type Swap = (PolicySpec, String);

/// Also returns the policies that it swaps in, in the order of their swaps.
pub(crate) fn read(value: &Value, cluster: &Cluster) -> Result<(Scenario, Vec<Swap>), FieldError> {
    let Manifest { spec } = typed(value)?;
    let zone = TimeZoneDatabase::bundled().get(spec.time_zone.as_deref().unwrap_or("UTC"));
    let zone =
        zone.map_err(|_| FieldError::new("spec.timeZone", "it is unknown; write an IANA name such as Europe/Paris"))?;
    let (defaults, mut swaps) = (Scenario::default(), Vec::new());
    let mut events = Vec::new();
    for (index, event) in spec.events.iter().enumerate() {
        let at = format!("spec.events[{index}]");
        let when = match (event.after.as_ref().and_then(Duration::value), &event.schedule) {
            (Some(wait), None) => When::After(wait),
            (None, Some(cron)) => When::Every(Box::new(
                Recurrence::new(cron, zone.clone(), SignedDuration::ZERO)
                    .map_err(|why| FieldError::new(format!("{at}.schedule"), why))?,
            )),
            _ => return Err(FieldError::new(at, "say when, with either after: 30h or schedule: \"0 9 * * *\"")),
        };
        let (action, policy) =
            event.action(cluster).map_err(|it| FieldError::new(format!("{at}.{}", it.field), it.message))?;
        match (policy, &when) {
            (Some(policy), When::After(wait)) => swaps.push((*wait, (policy, format!("{at}.apply")))),
            (Some(_), When::Every(_)) => {
                return Err(FieldError::new(at, "a policy is swapped once; use after, not schedule"));
            }
            (None, _) => {}
        }
        events.push((when, action));
    }
    swaps.sort_by_key(|(wait, _)| *wait);
    let scenario = Scenario {
        start: spec.start.map_or(cluster.taken_at.unwrap_or(defaults.start), |moment| moment.0),
        duration: spec.duration.and_then(|duration| duration.value()),
        boot_time: spec.boot_time.and_then(|duration| duration.value()).unwrap_or(defaults.boot_time),
        spot_lifetime: spec.spot_lifetime.map_or(defaults.spot_lifetime, |duration| duration.value()),
        events,
    };
    Ok((scenario, swaps.into_iter().map(|(_, swap)| swap).collect()))
}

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

impl Event {
    fn action(&self, cluster: &Cluster) -> Result<(Action, Option<PolicySpec>), FieldError> {
        let named = [&self.scale, &self.rollout, &self.upgrade, &self.lose_zone].map(Option::is_some);
        if named.into_iter().chain([self.apply.is_some(), self.sell_out.is_some()]).filter(|given| *given).count() != 1
        {
            return Err(FieldError::new("", "give one of scale, rollout, upgrade, apply, loseZone and sellOut"));
        }
        let shapes = cluster.templates.iter().chain(cluster.pods.iter().map(|pod| &pod.shape));
        let workloads: Vec<Text> =
            shapes.filter(|_| self.scale.is_some() || self.rollout.is_some()).filter_map(|it| it.workload()).collect();
        let workload = |field, name| known(field, name, workloads.iter(), "write a workload as NAMESPACE/NAME");
        let lasts = || {
            self.lasts
                .as_ref()
                .and_then(Duration::value)
                .ok_or_else(|| FieldError::new("for", "say how long, such as for: 2h"))
        };
        let types = &cluster.catalog.types;
        let action = if let Some(name) = &self.scale {
            let replicas = self.replicas.filter(|replicas| u64::from(*replicas) <= MOST_PODS);
            let remedy = || FieldError::new("replicas", format!("give a number up to {MOST_PODS}"));
            Action::Scale(workload("scale", name)?, replicas.ok_or_else(remedy)?)
        } else if let Some(name) = &self.rollout {
            Action::Rollout(workload("rollout", name)?)
        } else if let Some(name) = &self.upgrade {
            let pools: Vec<Text> = cluster.resources.pools.keys().map(NodePoolName::to_text).collect();
            Action::Upgrade(known("upgrade", name, pools.iter(), "name a NodePool")?.into())
        } else if let Some(zone) = &self.lose_zone {
            Action::LoseZone(
                known("loseZone", zone, types.iter().flat_map(|it| &it.zones), &format!("name a {}", keys::ZONE))?,
                lasts()?,
            )
        } else if let Some(names) = &self.sell_out {
            let check = |name| known("sellOut", name, types.iter().map(|it| &it.name), "name an instance type");
            Action::SellOut(names.iter().map(check).collect::<Result<_, _>>()?, lasts()?)
        } else {
            let read = Reader::default().read(self.apply.as_ref().unwrap_or(&Value::Null));
            match read.map_err(|it| FieldError::new(format!("apply.{}", it.field), it.message))? {
                Some(Object::Policy(spec)) => return Ok((Action::SwapPolicy(spec.id.clone()), Some(spec))),
                Some(Object::Plain(
                    it @ (Change::Pool(..)
                    | Change::Class(..)
                    | Change::PodBudget(..)
                    | Change::Deadline(..)
                    | Change::Pause(..)),
                )) => Action::Apply(Box::new(it)),
                _ => {
                    return Err(FieldError::new(
                        "apply.kind",
                        "apply a policy, pool, class, PDB, NodeDeadline or DisruptionPause",
                    ));
                }
            }
        };
        Ok((action, None))
    }
}
