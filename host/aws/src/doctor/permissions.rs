//! Has IAM's simulator judge the operator's role against the least policy.

use std::collections::BTreeSet;

use aws_sdk_iam::types::{ContextEntry, ContextKeyTypeEnum, PolicyEvaluationDecisionType};
use serde_json::Value;
use tenon_cloud::{Class, ClassSpec, Finding};
use tenon_model::LauncherKind;

use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::iam;

impl Aws {
    pub(super) async fn permissions(&self, role: &str, classes: &[Class]) -> Result<Vec<Finding>, Fault> {
        let scope = self.scope(role, classes)?;
        let (mut findings, mut lacking) = (Vec::new(), BTreeSet::new());
        let policy = iam::policy(&scope);
        for statement in policy["Statement"].as_array().into_iter().flatten() {
            for action in texts(&statement["Action"]) {
                // IAM refuses some mixes of actions, so each has its own call.
                for resource in texts(&statement["Resource"]).filter(|resource| acts_on(action, resource)) {
                    match self
                        .is_allowed(role, action, &example(resource, &scope.account), &statement["Condition"])
                        .await
                    {
                        Ok(true) => {}
                        Ok(false) => drop(lacking.insert((action, statement["Sid"].to_string()))),
                        Err(fault) if fault.code == "InvalidInput" => findings
                            .push(Finding::Warning(format!("{action} on {resource} was not checked, as {fault}"))),
                        Err(fault) => return Err(fault),
                    }
                }
            }
        }
        findings.extend(lacking.into_iter().map(|(action, statement)| {
            let text = format!("the role lacks {action}; see the statement {statement} of `tenon iam`");
            if iam::OPTIONAL.contains(&action) { Finding::Warning(text) } else { Finding::Error(text) }
        }));
        findings.extend(findings.is_empty().then(|| Finding::Fine("the role has every permission".into())));
        Ok(findings)
    }

    /// With the statement's conditions met.
    async fn is_allowed(&self, role: &str, action: &str, resource: &str, conditions: &Value) -> Result<bool, Fault> {
        let conditions = conditions.as_object().into_iter().flat_map(|it| it.values());
        let context = conditions.filter_map(Value::as_object).flatten().map(|(key, value)| {
            let entry = ContextEntry::builder().context_key_name(key).context_key_type(ContextKeyTypeEnum::String);
            entry.context_key_values(value.as_str().or(value[0].as_str()).unwrap_or_default()).build()
        });
        let request = self.iam.simulate_principal_policy().policy_source_arn(role).action_names(action);
        let request = request.resource_arns(resource).set_context_entries(Some(context.collect()));
        let reply = request.send().await.called("iam:SimulatePrincipalPolicy")?;
        Ok(reply.evaluation_results().iter().all(|it| *it.eval_decision() == PolicyEvaluationDecisionType::Allowed))
    }

    fn scope(&self, role: &str, classes: &[Class]) -> Result<iam::Scope, Fault> {
        let ["arn", partition, "iam", _, account, _] = role.splitn(6, ':').collect::<Vec<_>>()[..] else {
            return Err(Fault::lasting(format!(
                "--role: {role:?} is no role's ARN; write arn:aws:iam::ACCOUNT:role/NAME"
            )));
        };
        let mut scope = iam::Scope {
            partition: partition.into(),
            region: self.region.clone(),
            account: account.into(),
            cluster: self.options.cluster.clone(),
            launchers: classes.iter().map(|class| class.name.launcher).collect(),
            node_roles: Vec::new(),
            pod_execution_roles: Vec::new(),
            queue: self.options.queue.clone(),
            repositories: Vec::new(),
        };
        scope.launchers.extend(classes.is_empty().then_some(LauncherKind::Ec2));
        for class in classes {
            match &class.spec {
                ClassSpec::Region(spec) | ClassSpec::Outpost(_, spec) => scope.node_roles.extend(spec.role.clone()),
                ClassSpec::Fargate(spec) => {
                    let name = spec.pod_execution_role_arn.split_once(":role/").map(|(_, name)| name.into());
                    scope.pod_execution_roles.extend(name);
                }
            }
        }
        Ok(scope)
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A statement pairs each of its actions with each of its resources, and some of those pairs never occur.
fn acts_on(action: &str, resource: &str) -> bool {
    let kind = resource.splitn(6, ':').last().and_then(|it| it.split('/').next()).unwrap_or_default();
    match action {
        "ec2:CreateFleet" => {
            !["snapshot", "security-group", "spot-instances-request", "network-interface", "capacity-reservation"]
                .contains(&kind)
        }
        "ec2:RunInstances" => kind != "fleet",
        "ec2:CreateLaunchTemplate" | "ec2:DeleteLaunchTemplate" => kind == "launch-template",
        "ec2:TerminateInstances" => kind == "instance",
        "eks:ListFargateProfiles" | "eks:CreateFargateProfile" => kind == "cluster",
        "eks:DescribeFargateProfile" | "eks:TagResource" => kind == "fargateprofile",
        _ => true,
    }
}

/// A resource that the pattern covers. The simulator takes a wildcard for itself.
fn example(pattern: &str, account: &str) -> String {
    let is_ownerless = pattern.contains(":image/") || pattern.contains(":snapshot/");
    let owner = if is_ownerless { "" } else { account };
    if pattern == "*" { pattern.into() } else { pattern.replace(":*:", &format!(":{owner}:")).replace('*', "example") }
}
