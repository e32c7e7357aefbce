//! One instant fleet for each launch token.
//!
//! A token is sent with one request only, however often. EC2 then starts its instances once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use aws_sdk_ec2::operation::create_fleet::CreateFleetOutput;
use jiff::SignedDuration;
use tenon_model::{LaunchRequest, Launched, NodeClaim, Text, UNAVAILABLE_FOR, UnavailableOffering, keys};

use crate::client::Aws;
use crate::common::lock;
use crate::fault::{Called, Fault};
use crate::order::{Order, count};
use crate::reaction::{Reaction, react};
use crate::state::classes::Resolved;
use crate::state::fleets::Attempt;
use crate::template::Template;

/// How long a class or its instance profile may be missing before a launch is given up.
const PATIENCE: Duration = Duration::from_secs(60);
/// Keeps a launch that fails at once from being planned again at once.
const PAUSE: SignedDuration = SignedDuration::from_secs(5);

fn refused(avoided: UnavailableOffering, why: String) -> Launched {
    Launched { instances: Vec::new(), unavailable: vec![avoided], why }
}

fn subnets_in<'a>(class: &'a Resolved, request: &LaunchRequest) -> impl Iterator<Item = &'a str> {
    class.status.subnets.iter().filter(|it| Some(&*it.zone) == request.zone.as_deref()).map(|subnet| &*subnet.id)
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
            (None, Some(class)) => match self.order(class, claim) {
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
                if is_settled { Ok(Launched { instances: earlier, unavailable: Vec::new(), why }) } else { Err(fault) }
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

    fn order(&self, class: Arc<Resolved>, claim: &NodeClaim) -> Result<Order, Launched> {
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
            .ok_or_else(|| refused(unavailable_zone(request), "No subnet in its zone has addresses left.".into()))?;
        let template =
            Template::new(&class, claim, reservation).map_err(|fault| self.refuse_class(request, fault.to_string()))?;
        Ok(Order { template, subnet: subnet.into(), reservation: reservation.map(String::from), choices, class })
    }

    fn image_for(&self, class: &Resolved, instance_type: &str) -> Option<Text> {
        let instance = lock(&self.catalog).get(instance_type)?.clone();
        class.status.amis.iter().map(|status| status.image()).find(|image| image.suits(&instance)).map(|image| image.id)
    }

    async fn send(&self, order: &Order, claim: &NodeClaim) -> Result<CreateFleetOutput, Fault> {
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
        let (mut unavailable, mut reasons) = (Vec::new(), BTreeMap::<&str, String>::new());
        let mut advice = BTreeSet::new();
        let is_refused = |choice: &Text| {
            let mut own = errors.iter().filter(|(name, _)| name == choice);
            own.any(|(name, it)| react(&it.code, &it.message, name, request) == Some(Reaction::RefuseClass))
        };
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
                    self.templates.forget(&order.template.name);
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
                Some(Reaction::RefuseClass) if order.choices.iter().all(|(name, _)| is_refused(name)) => {
                    self.refuse_class(request, fault.to_string()).unavailable.pop()
                }
                // An organisation may forbid some types alone.
                Some(Reaction::RefuseClass) => Some(UnavailableOffering {
                    instance_type: Some(name.clone()),
                    ..UnavailableOffering::of_class(SignedDuration::from_hours(1))
                }),
                None => Some(UnavailableOffering { is_of_class: true, ..UnavailableOffering::of(name, request) }),
            };
            unavailable.extend(avoided);
        }
        let why = reasons.values().map(String::as_str).chain(advice).collect::<Vec<_>>().join(" ");
        if !why.is_empty() {
            tracing::info!(token = request.token.as_str(), why, "EC2 refused some of a launch's choices");
        }
        Launched { instances: Vec::new(), unavailable, why: why.trim().into() }
    }

    fn refuse_class(&self, request: &LaunchRequest, why: String) -> Launched {
        self.classes.refuse(&request.class, why.clone());
        refused(UnavailableOffering::of_class(PAUSE), why)
    }
}
