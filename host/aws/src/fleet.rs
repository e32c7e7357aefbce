//! One instant fleet for each launch token.
//!
//! A token is sent with one request only, however often. EC2 then starts its instances once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use aws_sdk_ec2::operation::create_fleet::CreateFleetOutput;
use futures::future::try_join_all;
use jiff::SignedDuration;
use tenon_crd::ReservationStatus;
use tenon_model::{LaunchRequest, Launched, NodeClaim, NodeType, Text, UNAVAILABLE_FOR, UnavailableOffering, keys};

use crate::class::reservations::is_about_to_end;
use crate::client::Aws;
use crate::common::lock;
use crate::fault::{Called, Fault};
use crate::order::{Choice, Order, count};
use crate::reaction::{Reaction, react};
use crate::rejection::{fault_of_the_class, without_fillers};
use crate::state::classes::Resolved;
use crate::state::fleets::Attempt;
use crate::template::{Reserving, Template};

/// How long a class or its instance profile may be missing before a launch is given up.
const PATIENCE: Duration = Duration::from_secs(60);
/// Keeps a launch that fails at once from being planned again at once.
const PAUSE: SignedDuration = SignedDuration::from_secs(5);
/// How long a type is avoided that EC2 rejects while it takes others.
const FORBIDDEN_FOR: SignedDuration = SignedDuration::from_hours(1);
/// EC2's limit for one fleet.
const MOST_TEMPLATES: usize = 50;

fn refused(avoided: UnavailableOffering, why: String) -> Launched {
    Launched { instances: Vec::new(), unavailable: vec![avoided], why, is_rejected: false }
}

fn subnets_in<'a>(class: &'a Resolved, request: &LaunchRequest) -> impl Iterator<Item = &'a str> {
    class.status.subnets.iter().filter(|it| Some(&*it.zone) == request.zone.as_deref()).map(|subnet| &*subnet.id)
}

/// The one that the plan named, unless it is about to end.
fn reservation_for<'a>(class: &'a Resolved, request: &LaunchRequest) -> Option<&'a ReservationStatus> {
    let id = request.labels.get(keys::RESERVATION_ID)?;
    class.status.capacity_reservations.iter().find(|it| it.id == id && !is_about_to_end(it.drain_at))
}

fn unavailable_zone(request: &LaunchRequest) -> UnavailableOffering {
    UnavailableOffering { zone: request.zone.clone(), ..UnavailableOffering::of_class(UNAVAILABLE_FOR) }
}

impl Aws {
    pub(crate) async fn launch_fleet(&self, claim: &NodeClaim) -> Result<Launched, Fault> {
        let attempt = self.fleets.attempt(claim);
        let mut attempt = attempt.lock().await;
        if attempt.answer.is_none() {
            attempt.answer = Some(self.answer(claim, &mut attempt).await?);
        }
        Ok(attempt.answer.clone().unwrap_or_default())
    }

    async fn answer(&self, claim: &NodeClaim, attempt: &mut Attempt) -> Result<Launched, Fault> {
        let request = &claim.request;
        let earlier = if attempt.is_in_doubt { self.instances_of(&request.token).await? } else { Vec::new() };
        if earlier.len() > request.others as usize {
            attempt.is_in_doubt = false;
            return Ok(Launched { instances: earlier, ..Launched::default() });
        }
        let order = match (&attempt.order, self.classes.with(&request.class, |state| state.resolved.clone())) {
            (Some(order), _) => order.clone(),
            (None, Some(class)) => match self.revision_for(request, class).and_then(|class| self.order(class, claim)) {
                Ok(order) => attempt.order.insert(Arc::new(order)).clone(),
                Err(refusal) => return Ok(Launched { instances: earlier, ..refusal }),
            },
            (None, None) => {
                let why = format!("Node class {} is missing or has not been ready.", request.class.name);
                let is_hopeless = attempt.active_at.elapsed() > PATIENCE;
                return if is_hopeless {
                    Ok(refused(UnavailableOffering::of_class(PAUSE), why))
                } else {
                    Err(Fault::passing(why))
                };
            }
        };
        let reaction = |fault: &Fault| react(&fault.code, &fault.message, "", request);
        let mut sent = self.send(&order, claim).await;
        if sent.as_ref().is_err_and(|fault| reaction(fault) == Some(Reaction::RecreateTemplate)) {
            self.forget_templates(&order);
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
                if is_settled { Ok(Launched { instances: earlier, why, ..Launched::default() }) } else { Err(fault) }
            }
            known if fault.may_pass && matches!(known, None | Some(Reaction::Repeat)) => {
                (attempt.is_in_doubt, attempt.active_at) = (true, Instant::now());
                Err(fault)
            }
            None | Some(Reaction::Rejected) if order.is_ordinary => {
                Ok(Launched { instances: earlier, ..self.refuse_class(request, fault.to_string()) })
            }
            _ => {
                let errors: Vec<_> = order.instance_types().map(|name| (name.clone(), fault.clone())).collect();
                Ok(Launched { instances: earlier, ..self.weigh(&order, request, &errors) })
            }
        }
    }

    fn revision_for(&self, request: &LaunchRequest, present: Arc<Resolved>) -> Result<Arc<Resolved>, Launched> {
        let Some(last_good) = &request.last_good else { return Ok(present) };
        let unreadable = || self.refuse_class(request, "The class's last good revision cannot be read.".into());
        self.earlier_revision(&last_good.source, &present).ok_or_else(unreadable)
    }

    pub(crate) fn order(&self, class: Arc<Resolved>, claim: &NodeClaim) -> Result<Order, Launched> {
        let (request, catalog) = (&claim.request, lock(&self.catalog).clone());
        let is_reserved = &*request.capacity_type == keys::RESERVED;
        let reservation =
            is_reserved.then(|| reservation_for(&class, request).ok_or_else(|| Launched::sold_out(request)));
        let reservation = reservation.transpose()?.cloned();
        let (mut choices, mut templates, mut spot_prices) = (Vec::new(), Vec::<Template>::new(), Vec::new());
        let reserving = match &reservation {
            Some(reservation) => Reserving::Only(reservation),
            None if self.classes.any_selects_reservations() => Reserving::Never,
            None => Reserving::IfOpen,
        };
        // A template names one reservation, and a reservation has one type.
        for name in request.instance_types.iter().take(if is_reserved { 1 } else { usize::MAX }) {
            let Some((instance, image)) = catalog.get(name).and_then(|it| Some((it, class.image_for(it)?))) else {
                continue;
            };
            let template = Template::new(&class, claim, &NodeType::new(instance.clone(), &class.sizing), reserving);
            let template = template.map_err(|fault| self.refuse_class(request, fault.to_string()))?;
            let position = templates.iter().position(|known| known.name == template.name).unwrap_or(templates.len());
            if position < MOST_TEMPLATES {
                templates.extend((position == templates.len()).then_some(template));
                choices.push(Choice { instance_type: name.clone(), image, template: position });
                spot_prices.push(instance.spot_price(request.zone.as_deref().unwrap_or_default()));
            }
        }
        if choices.is_empty() {
            return Err(Launched::sold_out(request));
        }
        let subnet = self.classes.take_room(subnets_in(&class, request), count(request));
        let subnet = subnet
            .ok_or_else(|| refused(unavailable_zone(request), "No subnet in its zone has addresses left.".into()))?;
        let is_by_spot_price = &*request.capacity_type == keys::SPOT && spot_prices.is_sorted();
        let is_special = |it: &Choice| catalog.get(&it.instance_type).is_some_and(|it| it.is_special());
        let needs_hardware = |resource: &Text| [keys::EFA, keys::NITRO_SANDBOX].contains(&&**resource);
        let is_ordinary = !is_reserved
            && request.labels.get(keys::TENANCY) != Some(keys::DEDICATED)
            && !claim.awaited_resources.iter().any(needs_hardware)
            && !choices.iter().all(is_special);
        Ok(Order { templates, subnet: subnet.into(), reservation, choices, is_by_spot_price, is_ordinary, class })
    }

    async fn send(&self, order: &Order, claim: &NodeClaim) -> Result<CreateFleetOutput, Fault> {
        try_join_all(order.templates.iter().map(|template| self.ensure_template(template))).await?;
        self.fleets.pace.acquire_one().await;
        order.request(&self.ec2, claim).send().await.called("ec2:CreateFleet")
    }

    fn forget_templates(&self, order: &Order) {
        order.templates.iter().for_each(|template| self.templates.forget(&template.name));
    }

    /// A reply may have both instances and errors.
    fn read_reply(&self, order: &Order, request: &LaunchRequest, reply: &CreateFleetOutput) -> Launched {
        let mut errors = Vec::new();
        for error in reply.errors() {
            let (code, message) = (error.error_code().unwrap_or_default(), error.error_message().unwrap_or_default());
            let fault = Fault { action: "ec2:CreateFleet", code: code.into(), ..Fault::lasting(message) };
            let named = error.launch_template_and_overrides().and_then(|it| it.overrides()?.instance_type());
            let concerned = order.instance_types().filter(|name| named.is_none_or(|it| it.as_str() == &***name));
            errors.extend(concerned.map(|name| (name.clone(), fault.clone())));
        }
        let instances = order.instances(reply, request);
        if !instances.is_empty() {
            self.classes.with(&request.class, |state| state.profile_missed_since = None);
        }
        if let Some(fault) = fault_of_the_class(order, request, &errors).filter(|_| instances.is_empty()) {
            return self.refuse_class(request, fault.to_string());
        }
        let errors = without_fillers(errors, request);
        match errors.is_empty() && instances.len() <= request.others as usize {
            true => Launched { instances, ..Launched::sold_out(request) },
            false => Launched { instances, ..self.weigh(order, request, &errors) },
        }
    }

    /// The token is spent, so what is worth trying again is left to the next plan.
    fn weigh(&self, order: &Order, request: &LaunchRequest, errors: &[(Text, Fault)]) -> Launched {
        let (mut unavailable, mut reasons) = (Vec::new(), BTreeMap::<&str, String>::new());
        let mut advice = BTreeSet::new();
        let has_others = order.instance_types().any(|choice| errors.iter().all(|(name, _)| name != choice));
        for (name, fault) in errors {
            reasons.entry(&fault.code).or_insert_with(|| format!("{name}: {fault}"));
            let avoided = match react(&fault.code, &fault.message, name, request) {
                Some(Reaction::Avoid(avoided, remedy)) => {
                    advice.insert(remedy);
                    Some(avoided)
                }
                Some(Reaction::SkipSubnet) => {
                    self.classes.note_full(&order.subnet);
                    self.classes
                        .take_room(subnets_in(&order.class, request), 0)
                        .is_none()
                        .then(|| unavailable_zone(request))
                }
                Some(Reaction::RecreateTemplate) => {
                    self.forget_templates(order);
                    Some(UnavailableOffering::of_class(PAUSE))
                }
                Some(Reaction::AwaitProfile) => {
                    let since = self
                        .classes
                        .with(&request.class, |it| *it.profile_missed_since.get_or_insert_with(Instant::now));
                    if since.elapsed() > PATIENCE {
                        self.classes.refuse(&request.class, fault.to_string());
                    }
                    Some(UnavailableOffering::of_class(PAUSE))
                }
                Some(Reaction::Repeat | Reaction::FindEarlier) => Some(UnavailableOffering::of_class(PAUSE)),
                // An organisation may forbid some types alone. If the launch had no other, the cause may be the class's.
                Some(Reaction::Rejected) => Some(UnavailableOffering {
                    instance_type: Some(name.clone()),
                    ..UnavailableOffering::of_class(if has_others { FORBIDDEN_FOR } else { UNAVAILABLE_FOR })
                }),
                None => Some(UnavailableOffering { is_of_class: true, ..UnavailableOffering::of(name, request) }),
            };
            unavailable.extend(avoided);
        }
        let why = reasons.values().map(String::as_str).chain(advice).collect::<Vec<_>>().join(" ");
        if !why.is_empty() {
            tracing::info!(token = request.token.as_str(), why, "EC2 refused some of a launch's choices");
        }
        let is_image_gone = |(_, fault): &(Text, Fault)| fault.code.starts_with("InvalidAMIID.");
        Launched {
            instances: Vec::new(),
            unavailable,
            why: why.trim().into(),
            is_rejected: errors.iter().any(is_image_gone),
        }
    }

    fn refuse_class(&self, request: &LaunchRequest, why: String) -> Launched {
        // What an earlier revision cannot do says nothing of the present one.
        if request.last_good.is_none() {
            self.classes.refuse(&request.class, why.clone());
        }
        Launched { is_rejected: true, ..refused(UnavailableOffering::of_class(PAUSE), why) }
    }
}
