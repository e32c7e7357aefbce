//! Reads a fleet's errors: which of them are real, and whether they say that the whole class is broken.

use tenon_model::{LaunchRequest, Text};

use crate::fault::Fault;
use crate::order::Order;
use crate::reaction::{Reaction, react};

/// An instance type, with what EC2 said of it.
type Error = (Text, Fault);

const UNFULFILLABLE: &str = "UnfulfillableCapacity";

/// A fleet that stops on an error gives the choices that it has not tried a shortage's code. Those are left out.
pub(crate) fn without_fillers(mut errors: Vec<Error>, request: &LaunchRequest) -> Vec<Error> {
    let others = || errors.iter().filter(|(_, it)| it.code != UNFULFILLABLE);
    let is_shortage =
        |(name, it): &Error| matches!(react(&it.code, &it.message, name, request), Some(Reaction::Avoid(..)));
    let (has_others, has_stopped) = (others().next().is_some(), !others().all(is_shortage));
    let is_filler = |it: &Fault| has_stopped || (has_others && it.message.contains("review errors in the response"));
    errors.retain(|(_, it)| it.code != UNFULFILLABLE || !is_filler(it));
    errors
}

/// An error that is not about capacity, and that no choice of an ordinary launch got past.
///
/// A launch of one type proves nothing about the others, and the class may serve other pools well.
pub(crate) fn fault_of_the_class(order: &Order, request: &LaunchRequest, errors: &[Error]) -> Option<Fault> {
    let real = without_fillers(errors.to_vec(), request);
    let (name, first) = real.first().filter(|_| order.is_ordinary && order.choices.len() > 1)?;
    // A denial may be of one type alone, so each choice must have met it. Any other error stops the fleet for all.
    let met = if first.is_denial() { &real } else { errors };
    let is_rejection = matches!(react(&first.code, &first.message, name, request), None | Some(Reaction::Rejected));
    let is_alike = real.iter().all(|(_, it)| it.code == first.code);
    let is_general = order.instance_types().all(|choice| met.iter().any(|(name, _)| name == choice));
    (is_rejection && is_alike && is_general).then(|| first.clone())
}
