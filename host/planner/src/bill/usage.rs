//! A node, as far as it bears on the bill.

use tenon_model::{Launch, Node, keys};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage<'a> {
    pub pool: Option<&'a str>,
    pub instance_type: &'a str,
    pub zone: Option<&'a str>,
    pub capacity_type: &'a str,
    /// As in a plan: after the pricing policies, and without what is paid in any case.
    pub price_per_hour: f64,
}

impl<'a> Usage<'a> {
    pub fn of_node(node: &'a Node, price_per_hour: f64) -> Self {
        Self {
            pool: node.label(keys::POOL).or(node.managed.as_ref().map(|it| it.pool.as_str())),
            instance_type: node.label(keys::INSTANCE_TYPE).unwrap_or_default(),
            zone: node.label(keys::ZONE),
            capacity_type: node.label(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND),
            price_per_hour,
        }
    }

    pub fn of_launch(launch: &'a Launch) -> Self {
        Self {
            pool: Some(launch.node_pool.as_str()),
            instance_type: &launch.instance_type,
            zone: launch.zone.as_deref(),
            capacity_type: &launch.capacity_type,
            price_per_hour: launch.price_per_hour,
        }
    }
}
