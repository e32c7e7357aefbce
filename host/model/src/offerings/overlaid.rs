//! Lays NodeOverlays over a pool's offerings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::PoolOfferings;
use crate::{NodeOverlay, Resources, Site, Text, keys};

impl PoolOfferings {
    /// Each price, resource and driver's devices come from the heaviest overlay that sets it, and of two equals from the later name.
    #[must_use]
    pub fn overlaid(mut self, overlays: &BTreeMap<Text, NodeOverlay>) -> Self {
        if overlays.is_empty() {
            return self;
        }
        let mut overlays: Vec<&NodeOverlay> = overlays.values().collect();
        overlays.sort_by_key(|it| it.weight);
        let mut prices: Vec<f64> = self.offerings.iter().map(|it| it.price).collect();
        let mut added = vec![Resources::default(); self.node_types.len()];
        for overlay in overlays {
            for index in self.selected_by(overlay) {
                let offering = &self.offerings[index];
                if let Some(change) = overlay.price {
                    prices[index] = change.applied_to(offering.price);
                }
                if !overlay.devices.is_empty() && !matches!(self.class.site, Site::Fargate { .. }) {
                    let declared =
                        &mut Arc::make_mut(&mut self.node_types[offering.node_type as usize]).declared_devices;
                    declared.retain(|it| overlay.devices.iter().all(|new| new.driver != it.driver));
                    declared.extend(overlay.devices.iter().cloned());
                }
                overlay.capacity.iter().for_each(|(name, amount)| added[offering.node_type as usize].set(name, amount));
            }
        }
        self.offerings.iter_mut().zip(prices).for_each(|(offering, price)| offering.price = price);
        if !matches!(self.class.site, Site::Fargate { .. }) {
            for (node_type, added) in self.node_types.iter_mut().zip(added) {
                let node_type = Arc::make_mut(node_type);
                for (name, amount) in added.iter() {
                    node_type.capacity.set(name, amount);
                    node_type.allocatable.set(name, amount);
                    if name.starts_with(keys::HUGE_PAGES_PREFIX) {
                        let left = node_type.allocatable.get(keys::MEMORY).saturating_sub(amount);
                        node_type.allocatable.set(keys::MEMORY, left.max(0));
                    }
                }
            }
        }
        self.refreshed()
    }

    fn selected_by(&self, overlay: &NodeOverlay) -> Vec<usize> {
        let mut selected: Vec<usize> = (0..self.offerings.len()).collect();
        for requirement in &overlay.requirements.0 {
            let admits = self.admitted_by(requirement);
            selected.retain(|&index| admits[index]);
        }
        selected
    }
}
