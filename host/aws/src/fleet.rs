//! One instant fleet for each launch token.
//!
//! A token is sent with one request only, however often. EC2 then starts its instances once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use aws_sdk_ec2::operation::create_fleet::CreateFleetOutput;
use aws_sdk_ec2::operation::create_fleet::builders::CreateFleetFluentBuilder;
use aws_sdk_ec2::types::*;
use jiff::{SignedDuration, Timestamp};
use leaky_bucket::RateLimiter;
use tenon_model::{Claim, Instance, LaunchRequest, LaunchToken, Launched, SHORTAGE_LASTS, Setup, Shortage, Text, keys};

use crate::class::Resolved;
use crate::fault::{Called, Fault};
use crate::reaction::{Reaction, react};
use crate::template::Template;
use crate::{Aws, instances, lock, tags};

type SharedAttempt = Arc<tokio::sync::Mutex<Attempt>>;

/// An older claim may have been launched by an earlier run.
const FRESH: SignedDuration = SignedDuration::from_secs(5);
/// How long a class or its instance profile may be missing before a launch is given up.
const PATIENCE: Duration = Duration::from_secs(60);
/// Keeps a launch that fails at once from being planned again at once.
const PAUSE: SignedDuration = SignedDuration::from_secs(5);
/// Longer than a claim waits for its instance.
const MEMORY: Duration = Duration::from_secs(3600);

pub(crate) struct Fleets {
    attempts: Mutex<BTreeMap<LaunchToken, (Instant, SharedAttempt)>>,
    /// EC2's own allowance for such calls: 50 at once, and then 5 a second.
    pub pace: RateLimiter,
}

impl Default for Fleets {
    fn default() -> Self {
        let pace = RateLimiter::builder().initial(50).max(50).refill(1).interval(Duration::from_millis(200)).build();
        Self { attempts: Mutex::default(), pace }
    }
}

impl Fleets {
    pub fn attempt(&self, claim: &Claim) -> Arc<tokio::sync::Mutex<Attempt>> {
        let is_in_doubt = Timestamp::now().duration_since(claim.created_at) > FRESH;
        let fresh = || Attempt { order: None, answer: None, is_in_doubt, active_at: Instant::now() };
        let mut attempts = lock(&self.attempts);
        attempts
            .entry(claim.request.token.clone())
            .or_insert_with(|| (Instant::now(), Arc::new(fresh().into())))
            .1
            .clone()
    }

    pub fn forget_old(&self) {
        lock(&self.attempts).retain(|_, (since, _)| since.elapsed() < MEMORY);
    }
}

/// What this run knows of a token.
pub(crate) struct Attempt {
    order: Option<Arc<Order>>,
    pub answer: Option<Launched>,
    /// Whether a call may have started instances that no reply has named.
    pub is_in_doubt: bool,
    /// No such call is later than this.
    pub active_at: Instant,
}

/// Everything that a token's request is made from.
struct Order {
    class: Arc<Resolved>,
    template: Template,
    subnet: String,
    reservation: Option<String>,
    /// Instance types with their images, best first.
    choices: Vec<(Text, Text)>,
}

impl Order {
    fn request(&self, ec2: &aws_sdk_ec2::Client, claim: &Claim) -> CreateFleetFluentBuilder {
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

    fn instances(&self, reply: &CreateFleetOutput, request: &LaunchRequest) -> Vec<Instance> {
        let instance = |group: &CreateFleetInstance, id: &str| {
            let instance_type = group.instance_type().map_or(self.choices[0].0.clone(), |name| name.as_str().into());
            let setup = Setup {
                image: self.choices.iter().find(|(name, _)| *name == instance_type).map(|(_, image)| image.clone()),
                subnet: Some(self.subnet.as_str().into()),
                security_groups: self.class.status.security_groups.iter().map(|it| it.id.as_str().into()).collect(),
                reservation: self.reservation.as_deref().map(Text::from),
            };
            let provider_id = instances::provider_id(request.zone.as_deref().unwrap_or_default(), id);
            Instance { provider_id, instance_type, launched_at: Timestamp::now(), setup: Arc::new(setup) }
        };
        reply.instances().iter().flat_map(|group| group.instance_ids().iter().map(|id| instance(group, id))).collect()
    }
}

fn count(request: &LaunchRequest) -> i32 {
    i32::try_from(request.others).unwrap_or(0) + 1
}

fn refused(shortage: Shortage, why: String) -> Launched {
    Launched { instances: Vec::new(), shortages: vec![shortage], why }
}

fn subnets_in<'a>(class: &'a Resolved, request: &LaunchRequest) -> impl Iterator<Item = &'a str> {
    class.status.subnets.iter().filter(|it| Some(&*it.zone) == request.zone.as_deref()).map(|subnet| &*subnet.id)
}

fn zone_shortage(request: &LaunchRequest) -> Shortage {
    Shortage { zone: request.zone.clone(), ..Shortage::of_class(SHORTAGE_LASTS) }
}

impl Aws {
    pub(crate) async fn launch_fleet(&self, claim: &Claim) -> Result<Launched, Fault> {
        let attempt = self.fleets.attempt(claim);
        let mut attempt = attempt.lock().await;
        if attempt.answer.is_none() {
            attempt.answer = Some(self.answer(claim, &mut attempt).await?);
        }
        Ok(attempt.answer.clone().unwrap_or_default())
    }

    async fn answer(&self, claim: &Claim, attempt: &mut Attempt) -> Result<Launched, Fault> {
        let request = &claim.request;
        let earlier = if attempt.is_in_doubt { self.instances_of(&request.token).await? } else { Vec::new() };
        if earlier.len() > request.others as usize {
            attempt.is_in_doubt = false;
            return Ok(Launched { instances: earlier, ..Launched::default() });
        }
        let order = match (&attempt.order, self.classes.with(&request.class, |state| state.resolved.clone())) {
            (Some(order), _) => order.clone(),
            (None, Some(class)) => match self.order(class, claim) {
                Ok(order) => attempt.order.insert(Arc::new(order)).clone(),
                Err(refusal) => return Ok(Launched { instances: earlier, ..refusal }),
            },
            (None, None) => {
                let why = format!("Node class {} is missing or has not been ready.", request.class.name);
                let is_hopeless = attempt.active_at.elapsed() > PATIENCE;
                return if is_hopeless {
                    Ok(refused(Shortage::of_class(PAUSE), why))
                } else {
                    Err(Fault::passing(why))
                };
            }
        };
        let reaction = |fault: &Fault| react(&fault.code, &fault.message, "", request);
        let mut sent = self.send(&order, claim).await;
        if sent.as_ref().is_err_and(|fault| reaction(fault) == Some(Reaction::RecreateTemplate)) {
            self.templates.forget(&order.template.name);
            sent = self.send(&order, claim).await;
        }
        let fault = match sent {
            Ok(reply) => {
                attempt.is_in_doubt = false;
                return Ok(self.read_reply(&order, request, &reply));
            }
            Err(fault) => fault,
        };
        match reaction(&fault) {
            Some(Reaction::FindEarlier) => {
                attempt.is_in_doubt = true;
                let why = "An earlier call for this launch started too few instances.".into();
                let is_settled = attempt.active_at.elapsed() > self.options.settle_time;
                if is_settled { Ok(Launched { instances: earlier, shortages: Vec::new(), why }) } else { Err(fault) }
            }
            known if fault.may_pass && matches!(known, None | Some(Reaction::Repeat)) => {
                (attempt.is_in_doubt, attempt.active_at) = (true, Instant::now());
                Err(fault)
            }
            None => Ok(Launched { instances: earlier, ..self.refuse_class(request, fault.to_string()) }),
            Some(_) => {
                let errors: Vec<_> = order.choices.iter().map(|(name, _)| (name.clone(), fault.clone())).collect();
                Ok(Launched { instances: earlier, ..self.weigh(&order, request, &errors) })
            }
        }
    }

    fn order(&self, class: Arc<Resolved>, claim: &Claim) -> Result<Order, Launched> {
        let request = &claim.request;
        let is_reserved = &*request.capacity_type == keys::RESERVED;
        // A template names one reservation, and a reservation has one type.
        let types = request.instance_types.iter().take(if is_reserved { 1 } else { usize::MAX });
        let choices: Vec<(Text, Text)> =
            types.filter_map(|name| Some((name.clone(), self.image_for(&class, name)?))).collect();
        let (first, _) = choices.first().ok_or_else(|| Launched::sold_out(request))?;
        let reservations = class.status.capacity_reservations.iter();
        let reservations =
            reservations.filter(|it| it.instance_type == **first && Some(&*it.zone) == request.zone.as_deref());
        let reservation = is_reserved.then(|| self.classes.take_room(reservations.map(|it| &*it.id), count(request)));
        let reservation = reservation.map(|found| found.ok_or_else(|| Launched::sold_out(request))).transpose()?;
        let subnet = self.classes.take_room(subnets_in(&class, request), count(request));
        let subnet = subnet
            .ok_or_else(|| refused(zone_shortage(request), "No subnet in its zone has addresses left.".into()))?;
        let template =
            Template::new(&class, claim, reservation).map_err(|fault| self.refuse_class(request, fault.to_string()))?;
        Ok(Order { template, subnet: subnet.into(), reservation: reservation.map(String::from), choices, class })
    }

    fn image_for(&self, class: &Resolved, instance_type: &str) -> Option<Text> {
        let instance = lock(&self.catalog).get(instance_type)?.clone();
        class.status.amis.iter().map(|status| status.image()).find(|image| image.suits(&instance)).map(|image| image.id)
    }

    async fn send(&self, order: &Order, claim: &Claim) -> Result<CreateFleetOutput, Fault> {
        self.ensure_template(&order.template).await?;
        self.fleets.pace.acquire_one().await;
        order.request(&self.ec2, claim).send().await.called("ec2:CreateFleet")
    }

    /// A reply may have both instances and errors.
    fn read_reply(&self, order: &Order, request: &LaunchRequest, reply: &CreateFleetOutput) -> Launched {
        let mut errors = Vec::new();
        for error in reply.errors() {
            let (code, message) = (error.error_code().unwrap_or_default(), error.error_message().unwrap_or_default());
            let fault = Fault { action: "ec2:CreateFleet", code: code.into(), ..Fault::lasting(message) };
            let named = error.launch_template_and_overrides().and_then(|it| it.overrides()?.instance_type());
            let concerned = order.choices.iter().filter(|(name, _)| named.is_none_or(|it| it.as_str() == &**name));
            errors.extend(concerned.map(|(name, _)| (name.clone(), fault.clone())));
        }
        let instances = order.instances(reply, request);
        if !instances.is_empty() {
            self.classes.with(&request.class, |state| state.profile_missed_since = None);
        }
        match errors.is_empty() && instances.len() <= request.others as usize {
            true => Launched { instances, ..Launched::sold_out(request) },
            false => Launched { instances, ..self.weigh(order, request, &errors) },
        }
    }

    /// The token is spent, so what is worth trying again is left to the next plan.
    fn weigh(&self, order: &Order, request: &LaunchRequest, errors: &[(Text, Fault)]) -> Launched {
        let (mut shortages, mut reasons) = (Vec::new(), BTreeMap::<&str, String>::new());
        let mut advice = BTreeSet::new();
        let is_refused = |choice: &Text| {
            let mut own = errors.iter().filter(|(name, _)| name == choice);
            own.any(|(name, it)| react(&it.code, &it.message, name, request) == Some(Reaction::RefuseClass))
        };
        for (name, fault) in errors {
            reasons.entry(&fault.code).or_insert_with(|| format!("{name}: {fault}"));
            let shortage = match react(&fault.code, &fault.message, name, request) {
                Some(Reaction::Avoid(shortage, remedy)) => {
                    advice.insert(remedy);
                    Some(shortage)
                }
                Some(Reaction::SkipSubnet) => {
                    self.classes.note_full(&order.subnet);
                    self.classes
                        .take_room(subnets_in(&order.class, request), 0)
                        .is_none()
                        .then(|| zone_shortage(request))
                }
                Some(Reaction::RecreateTemplate) => {
                    self.templates.forget(&order.template.name);
                    Some(Shortage::of_class(PAUSE))
                }
                Some(Reaction::AwaitProfile) => {
                    let since = self
                        .classes
                        .with(&request.class, |it| *it.profile_missed_since.get_or_insert_with(Instant::now));
                    if since.elapsed() > PATIENCE {
                        self.classes.refuse(&request.class, fault.to_string());
                    }
                    Some(Shortage::of_class(PAUSE))
                }
                Some(Reaction::Repeat | Reaction::FindEarlier) => Some(Shortage::of_class(PAUSE)),
                Some(Reaction::RefuseClass) if order.choices.iter().all(|(name, _)| is_refused(name)) => {
                    self.refuse_class(request, fault.to_string()).shortages.pop()
                }
                // An organisation may forbid some types alone.
                Some(Reaction::RefuseClass) => Some(Shortage {
                    instance_type: Some(name.clone()),
                    ..Shortage::of_class(SignedDuration::from_hours(1))
                }),
                None => Some(Shortage { is_of_class: true, ..Shortage::of(name, request) }),
            };
            shortages.extend(shortage);
        }
        let why = reasons.values().map(String::as_str).chain(advice).collect::<Vec<_>>().join(" ");
        if !why.is_empty() {
            tracing::info!(token = request.token.as_str(), why, "EC2 refused some of a launch's choices");
        }
        Launched { instances: Vec::new(), shortages, why: why.trim().into() }
    }

    fn refuse_class(&self, request: &LaunchRequest, why: String) -> Launched {
        self.classes.refuse(&request.class, why.clone());
        refused(Shortage::of_class(PAUSE), why)
    }
}
