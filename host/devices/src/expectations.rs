//! The devices that each pool's next nodes will have: as predicted, until a node has shown otherwise.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    AbsentDriver, Attribute, Device, DeviceHistory, DeviceTraits, Node, NodeName, NodePoolName, NodeType, PlanInput,
    PoolOfferings, SeenDevices, Text, after, keys,
};

use crate::prediction::{IDENTITIES, VERSIONS, predict, with};

/// A type that has had no node for so long is predicted afresh, as its last one may have had a broken card.
const MEMORY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// The time of a sighting is renewed this rarely, since each change is stored.
const RENEWAL: SignedDuration = SignedDuration::from_hours(1);
/// A driver counts as absent this long before the node that waits for it is given up, so that a review sees it.
const NOTICE: SignedDuration = SignedDuration::from_mins(3);
/// For so long afterwards, the pool is taken to have none of that driver's devices.
const ABSENCE: SignedDuration = SignedDuration::from_hours(6);
/// Drivers keep a little of a card's memory, which is no news.
const TOLERANCE: f64 = 0.1;

#[derive(Default)]
pub struct Expectations {
    pub histories: BTreeMap<NodePoolName, DeviceHistory>,
    /// The nodes that have just shown a prediction to be wrong, each with how.
    pub surprises: Vec<(NodeName, Text)>,
    /// When they may change with no change to the cluster.
    pub review_at: Option<Timestamp>,
}

impl Expectations {
    pub fn new(input: &PlanInput<'_>, now: Timestamp) -> Self {
        let mut expectations = Self::default();
        for offered in &input.pool_offerings {
            let is_shared = offered.class.sizing.gpu_sharing != Default::default();
            if is_shared || !input.devices.classes.is_empty() {
                let history = expectations.learn(input, offered, now);
                expectations.histories.insert(offered.pool.name.clone(), history);
            }
        }
        expectations
    }

    pub fn devices_of(&self, offered: &PoolOfferings, node_type: &NodeType) -> Vec<Device> {
        let predicted = predict(node_type, offered.class.sizing.gpu_sharing);
        let Some(history) = self.histories.get(&offered.pool.name).filter(|it| !it.is_empty()) else {
            return predicted;
        };
        let seen = history.seen.get(&node_type.instance.name).into_iter().flat_map(|it| &it.devices);
        let mut devices: Vec<Device> =
            seen.flat_map(|(count, it)| std::iter::repeat_n(it.clone(), *count as usize)).collect();
        let is_open = |it: &Device| {
            !history.absent.contains_key(&it.driver) && devices.iter().all(|seen| seen.driver != it.driver)
        };
        let unseen: Vec<Device> = predicted.into_iter().filter(is_open).map(|it| with_versions(it, history)).collect();
        devices.extend(unseen);
        devices
    }

    fn learn(&mut self, input: &PlanInput<'_>, offered: &PoolOfferings, now: Timestamp) -> DeviceHistory {
        let pool = &offered.pool.name;
        let template = input.templates.get(pool).copied();
        let digest = Text::from(format!("{:016x}", template.unwrap_or_default()));
        let known = input.history.pools.get(pool).map(|it| &it.devices).filter(|it| it.template == digest);
        let mut history = known.cloned().unwrap_or(DeviceHistory { template: digest, ..DeviceHistory::default() });
        history.seen.retain(|_, it| now < after(it.at, MEMORY));

        let is_current = |node: &&Node| {
            node.managed
                .as_ref()
                .is_some_and(|it| it.pool == *pool && it.template.is_none_or(|it| Some(it) == template))
        };
        let typed = input.nodes.iter().filter(is_current).filter_map(|node| Some((node, offered.type_of(node)?)));
        let nodes: Vec<(&Node, &NodeType)> = typed.collect();
        self.note_devices(&nodes, input, offered, &mut history, now);
        self.note_absences(&nodes, input, offered, &mut history, now);
        self.note_shares(&nodes, offered);
        history
    }

    /// Of each type, the node with the most devices counts, and of those the newest.
    fn note_devices(
        &mut self,
        nodes: &[(&Node, &NodeType)],
        input: &PlanInput<'_>,
        offered: &PoolOfferings,
        history: &mut DeviceHistory,
        now: Timestamp,
    ) {
        let published = |node: &Node| {
            let slices = input.devices.slices_on(&node.name).filter(|it| it.unsupported.is_none());
            slices.flat_map(|it| &it.devices).map(|it| &it.device)
        };
        let mut witnesses: Vec<_> =
            nodes.iter().map(|&(node, node_type)| (published(node).count(), node, node_type)).collect();
        witnesses.sort_by_key(|&(count, node, _)| (count, node.created_at));
        let by_type = witnesses.into_iter().filter(|(count, ..)| *count > 0);
        let by_type: BTreeMap<&Text, _> = by_type.map(|(_, node, it)| (&it.instance.name, (node, it))).collect();
        for (name, (node, node_type)) in by_type {
            let devices = summarize(published(node));
            let known = history.seen.get(name).filter(|it| it.devices == devices);
            if known.is_none() {
                let wrong = difference(&predict(node_type, offered.class.sizing.gpu_sharing), &devices);
                self.surprises.extend(
                    wrong.map(|how| (node.name.clone(), format!("{how}. Plans now expect that of a {name}.").into())),
                );
            }
            let at = known.map(|it| it.at).filter(|&at| now < after(at, RENEWAL)).unwrap_or(now);
            history.seen.insert(name.clone(), SeenDevices { at, devices });
        }
    }

    fn note_absences(
        &mut self,
        nodes: &[(&Node, &NodeType)],
        input: &PlanInput<'_>,
        offered: &PoolOfferings,
        history: &mut DeviceHistory,
        now: Timestamp,
    ) {
        let daemon_sets =
            || Text::from(format!("{:016x}", input.daemons.iter().fold(0, |all, it| all ^ it.digest().0)));
        let is_published = |driver: &str| nodes.iter().any(|(node, _)| input.devices.serves(&node.name, driver));
        history.absent.retain(|driver, it| now < it.until && it.daemon_sets == daemon_sets() && !is_published(driver));
        for (node, node_type) in nodes.iter().filter(|(node, _)| node.ready && !input.devices.classes.is_empty()) {
            let Some(due) = node.managed.as_ref().and_then(|it| it.stalls_at).map(|at| after(at, -NOTICE)) else {
                continue;
            };
            for device in predict(node_type, offered.class.sizing.gpu_sharing) {
                if now < due {
                    self.review_by(due);
                } else if !history.absent.contains_key(&device.driver) && !is_published(&device.driver) {
                    let absent = AbsentDriver {
                        node: node.name.clone(),
                        until: after(now, ABSENCE),
                        daemon_sets: daemon_sets(),
                    };
                    let message = format!(
                        "The node has no ResourceSlice of {}. Check that the driver runs on it. Pool {} launches no node for \
                         such claims until {:.0}, or until a DaemonSet, the pool or its class changes.",
                        device.driver, offered.pool.name, absent.until
                    );
                    self.surprises.push((node.name.clone(), message.into()));
                    history.absent.insert(device.driver.clone(), absent);
                }
            }
        }
        history.absent.values().for_each(|it| self.review_by(it.until));
    }

    /// The device plugin of an image that Tenon cannot configure may share the cards otherwise than the class says.
    fn note_shares(&mut self, nodes: &[(&Node, &NodeType)], offered: &PoolOfferings) {
        let sharing = offered.class.sizing.gpu_sharing;
        for (node, NodeType { instance, .. }) in
            nodes.iter().filter(|(node, _)| sharing != Default::default() && !node.is_in_flight())
        {
            let declared = i64::from(instance.gpus.count) * sharing.shares_of(instance);
            let reported = node.capacity.get(keys::NVIDIA_GPU);
            if reported != 0 && reported != declared {
                let message = format!(
                    "The node reports {reported} nvidia.com/gpu, where its class's gpuSharing gives {declared}. Check the \
                     device plugin's configuration. Plans now expect that of a {}.",
                    instance.name
                );
                self.surprises.push((node.name.clone(), message.into()));
            }
        }
    }

    fn review_by(&mut self, moment: Timestamp) {
        self.review_at = self.review_at.into_iter().chain([moment]).min();
    }

    /// Why some pool's nodes are taken to lack devices that were predicted.
    pub fn absence(&self) -> Option<String> {
        let (pool, (driver, it)) =
            self.histories.iter().find_map(|(pool, it)| Some((pool, it.absent.first_key_value()?)))?;
        Some(format!(
            "node {} of pool {pool} got no ResourceSlice of {driver}, so Tenon waits until {:.0}",
            it.node, it.until
        ))
    }
}

/// A predicted device, with the driver's versions that the pool's other types have shown.
fn with_versions(device: Device, history: &DeviceHistory) -> Device {
    let mut seen = history.seen.values().flat_map(|it| &it.devices).map(|(_, it)| it);
    match seen.find(|it| device.is_predicted && it.driver == device.driver) {
        Some(seen) => {
            with(&device, VERSIONS.into_iter().filter_map(|name| Some((name, seen.attribute(name)?.clone()))))
        }
        None => device,
    }
}

/// The devices as any node of the type would have them, with equal neighbours counted together.
fn summarize<'a>(devices: impl Iterator<Item = &'a Device>) -> Vec<(u32, Device)> {
    let (mut summary, mut identities) = (Vec::<(u32, Device)>::new(), Vec::<&Attribute>::new());
    for device in devices {
        let stand_in = |name: &'static str| {
            let value = device.attribute(name)?;
            let number = identities.iter().position(|it| *it == value).unwrap_or(identities.len());
            identities.extend((number == identities.len()).then_some(value));
            Some((name, Attribute::String(format!("device-{number}").into())))
        };
        let device = with(device, IDENTITIES.into_iter().filter_map(stand_in));
        match summary.last_mut() {
            Some((count, last)) if *last == device => *count += 1,
            _ => summary.push((1, device)),
        }
    }
    summary
}

/// The first way in which the devices of a driver that a node has published are not the predicted ones.
fn difference(predicted: &[Device], seen: &[(u32, Device)]) -> Option<String> {
    let of_driver = |expected: &Device| {
        let (driver, is_its) = (&expected.driver, |it: &DeviceTraits| it.driver == expected.driver);
        let actual = || seen.iter().filter(|(_, it)| is_its(it));
        let (count, wanted) =
            (actual().map(|(count, _)| count).sum::<u32>(), predicted.iter().filter(|it| is_its(it)).count());
        if count > 0 && count as usize != wanted {
            return Some(format!("The node has {count} devices of {driver}, where {wanted} were expected"));
        }
        let mismatches: Option<Vec<String>> = actual().map(|(_, it)| mismatch(expected, it)).collect();
        Some(format!("The node's devices of {driver} have {}", mismatches?.first()?))
    };
    predicted.iter().find_map(of_driver)
}

fn mismatch(expected: &DeviceTraits, actual: &DeviceTraits) -> Option<String> {
    let told = |it: Option<&Attribute>| match it {
        Some(Attribute::String(text) | Attribute::Version(text)) => format!("{text:?}"),
        Some(Attribute::Int(number)) => number.to_string(),
        Some(Attribute::Bool(truth)) => truth.to_string(),
        None => "unset".into(),
    };
    let mut attributes = expected.attributes.iter().filter(|(name, _)| !IDENTITIES.contains(&&***name));
    if let Some((name, value)) = attributes.find(|(name, value)| actual.attribute(name) != Some(value)) {
        return Some(format!("{name} {}, where {} was expected", told(actual.attribute(name)), told(Some(value))));
    }
    let amount = |text: &str| tenon_k8s::parse_millis(text).unwrap_or(0) as f64;
    expected.capacity.iter().find_map(|(name, wanted)| {
        let found = actual.capacity.get(name).map_or("0", |it| it);
        let is_far = (amount(found) - amount(wanted)).abs() > amount(wanted) * TOLERANCE;
        is_far.then(|| format!("{name} {found}, where {wanted} was expected"))
    })
}
