//! What an account and a cluster need before a first launch, and no policy of the operator's can give.

use tenon_cloud::{Class, ClassSpec, Finding};

use crate::client::Aws;
use crate::fault::{Called, Fault};

impl Aws {
    pub(super) async fn first_run_findings(&self, classes: &[Class]) -> Vec<Finding> {
        let mut checks = vec![self.nodes_may_join(classes).await, self.pod_identity_agent().await];
        checks.push(self.linked_role("AWSServiceRoleForEC2Spot", "spot.amazonaws.com").await);
        if classes.iter().any(|class| matches!(class.spec, ClassSpec::Fargate(_))) {
            checks.push(self.linked_role("AWSServiceRoleForAmazonEKSForFargate", "eks-fargate.amazonaws.com").await);
        }
        let unchecked = |fault: Fault| {
            Finding::Warning(format!("a check was left out, as your {} failed: {}", fault.action, fault.message))
        };
        checks.into_iter().map(|check| check.unwrap_or_else(unchecked)).collect()
    }

    /// A role may be in the ConfigMap aws-auth instead, so this only warns.
    async fn nodes_may_join(&self, classes: &[Class]) -> Result<Finding, Fault> {
        let cluster = self.cluster().await?;
        let name = &cluster.name;
        if cluster.authentication_mode.as_deref() == Some("CONFIG_MAP") {
            return Ok(Finding::Warning(format!(
                "the cluster takes no access entries; list the nodes' role in aws-auth, or run: \
                 aws eks update-cluster-config --name {name} --access-config authenticationMode=API_AND_CONFIG_MAP"
            )));
        }
        let pages = self.eks.list_access_entries().cluster_name(name).into_paginator();
        let entries = pages.items().send().try_collect().await.called("eks:ListAccessEntries")?;
        let mut roles = classes.iter().filter_map(|class| match &class.spec {
            ClassSpec::Region(spec) | ClassSpec::Outpost(_, spec) => spec.role.as_deref()?.rsplit('/').next(),
            ClassSpec::Fargate(_) => None,
        });
        Ok(match roles.find(|role| entries.iter().all(|arn| arn.rsplit('/').next() != Some(role))) {
            None => Finding::Fine("each role that a class names has an access entry".into()),
            Some(role) => Finding::Warning(format!(
                "role {role} has no access entry, so its nodes join only if aws-auth lists it; run: \
                 aws eks create-access-entry --cluster-name {name} --type EC2_LINUX --principal-arn ROLE_ARN"
            )),
        })
    }

    async fn pod_identity_agent(&self) -> Result<Finding, Fault> {
        const AGENT: &str = "eks-pod-identity-agent";
        let name = &self.options.cluster;
        let pages = self.eks.list_addons().cluster_name(name).into_paginator();
        Ok(match pages.items().send().try_collect().await.called("eks:ListAddons")?.iter().any(|it| it == AGENT) {
            true => Finding::Fine(format!("the add-on {AGENT} is installed")),
            false => Finding::Warning(format!(
                "unless the operator uses IRSA, it has no credentials; run: \
                 aws eks create-addon --cluster-name {name} --addon-name {AGENT}"
            )),
        })
    }

    async fn linked_role(&self, role: &str, service: &str) -> Result<Finding, Fault> {
        match self.iam.get_role().role_name(role).send().await.called("iam:GetRole") {
            Err(fault) if fault.code == "NoSuchEntity" => Ok(Finding::Warning(format!(
                "the role {role} is missing; run: aws iam create-service-linked-role --aws-service-name {service}"
            ))),
            found => found.map(|_| Finding::Fine(format!("the role {role} exists"))),
        }
    }
}
