//! What one launch asks of EC2 Fleet.

use std::sync::Arc;

use aws_sdk_ec2::operation::create_fleet::CreateFleetOutput;
use aws_sdk_ec2::operation::create_fleet::builders::CreateFleetFluentBuilder;
use aws_sdk_ec2::types::*;
use jiff::Timestamp;
use tenon_crd::ReservationStatus;
use tenon_model::{Instance, LaunchConfig, LaunchRequest, NodeClaim, Text, keys};

use crate::ids::provider_id;
use crate::state::classes::Resolved;
use crate::tags;
use crate::template::Template;

/// Everything that a token's request is made from.
pub(crate) struct Order {
    pub class: Arc<Resolved>,
    /// Types differ in their limits on pods, and in their EFA interfaces.
    pub templates: Vec<Template>,
    pub subnet: String,
    pub reservation: Option<ReservationStatus>,
    /// Best first.
    pub choices: Vec<Choice>,
    /// Whether nothing but EC2's own spot prices has set that order.
    pub is_by_spot_price: bool,
    /// Whether it asks for nothing that the class's other launches would not, such as a reservation or a GPU.
    pub is_ordinary: bool,
}

pub(crate) struct Choice {
    pub instance_type: Text,
    pub image: Text,
    /// Its position in `templates`.
    pub template: usize,
}

impl Order {
    pub fn request(&self, ec2: &aws_sdk_ec2::Client, claim: &NodeClaim) -> CreateFleetFluentBuilder {
        let request = &claim.request;
        let tags = self.tags(claim);
        let tagged = [ResourceType::Fleet, ResourceType::Instance, ResourceType::Volume];
        let configs = (0..self.templates.len()).map(|template| self.config(template, request));
        let fleet = (ec2.create_fleet().r#type(FleetType::Instant).client_token(request.token.as_str()))
            .set_launch_template_configs(Some(configs.collect()))
            .set_context(self.class.spec.context.clone())
            .set_tag_specifications(Some(tagged.map(|kind| tags::specification(kind, &tags)).into()));
        let (fleet, market) = match &self.reservation {
            Some(it) if it.capacity_block => (fleet, DefaultTargetCapacityType::CapacityBlock),
            Some(it) if it.interruptible => {
                let options = ReservedCapacityOptionsRequest::builder()
                    .reservation_types(FleetReservationType::InterruptibleCapacityReservation);
                (fleet.reserved_capacity_options(options.build()), DefaultTargetCapacityType::ReservedCapacity)
            }
            _ if &*request.capacity_type == keys::SPOT => {
                let options = SpotOptionsRequest::builder().allocation_strategy(match self.is_by_spot_price {
                    true => SpotAllocationStrategy::PriceCapacityOptimized,
                    false => SpotAllocationStrategy::CapacityOptimizedPrioritized,
                });
                (fleet.spot_options(options.build()), DefaultTargetCapacityType::Spot)
            }
            _ => {
                let options =
                    OnDemandOptionsRequest::builder().allocation_strategy(FleetOnDemandAllocationStrategy::Prioritized);
                (fleet.on_demand_options(options.build()), DefaultTargetCapacityType::OnDemand)
            }
        };
        let target = TargetCapacitySpecificationRequest::builder().total_target_capacity(count(request));
        fleet.target_capacity_specification(target.default_target_capacity_type(market).build())
    }

    fn config(&self, template: usize, request: &LaunchRequest) -> FleetLaunchTemplateConfigRequest {
        let has_priorities = !self.is_by_spot_price && self.reservation.is_none();
        let choice = |(rank, choice): (usize, &Choice)| {
            FleetLaunchTemplateOverridesRequest::builder()
                .instance_type((*choice.instance_type).into())
                .image_id(&*choice.image)
                .subnet_id(&self.subnet)
                .set_availability_zone(request.zone.as_deref().map(Into::into))
                .set_priority(has_priorities.then_some(rank as f64))
                .build()
        };
        let own = self.choices.iter().enumerate().filter(|(_, it)| it.template == template);
        let named =
            FleetLaunchTemplateSpecificationRequest::builder().launch_template_name(&self.templates[template].name);
        FleetLaunchTemplateConfigRequest::builder()
            .launch_template_specification(named.version("$Latest").build())
            .set_overrides(Some(own.map(choice).collect()))
            .build()
    }

    pub fn tags(&self, NodeClaim { pool, request, .. }: &NodeClaim) -> tags::Tags {
        let cluster = &self.class.cluster_name;
        let mut tags = tags::owned(cluster, &request.class.name, &self.class.spec.tags);
        tags.extend([(tags::POOL.into(), pool.to_string()), (tags::TOKEN.into(), request.token.to_string())]);
        tags.extend(self.reservation.as_ref().map(|it| (tags::RESERVATION.into(), it.id.clone())));
        tags.entry("Name".into()).or_insert_with(|| format!("{cluster}/{pool}"));
        tags
    }

    pub fn instance_types(&self) -> impl Iterator<Item = &Text> {
        self.choices.iter().map(|it| &it.instance_type)
    }

    pub fn instances(&self, reply: &CreateFleetOutput, request: &LaunchRequest) -> Vec<Instance> {
        let instance = |group: &CreateFleetInstance, id: &str| {
            let first = || self.choices[0].instance_type.clone();
            let instance_type = group.instance_type().map_or_else(first, |name| name.as_str().into());
            let launch_config = LaunchConfig {
                image: self.choices.iter().find(|it| it.instance_type == instance_type).map(|it| it.image.clone()),
                subnet: Some(self.subnet.as_str().into()),
                security_groups: self.class.status.security_groups.iter().map(|it| it.id.as_str().into()).collect(),
                reservation: self.reservation.as_ref().map(|it| it.id.as_str().into()),
                authority: Some(self.class.cluster.authority_digest()),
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
