//! The nodes that exist or are in flight, with the room that they have left.

use ahash::AHashSet;
use tenon_model::{Catalog, Node, PlanInput, Pod, PoolOfferings, Shape, Site, Taint, Text, keys};
use tenon_pack::{Amounts, Columns, ConflictCounters, Simd};

use super::claims::Survey;
use super::daemons;
use super::dimensions::{Dimensions, UNLIMITED};
use super::offerings::OfferingIndex;
use super::rows::{Column, ColumnBuilder, Labelled, MaskId, Rows};
use crate::grouping::{by_node, distinct};

pub(crate) struct ExistingNodes<'a> {
    pub rows: Rows<NodeTable<'a>>,
    pub nodes: Vec<ExistingNode<'a>>,
    pub free: Columns,
    /// The shapes of the pods on the nodes, and of the daemons that are yet to arrive.
    pub shapes: Vec<&'a Shape>,
    /// The nodes that kube-scheduler can, or soon will, bind pods to.
    pub usable: MaskId,
}

pub(crate) struct ExistingNode<'a> {
    pub node: &'a Node,
    pub bound_pods: Vec<BoundPod<'a>>,
    pub conflicts: ConflictCounters,
    /// The index of the node's pool and of its offering there, if the pool still has that offering.
    pub offering: Option<(usize, usize)>,
    /// Zero for a node of no pool.
    pub price: f64,
    surcharge: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct BoundPod<'a> {
    /// `None` for a daemon that is yet to arrive.
    pub pod: Option<&'a Pod>,
    /// An index into `ExistingNodes::shapes`.
    pub shape: u32,
}

pub(crate) struct NodeTable<'a>(Vec<(&'a Node, Vec<Taint>)>);

impl Labelled for NodeTable<'_> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn column(&self, key: &str) -> Column {
        let mut builder = ColumnBuilder::default();
        let value = |node: &Node| -> Option<Text> {
            match key {
                keys::NODE_NAME => Some(node.name.to_text()),
                _ if node.is_in_flight() && (keys::INITIALIZED.contains(&key) || keys::REGISTERED.contains(&key)) => {
                    Some("true".into())
                }
                // Drivers add their aliases some time after a node has joined.
                _ if node.is_in_flight() => {
                    node.labels.text(key).or_else(|| node.labels.text(keys::canonical(key))).cloned()
                }
                _ => node.labels.text(key).cloned(),
            }
        };
        let rows: Vec<u32> = self.0.iter().map(|(node, _)| builder.value(value(node))).collect();
        builder.finish(rows.into_iter())
    }

    fn taints(&self, row: usize) -> &[Taint] {
        &self.0[row].1
    }
}

impl<'a> ExistingNodes<'a> {
    pub fn new(
        input: &'a PlanInput<'a>,
        offerings: &OfferingIndex,
        dimensions: &Dimensions,
        survey: Option<&Survey<'_>>,
        simd: Simd,
    ) -> Self {
        let (mut shapes, shape_of) =
            distinct(input.bound.iter().map(|pod| &*pod.shape), |shape| std::ptr::from_ref(*shape));
        let first_daemon = shapes.len();
        shapes.extend(&input.daemons);
        let needs: Vec<Amounts> = shapes.iter().map(|shape| dimensions.amounts(&shape.requests)).collect();

        let mut nodes: Vec<ExistingNode<'a>> =
            input.nodes.iter().map(|node| ExistingNode::new(node, input, offerings)).collect();
        let mut shape_of = shape_of.into_iter();
        for (index, pods) in by_node(&input.bound, input.nodes.iter().map(|node| &node.name)) {
            let bound_pods = pods.iter().zip(&mut shape_of).map(|(&pod, shape)| BoundPod { pod: Some(pod), shape });
            match index {
                Some(index) => nodes[index].bound_pods.extend(bound_pods),
                None => bound_pods.for_each(drop),
            }
        }
        // First fit then fills the fullest nodes, and leaves the others easy to remove. kube-scheduler takes a surplus
        // node last too.
        nodes.sort_by_cached_key(|it| {
            let used = it
                .bound_pods
                .iter()
                .map(|bound_pod| needs[bound_pod.shape as usize][Dimensions::CPU])
                .fold(0, i64::saturating_add);
            let share = used.saturating_mul(1000) / it.node.allocatable.get(keys::CPU).max(1);
            (it.node.is_in_flight(), input.history.is_avoided(it.node), -share, &it.node.name)
        });

        let mut rows =
            Rows::new(NodeTable(nodes.iter().map(|it| (it.node, lasting_taints(it.node, offerings))).collect()));
        let mut whole: Vec<Amounts> = nodes.iter().map(|it| it.room(input, offerings, dimensions)).collect();
        if let Some(survey) = survey {
            whole
                .iter_mut()
                .zip(&nodes)
                .for_each(|(room, it)| dimensions.count_devices(room, survey.node_rooms.get(&it.node.name)));
        }
        for (position, daemon) in input.daemons.iter().enumerate() {
            let shape = first_daemon + position;
            let is_its: Vec<bool> =
                shapes.iter().map(|shape| shape.owner == daemon.owner && shape.namespace == daemon.namespace).collect();
            let open = rows.open_to(&daemon.constraints);
            for row in rows.mask(open).iter() {
                let ExistingNode { bound_pods, offering, .. } = &mut nodes[row];
                let is_unfit = || {
                    offering.is_some_and(|(pool_index, _)| offerings.unfit_daemons.contains(&(position, pool_index)))
                        || !daemons::fits_alone(&needs[shape], &whole[row])
                };
                if !bound_pods.iter().any(|bound_pod| is_its[bound_pod.shape as usize]) && !is_unfit() {
                    bound_pods.push(BoundPod { pod: None, shape: shape as u32 });
                }
            }
        }

        let mut free = Columns::new(simd, dimensions.len());
        for (it, room) in nodes.iter().zip(&mut whole) {
            for bound_pod in &it.bound_pods {
                room.iter_mut()
                    .zip(&needs[bound_pod.shape as usize])
                    .for_each(|(room, need)| *room = room.saturating_sub(*need));
            }
            // An overdrawn resource only keeps off the pods that ask for it.
            room.iter_mut().for_each(|room| *room = (*room).max(0));
            free.push(room);
        }
        let usable = rows.select(|_, row| {
            let node = nodes[row].node;
            !node.deleting && (node.ready || node.is_in_flight()) && node.label(keys::COMPUTE_TYPE) != Some("fargate")
        });
        Self { rows, nodes, free, shapes, usable }
    }
}

impl<'a> ExistingNode<'a> {
    fn new(node: &'a Node, input: &PlanInput<'_>, offerings: &OfferingIndex) -> Self {
        let pool_index = node
            .managed
            .as_ref()
            .and_then(|managed| offerings.pool_offerings.iter().position(|offered| offered.pool.name == managed.pool));
        let offered = pool_index.map(|pool_index| &*offerings.pool_offerings[pool_index]);
        let offering = pool_index.zip(offered.and_then(|offered| position_in(offered, node)));
        let listed = offered.zip(offering).map(|(offered, (_, at))| offered.offerings[at].price);
        let price = listed.unwrap_or_else(|| unlisted_price(node, offered, input.catalog));
        let side_cost = offered.map_or(0.0, |it| it.class.side_cost());
        let risk = offered.zip(offering).map_or(0.0, |(it, (_, at))| offerings.surcharges.risk(it, &it.offerings[at]));
        Self {
            node,
            bound_pods: Vec::new(),
            conflicts: ConflictCounters::default(),
            offering,
            price,
            surcharge: side_cost + risk,
        }
    }

    /// Its price with its surcharges.
    pub fn full_price(&self) -> f64 {
        self.price + self.surcharge
    }

    /// Whether it was launched for pods before a restart, and has none.
    pub fn is_left_over(&self) -> bool {
        self.node.managed.as_ref().is_some_and(|it| it.inherited && !it.reservations.is_empty())
            && self.bound_pods.iter().filter_map(|bound_pod| bound_pod.pod).all(|pod| pod.shape.is_node_owned())
    }

    /// What the node offers, less the volumes attached to it.
    fn room(&self, input: &PlanInput<'_>, offerings: &OfferingIndex, dimensions: &Dimensions) -> Amounts {
        let node_type = self.offering.filter(|_| self.node.is_in_flight()).map(|(pool_index, offering)| {
            let offered = &offerings.pool_offerings[pool_index];
            offered.node_type(&offered.offerings[offering])
        });
        let limits = input.storage.attach_limits.get(&self.node.name);
        let slots = |driver: &str| {
            let stated = limits.into_iter().flatten().find(|(known, _)| &**known == driver).map(|&(_, limit)| limit);
            stated
                .or(node_type.filter(|_| driver == keys::EBS_DRIVER).map(|node_type| node_type.volume_slots))
                .unwrap_or(UNLIMITED)
        };
        let mut room = dimensions.room(&self.node.allocatable, slots);
        if let Some(node_type) = node_type {
            // Device plugins report some time after the node has joined.
            let estimate = dimensions.amounts(&node_type.allocatable);
            room.iter_mut().zip(estimate).filter(|(room, _)| **room == 0).for_each(|(room, estimate)| *room = estimate);
        }
        if dimensions.has_drivers() {
            let mut seen = AHashSet::new();
            for shape in self.bound_pods.iter().filter_map(|bound_pod| Some(&bound_pod.pod?.shape)) {
                for attachment in shape
                    .constraints
                    .volumes
                    .iter()
                    .filter_map(|volume| input.storage.attachment(&shape.namespace, volume).ok())
                {
                    let dimension = attachment.driver.and_then(|driver| dimensions.of_driver(driver));
                    if let Some(dimension) =
                        dimension.filter(|_| attachment.claim.is_none_or(|claim| seen.insert(claim)))
                    {
                        room[dimension] -= 1;
                    }
                }
            }
        }
        room
    }
}

fn capacity_type(node: &Node) -> &str {
    node.label(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND)
}

/// The positions of the node's pool, and of its offering there.
pub(crate) fn offering_of(node: &Node, pool_offerings: &[std::sync::Arc<PoolOfferings>]) -> Option<(usize, usize)> {
    let pool = &node.managed.as_ref()?.pool;
    let pool_index = pool_offerings.iter().position(|offered| offered.pool.name == *pool)?;
    Some((pool_index, position_in(&pool_offerings[pool_index], node)?))
}

/// Which of its pool's offerings the node is, if the pool still has it.
fn position_in(offered: &PoolOfferings, node: &Node) -> Option<usize> {
    offered.position(node.label(keys::INSTANCE_TYPE)?, node.label(keys::ZONE), capacity_type(node))
}

/// What a node costs an hour that is none of a pool's offerings.
fn unlisted_price(node: &Node, offered: Option<&PoolOfferings>, catalog: &Catalog) -> f64 {
    if node.managed.is_none() {
        return 0.0;
    }
    if let Some(Site::Outpost { price_per_hour, .. }) = offered.map(|it| &it.class.site) {
        return *price_per_hour;
    }
    let instance_type = node.label(keys::INSTANCE_TYPE).and_then(|name| catalog.get(name));
    instance_type.map_or(0.0, |it| it.running_price(node.label(keys::ZONE), capacity_type(node)))
}

/// A node in flight is judged by the taints that it will keep.
fn lasting_taints(node: &Node, offerings: &OfferingIndex) -> Vec<Taint> {
    let Some(managed) = node.managed.as_ref().filter(|_| node.is_in_flight()) else { return node.taints.clone() };
    let pool = offerings.pool_offerings.iter().map(|offered| &offered.pool).find(|pool| pool.name == managed.pool);
    let at_startup = |taint: &Taint| {
        pool.is_some_and(|pool| pool.startup_taints.iter().any(|it| it.key == taint.key && it.effect == taint.effect))
    };
    node.taints.iter().filter(|taint| !keys::is_boot_taint(&taint.key) && !at_startup(taint)).cloned().collect()
}
