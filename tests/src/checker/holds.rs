//! What keeps a node or a pod where it is: pauses, annotations, teams' hours and policies, and having nowhere to go.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Disruption, Disturbed, Plan, PlanInput, Pod, Policies, Reason, keys};

use super::departure::Departure;
use super::{Verdict, require};

pub(super) fn check(input: &PlanInput<'_>, plan: &Plan, policies: &dyn Policies, now: Timestamp) -> Verdict {
    for disruption in &plan.disruptions {
        for departure in Departure::all(input, disruption, now).iter().filter(|it| !it.is_repair()) {
            let is_paused = input.controls.pauses.values().any(|pause| pause.until.is_none_or(|until| now < until));
            require!(!is_paused, Pause, "{} is disrupted during a pause", departure.node.name);
            if departure.missed.is_none() {
                annotations(departure, now)?;
                teams(input, departure, policies, now)?;
                destinations(input, departure, disruption)?;
            }
        }
    }
    let contradicted = plan.held.iter().find(|held| plan.disruptions.iter().any(|it| it.nodes.contains(&held.node)));
    require!(contradicted.is_none(), Disruption, "{contradicted:?} is both held and disrupted");
    Ok(())
}

fn annotations(departure: &Departure<'_>, now: Timestamp) -> Verdict {
    let node = departure.node;
    let is_marked = keys::DO_NOT_DISRUPT.iter().any(|key| node.annotations.get(key) == Some("true"));
    require!(!is_marked || departure.reason == Reason::Expired, Annotation, "{} is marked", node.name);
    let is_scale_down = matches!(departure.reason, Reason::Empty | Reason::Underutilized);
    let (key, value) = keys::SCALE_DOWN_DISABLED;
    require!(!is_scale_down || node.annotations.get(key) != Some(value), Annotation, "{} has {key}", node.name);
    let is_held = |pod: &Pod| is_protected(pod, now) || (is_scale_down && pod.shape.is_unsafe_to_evict());
    let marked = departure.evicted.iter().find(|pod| is_held(pod)).map(|pod| &pod.id);
    require!(marked.is_none() || departure.ends_by_force(), Annotation, "{marked:?} is marked");
    Ok(())
}

fn is_protected(pod: &Pod, now: Timestamp) -> bool {
    let age = pod.started_at.map_or(SignedDuration::ZERO, |at| now.duration_since(at));
    keys::DO_NOT_DISRUPT.iter().filter_map(|key| pod.shape.annotations.get(key)).any(|value| match value {
        "true" => !pod.shape.has_hours(),
        _ => value.parse::<SignedDuration>().is_ok_and(|span| age < span),
    })
}

fn teams(input: &PlanInput<'_>, departure: &Departure<'_>, policies: &dyn Policies, now: Timestamp) -> Verdict {
    // A team's policy does not speak for a DaemonSet's pod, unless the pod asks for protection.
    let asked = departure.evicted.iter().filter(|pod| !pod.shape.is_node_owned() || pod.shape.has_hours());
    let pods: Vec<Disturbed<'_>> = asked.map(|&pod| (pod, departure.pool)).collect();
    let objections = policies.check_maintenance(now, departure.reason, &pods, input.namespaces);
    let enforced = objections.iter().find(|objection| !objection.audit && !departure.is_held_out);
    require!(enforced.is_none(), Hours, "{} is drained against {enforced:?}", departure.node.name);
    Ok(())
}

fn destinations(input: &PlanInput<'_>, departure: &Departure<'_>, disruption: &Disruption) -> Verdict {
    let can_be_planned = |pod: &&&Pod| input.devices.can_plan(&pod.shape) && !pod.shape.is_node_owned();
    let mut planned = departure.evicted.iter().filter(can_be_planned);
    let homeless = planned.find(|pod| disruption.moves.iter().all(|it| it.pod != pod.id)).map(|pod| &pod.id);
    require!(homeless.is_none() || departure.rules.drains_first, Destination, "{homeless:?} has nowhere to go");
    Ok(())
}
