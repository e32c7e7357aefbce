//! A node as kube-scheduler will see it once it has joined, with the pods on it.

use tenon_model::{
    Labels, Launch, Node, NodeType, PlanInput, PlanNodeName, Pod, PoolOfferings, Resources, Shape, Site, Taint, Text,
    keys,
};

use super::matching::{meets_node_affinity, untolerated};
use super::{Verdict, pools};

pub struct Host<'a> {
    pub name: PlanNodeName,
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub allocatable: Resources,
    /// By CSI driver. A driver that is not listed has no limit.
    pub attach_limits: Vec<(Text, i64)>,
    pub guests: Vec<Guest<'a>>,
    /// For a node that is yet to start, its pool and type.
    pub expected: Option<(&'a PoolOfferings, NodeType)>,
    /// Whether pods can be bound to it at all.
    pub(super) open: bool,
    /// For a Fargate launch, the namespaces that its profile covers.
    pub(super) fargate_namespaces: Option<&'a [Text]>,
}

pub struct Guest<'a> {
    /// `None` for a DaemonSet's pod that is yet to arrive.
    pub pod: Option<&'a Pod>,
    pub shape: &'a Shape,
}

impl<'a> Guest<'a> {
    pub(super) fn of(pod: &'a Pod) -> Self {
        Self { pod: Some(pod), shape: &pod.shape }
    }
}

impl<'a> Host<'a> {
    pub(super) fn existing(plan_input: &'a PlanInput<'a>, node: &Node) -> Self {
        let on_fargate = node.labels.get(keys::COMPUTE_TYPE) == Some("fargate");
        let bound = plan_input.bound.iter().filter(|pod| pod.node.as_ref() == Some(&node.name));
        let mut host = Self {
            name: (&node.name).into(),
            labels: filled(&node.labels, [(keys::HOSTNAME, node.name.to_text())]),
            taints: node.taints.clone(),
            allocatable: node.allocatable.clone(),
            attach_limits: plan_input.storage.attach_limits.get(&node.name).cloned().unwrap_or_default(),
            guests: bound.map(|pod| Guest::of(pod)).collect(),
            expected: supply_of(plan_input, node).zip(expected_machine(plan_input, node)),
            open: !node.deleting && !on_fargate && (node.ready || node.is_in_flight()),
            fargate_namespaces: None,
        };
        if node.is_in_flight() {
            host.finish_starting(plan_input, node);
        }
        if !on_fargate {
            host.receive_daemons(plan_input, &[]);
        }
        host
    }

    /// The launch's node, if it comes up as `instance_type`.
    pub(super) fn launched(plan_input: &'a PlanInput<'a>, launch: &Launch, instance_type: &str) -> Verdict<Self> {
        let (offered, offering) = pools::offering(plan_input, launch, instance_type)?;
        let node_type = offered.node_type(offering);
        let chosen = launch.labels.iter().map(|(key, value)| (&**key, value.clone()));
        let mut host = Self {
            name: launch.name.clone(),
            labels: filled(&offered.node_labels(offering), chosen.chain([(keys::HOSTNAME, launch.name.to_text())])),
            taints: offered.pool.taints.clone(),
            allocatable: node_type.allocatable.clone(),
            attach_limits: vec![(keys::EBS_DRIVER.into(), node_type.volume_slots)],
            guests: Vec::new(),
            expected: Some((offered, node_type.clone())),
            open: true,
            fargate_namespaces: None,
        };
        match &offered.class.site {
            Site::Fargate { namespaces } => host.fargate_namespaces = Some(namespaces),
            _ => host.receive_daemons(plan_input, &offered.node_types),
        }
        Ok(host)
    }

    fn finish_starting(&mut self, plan_input: &PlanInput<'_>, node: &Node) {
        let aliases = keys::ALIASES.iter().filter_map(|(alias, key)| Some((*alias, node.labels.text(key)?.clone())));
        let joined = keys::REGISTERED.into_iter().chain(keys::INITIALIZED).map(|key| (key, "true"));
        self.labels = filled(&self.labels, aliases).with(joined);

        let startup = supply_of(plan_input, node).map_or(&[][..], |offered| &offered.pool.startup_taints);
        self.taints.retain(|taint| {
            !keys::is_boot_taint(&taint.key)
                && !startup.iter().any(|it| it.key == taint.key && it.effect == taint.effect)
        });
        let Some(node_type) = expected_machine(plan_input, node) else { return };
        for (name, amount) in node_type.allocatable.iter().filter(|(name, _)| node.allocatable.get(name) == 0) {
            self.allocatable.set(name, amount);
        }
        if self.attach_limits.iter().all(|(driver, _)| &**driver != keys::EBS_DRIVER) {
            self.attach_limits.push((keys::EBS_DRIVER.into(), node_type.volume_slots));
        }
    }

    fn receive_daemons(&mut self, plan_input: &PlanInput<'a>, others: &[std::sync::Arc<NodeType>]) {
        for &shape in &plan_input.daemons {
            let is_its =
                |guest: &Guest<'_>| guest.shape.owner == shape.owner && guest.shape.namespace == shape.namespace;
            let is_selected = meets_node_affinity(shape, self) && untolerated(shape, self).is_none();
            if is_selected && !self.guests.iter().any(is_its) && !stays_pending(shape, &self.allocatable, others) {
                self.guests.push(Guest { pod: None, shape });
            }
        }
    }
}

/// A launch may be too small for a DaemonSet's pod only if the `others` that it could have been are too.
fn stays_pending(daemon: &Shape, allocatable: &Resources, others: &[std::sync::Arc<NodeType>]) -> bool {
    let is_too_small =
        |room: &Resources| daemon.requests.iter().any(|(name, amount)| (1..amount).contains(&room.get(name)));
    is_too_small(allocatable) && others.iter().all(|it| is_too_small(&it.allocatable))
}

/// The labels, with those of `defaults` that they lack.
fn filled<'k>(labels: &Labels, defaults: impl IntoIterator<Item = (&'k str, Text)>) -> Labels {
    labels.with(defaults.into_iter().filter(|(key, _)| labels.get(key).is_none()))
}

pub(super) fn supply_of<'a>(plan_input: &'a PlanInput<'_>, node: &Node) -> Option<&'a PoolOfferings> {
    let pool = &node.managed.as_ref()?.pool;
    plan_input.pool_offerings.iter().map(|offered| &**offered).find(|offered| offered.pool.name == *pool)
}

/// What a node in flight will report once its device plugins run.
pub(super) fn expected_machine(plan_input: &PlanInput<'_>, node: &Node) -> Option<NodeType> {
    let offered = supply_of(plan_input, node).filter(|_| node.is_in_flight())?;
    let instance = plan_input.catalog.get(node.labels.get(keys::INSTANCE_TYPE)?)?;
    let listed = offered.node_types.iter().find(|node_type| node_type.instance.name == instance.name);
    Some(listed.map_or_else(|| NodeType::new(instance.clone(), &offered.class.sizing), |it| NodeType::clone(it)))
}
