//! Checks a set-up, and changes nothing.

use aws_sdk_iam::types::{ContextEntry, ContextKeyTypeEnum, PolicyEvaluationDecisionType};
use serde_json::Value;
use tenon_cloud::{Class, ClassSpec, Finding};
use tenon_model::LauncherKind;

use crate::class::Purpose;
use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::iam;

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
        match role {
            Some(role) => findings
                .extend(self.permissions(role, classes).await.unwrap_or_else(|it| vec![Finding::Error(it.into())])),
            None => findings.push(Finding::Warning(
                "the right to launch was not checked; give the operator's role with --role".into(),
            )),
        }
        findings
    }

    /// Has IAM judge each action of the least policy, on that statement's first resource and with its conditions met.
    async fn permissions(&self, role: &str, classes: &[Class]) -> Result<Vec<Finding>, Fault> {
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
        let first = |value: &Value| value.as_str().or(value[0].as_str()).map(String::from);
        let mut findings = Vec::new();
        for statement in iam::policy(&scope)["Statement"].as_array().into_iter().flatten() {
            let Some(resource) = first(&statement["Resource"]) else { continue };
            let actions = statement["Action"].as_array().into_iter().flatten().filter_map(first);
            let conditions = statement["Condition"].as_object().into_iter().flat_map(|it| it.values());
            let context = conditions.filter_map(Value::as_object).flatten().map(|(key, value)| {
                let entry = ContextEntry::builder().context_key_name(key).context_key_type(ContextKeyTypeEnum::String);
                entry.context_key_values(first(value).unwrap_or_default()).build()
            });
            let request = self.iam.simulate_principal_policy().policy_source_arn(role).resource_arns(resource);
            let request =
                request.set_action_names(Some(actions.collect())).set_context_entries(Some(context.collect()));
            let reply = request.send().await.called("iam:SimulatePrincipalPolicy")?;
            for it in reply
                .evaluation_results()
                .iter()
                .filter(|it| *it.eval_decision() != PolicyEvaluationDecisionType::Allowed)
            {
                let text = format!(
                    "the role lacks {}; see the statement {} of `tenon iam`",
                    it.eval_action_name(),
                    statement["Sid"]
                );
                findings.push(if iam::OPTIONAL.contains(&it.eval_action_name()) {
                    Finding::Warning(text)
                } else {
                    Finding::Error(text)
                });
            }
        }
        findings.extend(findings.is_empty().then(|| Finding::Fine("the role has every permission".into())));
        Ok(findings)
    }
}
