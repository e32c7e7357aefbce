//! Checks a set-up, and changes nothing.

mod first_run;
mod permissions;

use tenon_cloud::{Class, Finding};

use crate::class::Purpose;
use crate::client::Aws;
use crate::fault::Fault;

impl Aws {
    /// Reads with the caller's own credentials, and asks IAM what `role`, an ARN, may do.
    pub async fn examine(&self, classes: &[Class], role: Option<&str>) -> Vec<Finding> {
        let (catalog, instances, templates) =
            tokio::join!(self.discover_catalog(), self.own_instances(None), self.own_templates());
        let fallbacks = catalog.iter().flat_map(|it| it.fallbacks.clone()).map(Finding::Warning);
        let mut findings: Vec<Finding> = fallbacks.collect();
        let mut note = |result: Result<String, Fault>| {
            findings.push(result.map_or_else(|it| Finding::Error(it.into()), Finding::Fine))
        };
        note(catalog.map(|it| format!("{} offers {} instance types", self.region, it.catalog.types.len())));
        note(instances.map(|it| format!("{} instances are Tenon's", it.len())));
        note(templates.map(|it| format!("{} launch templates are Tenon's", it.len())));
        match &self.options.queue {
            Some(name) => note(self.queue_url(name).await.map(|_| format!("queue {name} exists"))),
            None => findings
                .push(Finding::Warning("no --interruption-queue is set, so spot nodes will end undrained".into())),
        }
        for class in classes {
            let name = format!("{} class {}", class.name.launcher, class.name.name);
            let faults = match self.resolve_class(class, Purpose::Checking).await {
                Ok(status) => {
                    let failed = status.conditions.into_iter().filter(|it| it.status != "True" && it.r#type != "Ready");
                    failed.map(|condition| condition.message).collect()
                }
                Err(fault) => vec![fault.to_string()],
            };
            findings.extend(faults.is_empty().then(|| Finding::Fine(format!("{name} has all that it names"))));
            findings.extend(faults.iter().map(|fault| Finding::Error(format!("{name}: {fault}"))));
        }
        findings.extend(self.first_run_findings(classes).await);
        match role {
            Some(role) => findings
                .extend(self.permissions(role, classes).await.unwrap_or_else(|it| vec![Finding::Error(it.into())])),
            None => findings.push(Finding::Warning(
                "the right to launch was not checked; give the operator's role with --role".into(),
            )),
        }
        findings
    }
}
