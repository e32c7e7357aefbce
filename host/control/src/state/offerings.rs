//! What the pools can launch.

use std::sync::Arc;

use tenon_model::{Catalog, LauncherKind, NodePoolName, Setting, Shortages, Supply};

use crate::options::Options;

pub(crate) struct Offerings {
    catalog: Arc<Catalog>,
    /// From the catalog alone. `None` once it, a pool or a class has changed.
    estimates: Option<Vec<Arc<Supply>>>,
    /// As the last decision calibrated them, the unavailable offerings included.
    listed: Vec<Arc<Supply>>,
    pub unavailable: Shortages,
}

impl Offerings {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, estimates: None, listed: Vec::new(), unavailable: Shortages::default() }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn set_catalog(&mut self, catalog: Arc<Catalog>) {
        (self.catalog, self.estimates) = (catalog, None);
    }

    pub fn forget_estimates(&mut self) {
        self.estimates = None;
    }

    /// Those of the pools whose classes are ready to launch.
    pub fn estimates(&mut self, setting: &Setting, options: &Options) -> Vec<Arc<Supply>> {
        let is_ready = |supply: &Arc<Supply>| match supply.pool.class.launcher {
            LauncherKind::Fargate => options.fargate_timeout.is_some() && supply.class.findings.is_some(),
            _ => !options.awaits_findings || supply.class.findings.is_some(),
        };
        let estimate = || setting.supplies(&self.catalog).into_iter().filter(is_ready).collect();
        self.estimates.get_or_insert_with(estimate).clone()
    }

    pub fn listed(&self) -> &[Arc<Supply>] {
        &self.listed
    }

    pub fn set_listed(&mut self, listed: Vec<Arc<Supply>>) {
        self.listed = listed;
    }

    pub fn of_pool(&self, pool: &NodePoolName) -> Option<&Arc<Supply>> {
        self.listed.iter().find(|supply| supply.pool.name == *pool)
    }
}
