//! The devices of every node and of every type that may be launched, and how claims would fit them.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet, RandomState};
use indexmap::IndexMap;
use tenon_devices::{Expectations, Grant, Inventory, Stock};
use tenon_model::{ClaimSpec, Node, NodeName, PlanInput, Pod, PodId, PoolOfferings, Resources, Text};

use crate::grouping::by_node;

/// The positions of a pool, and of a type among its `node_types`.
pub(crate) type TypeKey = (usize, usize);

pub(crate) struct Survey<'a> {
    inventory: Inventory<'a>,
    /// Each distinct stock, with the resource that each of its devices counts as.
    stocks: Vec<(Stock, Vec<Text>)>,
    positions: AHashMap<(Vec<u64>, Vec<bool>), usize>,
    /// Positions in `stocks`. What has no devices is left out.
    pub(super) of_types: BTreeMap<TypeKey, usize>,
    pub(super) of_nodes: AHashMap<&'a NodeName, usize>,
    /// What the nodes have of those resources, before their pods' plain requests.
    pub node_rooms: AHashMap<&'a NodeName, Resources>,
    /// For a resource, the nodes where only a claim can get it, as they have neither a plugin nor a class for it.
    pub(super) only_for_claims: BTreeMap<Text, AHashSet<&'a NodeName>>,
}

/// How a pod's claims are met on some nodes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fit {
    /// For each request, the position of the subrequest that is met. Lower is what the pod prefers.
    pub rank: Vec<usize>,
    pub need: Resources,
    pub drivers: Vec<Text>,
    /// If the claims tell those nodes' devices apart, a count does not say what fits. Then so many such pods do.
    pub most: Option<u32>,
}

/// The ways in which some claims can be met, each with the stocks on which they would be.
#[derive(Default)]
pub(crate) struct Fits {
    pub(super) all: IndexMap<Fit, AHashSet<usize>, RandomState>,
    /// Of the first selector that failed.
    pub(super) failure: Option<Text>,
}

impl<'a> Survey<'a> {
    pub fn new(input: &'a PlanInput<'a>, expectations: &Expectations, inventory: Inventory<'a>) -> Self {
        let (stocks, positions, of_types, of_nodes, node_rooms, only_for_claims) = Default::default();
        let mut survey = Self { inventory, stocks, positions, of_types, of_nodes, node_rooms, only_for_claims };
        for (pool_index, offered) in input.pool_offerings.iter().enumerate() {
            for (type_index, node_type) in offered.node_types.iter().enumerate() {
                let mut stock = Stock::default();
                expectations.devices_of(offered, node_type).into_iter().for_each(|device| stock.push(device, true));
                if !stock.devices.is_empty() {
                    survey.take_for_daemons(input, offered, type_index, &mut stock);
                    let position = survey.position_of(stock);
                    survey.of_types.insert((pool_index, type_index), position);
                }
            }
        }
        let mut pods_on = vec![Vec::new(); input.nodes.len()];
        for (index, pods) in by_node(&input.bound, input.nodes.iter().map(|node| &node.name)) {
            index.into_iter().for_each(|index| pods_on[index].extend_from_slice(pods));
        }
        input.nodes.iter().zip(pods_on).for_each(|(node, pods)| survey.add_node(node, &pods, input));
        survey
    }

    fn take_for_daemons(&self, input: &PlanInput<'_>, offered: &PoolOfferings, type_index: usize, stock: &mut Stock) {
        for &daemon in input.daemons.iter().filter(|daemon| daemon.has_claims()) {
            let mut offerings = offered.offerings.iter().filter(|it| it.node_type as usize == type_index);
            let is_selected = offerings.any(|offering| {
                let labels = offered.node_labels(offering);
                daemon.constraints.selects(|key| labels.get(key))
            });
            if is_selected && !offered.pool.taints.iter().any(|taint| taint.repels(&daemon.constraints.tolerations)) {
                self.inventory.take_for([(&PodId::default(), daemon)].into_iter(), stock);
            }
        }
    }

    fn add_node(&mut self, node: &'a Node, pods: &[&Pod], input: &PlanInput<'_>) {
        let mut stock = self.inventory.published(&node.name);
        let expected = type_key(node, input).filter(|_| node.is_in_flight()).and_then(|key| self.of_types.get(&key));
        if let Some((expected, _)) = expected.map(|&position| &self.stocks[position]) {
            let is_to_come = |at: &usize| !input.devices.serves(&node.name, &expected.devices[*at].driver);
            let to_come = (0..expected.devices.len()).filter(is_to_come);
            to_come.for_each(|at| stock.push(expected.devices[at].clone(), expected.is_free[at]));
        }
        if stock.devices.is_empty() {
            return;
        }
        let claiming = pods.iter().filter(|pod| pod.shape.has_claims() && !pod.shape.is_node_owned());
        self.inventory.take_for(claiming.map(|pod| (&pod.id, &*pod.shape)), &mut stock);
        let position = self.position_of(stock);

        let (mut room, (stock, resources)) = (self.room_of(position), &self.stocks[position]);
        for (resource, free) in room.clone().iter() {
            // Their devices are not free, and their requests are yet to be taken off the room too.
            let met = pods.iter().filter(|pod| self.inventory.is_met_by_a_claim(&pod.id, resource, node));
            room.set(resource, met.map(|pod| pod.shape.requests.get(resource)).fold(free, i64::saturating_add));
        }
        for (device, resource) in stock.devices.iter().zip(resources).filter(|_| !node.is_in_flight()) {
            if node.allocatable.get(resource) == 0 && self.inventory.extended_resource(device).is_none() {
                self.only_for_claims.entry(resource.clone()).or_default().insert(&node.name);
            }
        }
        self.node_rooms.insert(&node.name, room);
        self.of_nodes.insert(&node.name, position);
    }

    fn position_of(&mut self, stock: Stock) -> usize {
        let key = (stock.devices.iter().map(|device| device.digest()).collect(), stock.is_free.clone());
        *self.positions.entry(key).or_insert_with(|| {
            let resources = stock.devices.iter().map(|device| self.inventory.resource_of(device)).collect();
            self.stocks.push((stock, resources));
            self.stocks.len() - 1
        })
    }

    fn room_of(&self, position: usize) -> Resources {
        let (stock, resources) = &self.stocks[position];
        let mut room = Resources::default();
        resources
            .iter()
            .zip(&stock.is_free)
            .for_each(|(name, is_free)| room.set(name, room.get(name) + i64::from(*is_free)));
        room
    }

    /// What a new node of each type has of the resources that its devices count as.
    pub fn type_rooms(&self) -> BTreeMap<TypeKey, Resources> {
        self.of_types.iter().map(|(&key, &position)| (key, self.room_of(position))).collect()
    }

    pub(super) fn fits(&self, claims: &[&ClaimSpec]) -> Fits {
        let mut fits = Fits::default();
        for (position, (stock, _)) in self.stocks.iter().enumerate() {
            match self.inventory.allocator.allocate(claims, stock) {
                Ok(Some(grant)) => _ = fits.all.entry(self.fit(claims, position, &grant)).or_default().insert(position),
                Ok(None) => {}
                Err(why) => _ = fits.failure.get_or_insert(why),
            }
        }
        fits
    }

    fn fit(&self, claims: &[&ClaimSpec], position: usize, grant: &Grant) -> Fit {
        let (stock, resources) = &self.stocks[position];
        let need_of = |grant: &Grant| {
            let mut need = Resources::default();
            grant.devices.iter().for_each(|&at| need.set(&resources[at], need.get(&resources[at]) + 1));
            need
        };
        let takes_any = |substitutes: &Option<Vec<usize>>| {
            let Some(devices @ [first, ..]) = substitutes.as_deref() else { return false };
            stock.free().filter(|&at| resources[at] == resources[*first]).eq(devices.iter().copied())
        };
        let need = need_of(grant);
        let most = (!grant.substitutes.iter().all(takes_any)).then(|| {
            let (mut rest, mut count) = (stock.clone(), 0);
            while let Ok(Some(next)) = self.inventory.allocator.allocate(claims, &rest)
                && need_of(&next) == need
            {
                rest.take(&next);
                count += 1;
            }
            count
        });
        let mut drivers: Vec<Text> = grant.devices.iter().map(|&at| stock.devices[at].driver.clone()).collect();
        drivers.sort();
        drivers.dedup();
        Fit { rank: grant.choices.clone(), need, drivers, most }
    }
}

pub(super) fn type_key(node: &Node, input: &PlanInput<'_>) -> Option<TypeKey> {
    let pool = &node.managed.as_ref()?.pool;
    let pool_index = input.pool_offerings.iter().position(|offered| offered.pool.name == *pool)?;
    Some((pool_index, input.pool_offerings[pool_index].type_index_of(node)?))
}
