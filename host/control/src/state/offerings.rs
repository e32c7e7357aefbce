//! What the pools can launch.

use std::sync::Arc;

use tenon_model::{Catalog, ClusterResources, LauncherKind, NodePoolName, PoolOfferings, UnavailableOfferings};

use crate::options::Options;

pub(crate) struct Offerings {
    catalog: Arc<Catalog>,
    /// From the catalog, and what nodes have reported since. `None` once it, a pool or a class has changed.
    estimates: Option<Vec<Arc<PoolOfferings>>>,
    /// As the last decision calibrated them, the unavailable offerings included.
    listed: Vec<Arc<PoolOfferings>>,
    pub unavailable: UnavailableOfferings,
}

impl Offerings {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, estimates: None, listed: Vec::new(), unavailable: UnavailableOfferings::default() }
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn set_catalog(&mut self, catalog: Arc<Catalog>) {
        (self.catalog, self.estimates) = (catalog, None);
    }

    pub fn forget_estimates(&mut self) {
        self.estimates = None;
    }

    /// Those of the pools whose classes are ready to launch.
    pub fn estimates(&mut self, resources: &ClusterResources, options: &Options) -> Vec<Arc<PoolOfferings>> {
        let is_ready = |offered: &Arc<PoolOfferings>| match offered.pool.class.launcher {
            LauncherKind::Fargate => options.fargate_timeout.is_some() && offered.class.resolved.is_some(),
            _ => !options.awaits_resolution || offered.class.resolved.is_some(),
        };
        let estimate = || resources.pool_offerings(&self.catalog).into_iter().filter(is_ready).collect();
        self.estimates.get_or_insert_with(estimate).clone()
    }

    /// What a node has shown of its type's memory stays known when the node is gone.
    fn learn_from(&mut self, calibrated: &[Arc<PoolOfferings>]) {
        let Some(estimates) = &mut self.estimates else { return };
        for (calibrated, estimate) in calibrated.iter().zip(estimates) {
            // A rack that is cut off offers nothing, but only for now.
            if !calibrated.offerings.is_empty() {
                *estimate = calibrated.clone();
            }
        }
    }

    pub fn listed(&self) -> &[Arc<PoolOfferings>] {
        &self.listed
    }

    /// `listed` are the estimates, calibrated.
    pub fn set_listed(&mut self, listed: Vec<Arc<PoolOfferings>>) {
        self.learn_from(&listed);
        self.listed = listed;
    }

    pub fn of_pool(&self, pool: &NodePoolName) -> Option<&Arc<PoolOfferings>> {
        self.listed.iter().find(|offered| offered.pool.name == *pool)
    }
}
