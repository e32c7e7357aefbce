//! What one launch asks of EC2 Fleet.

use std::sync::Arc;

use aws_sdk_ec2::operation::create_fleet::CreateFleetOutput;
use aws_sdk_ec2::operation::create_fleet::builders::CreateFleetFluentBuilder;
use aws_sdk_ec2::types::*;
use jiff::Timestamp;
use tenon_model::{Instance, LaunchConfig, LaunchRequest, NodeClaim, Text, keys};

use crate::ids::provider_id;
use crate::state::classes::Resolved;
use crate::tags;
use crate::template::Template;

/// Everything that a token's request is made from.
pub(crate) struct Order {
    pub class: Arc<Resolved>,
    pub template: Template,
    pub subnet: String,
    pub reservation: Option<String>,
    /// Instance types with their images, best first.
    pub choices: Vec<(Text, Text)>,
}

impl Order {
    pub fn request(&self, ec2: &aws_sdk_ec2::Client, claim: &NodeClaim) -> CreateFleetFluentBuilder {
        let (request, class) = (&claim.request, &self.class);
        let choice = |(rank, (name, image)): (usize, &(Text, Text))| {
            let choice =
                FleetLaunchTemplateOverridesRequest::builder().instance_type((**name).into()).image_id(&**image);
            choice
                .subnet_id(&self.subnet)
                .set_availability_zone(request.zone.as_deref().map(Into::into))
                .priority(rank as f64)
                .build()
        };
        let template = FleetLaunchTemplateSpecificationRequest::builder().launch_template_name(&self.template.name);
        let config = FleetLaunchTemplateConfigRequest::builder()
            .launch_template_specification(template.version("$Latest").build())
            .set_overrides(Some(self.choices.iter().enumerate().map(choice).collect()));
        let mut tags = tags::owned(&class.cluster.name, &request.class.name, &class.spec.tags);
        tags.extend([(tags::POOL.into(), claim.pool.to_string()), (tags::TOKEN.into(), request.token.to_string())]);
        tags.extend(self.reservation.clone().map(|id| (tags::RESERVATION.into(), id)));
        tags.entry("Name".into()).or_insert_with(|| format!("{}/{}", class.cluster.name, claim.pool));
        let tagged =
            [ResourceType::Fleet, ResourceType::Instance, ResourceType::Volume, ResourceType::NetworkInterface];
        let fleet = ec2.create_fleet().r#type(FleetType::Instant).client_token(request.token.as_str());
        let fleet = fleet.launch_template_configs(config.build()).set_context(class.spec.context.clone());
        let fleet = fleet.set_tag_specifications(Some(tagged.map(|kind| tags::specification(kind, &tags)).into()));
        let target = TargetCapacitySpecificationRequest::builder().total_target_capacity(count(request));
        if &*request.capacity_type == keys::SPOT {
            let options =
                SpotOptionsRequest::builder().allocation_strategy(SpotAllocationStrategy::CapacityOptimizedPrioritized);
            let target = target.default_target_capacity_type(DefaultTargetCapacityType::Spot);
            fleet.spot_options(options.build()).target_capacity_specification(target.build())
        } else {
            let options =
                OnDemandOptionsRequest::builder().allocation_strategy(FleetOnDemandAllocationStrategy::Prioritized);
            let target = target.default_target_capacity_type(DefaultTargetCapacityType::OnDemand);
            fleet.on_demand_options(options.build()).target_capacity_specification(target.build())
        }
    }

    pub fn instances(&self, reply: &CreateFleetOutput, request: &LaunchRequest) -> Vec<Instance> {
        let instance = |group: &CreateFleetInstance, id: &str| {
            let instance_type = group.instance_type().map_or(self.choices[0].0.clone(), |name| name.as_str().into());
            let launch_config = LaunchConfig {
                image: self.choices.iter().find(|(name, _)| *name == instance_type).map(|(_, image)| image.clone()),
                subnet: Some(self.subnet.as_str().into()),
                security_groups: self.class.status.security_groups.iter().map(|it| it.id.as_str().into()).collect(),
                reservation: self.reservation.as_deref().map(Text::from),
            };
            let provider_id = provider_id(request.zone.as_deref().unwrap_or_default(), id);
            Instance {
                provider_id,
                instance_type,
                launched_at: Timestamp::now(),
                launch_config: Arc::new(launch_config),
            }
        };
        reply.instances().iter().flat_map(|group| group.instance_ids().iter().map(|id| instance(group, id))).collect()
    }
}

pub(crate) fn count(request: &LaunchRequest) -> i32 {
    i32::try_from(request.others).unwrap_or(0) + 1
}
