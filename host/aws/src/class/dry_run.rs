//! Asks EC2 whether it would launch a class, before a pod waits for that.

use std::sync::Arc;

use aws_sdk_ec2::types::{
    InstanceMetadataOptionsRequest, InstanceNetworkInterfaceSpecification, LaunchTemplateSpecification, ResourceType,
};
use tenon_model::{ClassRef, LaunchRequest, NodeClaim, keys};

use crate::client::Aws;
use crate::common::lock;
use crate::fault::{Called, Fault};
use crate::order::Order;
use crate::state::classes::Resolved;
use crate::tags;

const NAME: &str = "dry-run";

impl Aws {
    /// Only a denial by the role's own policy counts. The instance type is a guess, which EC2 or the organisation may
    /// refuse for reasons that no pool would meet. Returns whether EC2 has answered.
    pub(super) async fn dry_run(&self, name: &ClassRef, class: &Arc<Resolved>) -> Result<bool, Fault> {
        let Some(claim) = self.example_claim(name, class) else { return Ok(false) };
        let Ok(order) = self.order(class.clone(), &claim) else { return Ok(false) };
        match self.try_both_calls(&order, &claim).await {
            Err(fault) if fault.is_denial() && !fault.is_by_organization() => Err(Fault {
                message: format!("in a dry run, which --disable-dry-run skips: {}", fault.message),
                ..fault
            }),
            tried => Ok(!tried.is_err_and(|fault| fault.may_pass)),
        }
    }

    async fn try_both_calls(&self, order: &Order, claim: &NodeClaim) -> Result<(), Fault> {
        let passed = |result: Result<(), Fault>| {
            result.or_else(|it| if it.code == "DryRunOperation" { Ok(()) } else { Err(it) })
        };
        let choice = &order.choices[0];
        self.ensure_template(&order.templates[choice.template]).await?;
        let fleet = order.request(&self.ec2, claim).set_client_token(None).dry_run(true);
        passed(fleet.send().await.called("ec2:CreateFleet").map(drop))?;

        // A fleet calls this with the caller's rights, which its own dry run does not try.
        let template =
            LaunchTemplateSpecification::builder().launch_template_name(&order.templates[choice.template].name);
        let interface = InstanceNetworkInterfaceSpecification::builder().device_index(0).subnet_id(&order.subnet);
        let groups = order.class.status.security_groups.iter().map(|group| group.id.clone());
        let tagged = [ResourceType::Instance, ResourceType::Volume, ResourceType::NetworkInterface]
            .map(|kind| tags::specification(kind, &order.tags(claim)));
        let request =
            self.ec2.run_instances().launch_template(template.version("$Latest").build()).min_count(1).max_count(1);
        let request = request.image_id(&*choice.image).instance_type((*choice.instance_type).into());
        let request = request.network_interfaces(interface.set_groups(Some(groups.collect())).build());
        // A policy that demands IMDSv2 looks only at the request here, and not at the template.
        let metadata = order.class.spec.metadata_options.clone().unwrap_or_default().or_defaults();
        let tokens = metadata.http_tokens.as_deref().map(Into::into);
        let request =
            request.metadata_options(InstanceMetadataOptionsRequest::builder().set_http_tokens(tokens).build());
        passed(
            request
                .set_tag_specifications(Some(tagged.into()))
                .dry_run(true)
                .send()
                .await
                .called("ec2:RunInstances")
                .map(drop),
        )
    }

    /// For the cheapest type of an ordinary size that can run the class.
    fn example_claim(&self, name: &ClassRef, class: &Resolved) -> Option<NodeClaim> {
        let (catalog, zone) = (lock(&self.catalog).clone(), &*class.status.subnets.first()?.zone);
        let is_offered = |it: &tenon_model::InstanceType| match class.is_on_outpost {
            true => class.status.slots.contains_key(&*it.name),
            false => !it.is_unpriced && it.zones.iter().any(|known| &**known == zone),
        };
        let usable = catalog.types.iter().filter(|it| is_offered(it) && class.image_for(it).is_some());
        let rank =
            |it: &tenon_model::InstanceType| (it.burstable || it.memory_mib < 8192, it.on_demand_price.to_bits());
        let request = LaunchRequest {
            token: NAME.into(),
            class: name.clone(),
            instance_types: vec![usable.min_by_key(|it| rank(it))?.name.clone()],
            zone: Some(zone.into()),
            capacity_type: keys::ON_DEMAND.into(),
            ..LaunchRequest::default()
        };
        Some(NodeClaim { pool: NAME.into(), request, ..NodeClaim::default() })
    }
}
