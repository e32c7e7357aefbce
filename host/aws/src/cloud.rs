//! Answers each of the operator's calls with the method that does the work.

use std::sync::Arc;

use tenon_cloud::{Class, Cloud, CloudNotice, InstanceStatuses, Kept, Launcher, Listed, LiveCatalog};
use tenon_crd::NodeClassStatus;
use tenon_model::{Catalog, Launched, NodeClaim, ProviderId};

use crate::client::Aws;
use crate::common::lock;
use crate::{class, instances};

impl Launcher for Aws {
    async fn launch(&self, claim: &NodeClaim) -> Result<Launched, String> {
        Ok(self.launch_fleet(claim).await?)
    }

    async fn terminate(&self, claim: &NodeClaim, spared: &[ProviderId]) -> Result<(), String> {
        Ok(self.end_instances(claim, spared).await?)
    }

    async fn is_running(&self, instance: &ProviderId) -> Result<bool, String> {
        Ok(self.runs(instance).await?)
    }
}

impl Cloud for Aws {
    async fn catalog(&self) -> Result<LiveCatalog, String> {
        Ok(self.discover_catalog().await?)
    }

    fn adopt(&self, catalog: Arc<Catalog>) {
        *lock(&self.catalog) = catalog;
    }

    async fn resolve(&self, class: &Class) -> Result<NodeClassStatus, String> {
        Ok(self.resolve_class(class, class::Purpose::Launching).await?)
    }

    fn restore(&self, class: &Class, status: NodeClassStatus) {
        self.restore_class(class, status);
    }

    async fn doubts(&self) {
        self.classes.doubted.notified().await;
    }

    async fn instances(&self) -> Result<Vec<Listed>, String> {
        Ok(self.own_instances(None).await?.iter().filter_map(instances::listed).collect())
    }

    async fn failed_instances(&self) -> Result<Vec<(String, String)>, String> {
        Ok(self.failures().await?)
    }

    async fn statuses(&self) -> Result<InstanceStatuses, String> {
        Ok(self.instance_statuses().await?)
    }

    async fn registry_login(&self, host: &str) -> Result<(String, String), String> {
        Ok(self.log_in_to(host).await?)
    }

    async fn collect(&self, leaked: &[ProviderId], kept: &Kept) -> Result<(), String> {
        self.classes.keep_only(&kept.classes);
        self.fleets.forget_old();
        let (ended, templates, profiles) =
            tokio::join!(self.end_leaked(leaked), self.collect_templates(), self.collect_profiles(kept));
        Ok(ended.and(templates).and(profiles)?)
    }

    async fn notices(&self) -> Result<Vec<CloudNotice>, String> {
        Ok(self.receive().await?)
    }

    async fn dismiss(&self, notice: &CloudNotice) -> Result<(), String> {
        Ok(self.delete_message(notice).await?)
    }
}
