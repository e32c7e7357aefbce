//! Says how far each ProvisioningRequest has come. Kueue admits its job once it is provisioned.

use ahash::AHashSet;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{GangKind, GangPlan, Node, Plan, ProvisioningRequest, RequestStage, Text, after, consumed_by};

use crate::command::RequestReport;
use crate::effects::Effects;
use crate::state::State;

/// How long room is kept for a job's pods. Cluster Autoscaler keeps it for as long.
const BOOKING: SignedDuration = SignedDuration::from_mins(10);

/// `nodes` are those of the plan's input.
pub(crate) fn reports(
    plan: &Plan,
    nodes: &[Node],
    state: &State,
    effects: &mut Effects,
    now: Timestamp,
) -> Vec<(Text, RequestReport)> {
    let requests = &state.resources.gangs.requests;
    let mut live = requests.all().iter().filter(|(_, it)| it.stage != RequestStage::Ended).peekable();
    if live.peek().is_none() {
        return Vec::new();
    }
    let ready: AHashSet<&str> = nodes.iter().filter(|it| !it.is_in_flight()).map(|it| it.name.as_str()).collect();
    let report = |(id, request): (&Text, &ProvisioningRequest)| {
        let (report, end) = match request.stage {
            RequestStage::Provisioned(at) => {
                (booking(id, request, after(at, BOOKING), state, now), Some(after(at, BOOKING)))
            }
            _ => {
                let gang =
                    plan.gangs.iter().find(|it| it.name.kind == GangKind::ProvisioningRequest && it.name.id == *id);
                (Some(progress(request, gang, requests.problem(id), &ready, now)), request.valid_until)
            }
        };
        end.filter(|end| now < *end).into_iter().for_each(|end| effects.timetable.review_by(end));
        Some((id.clone(), report?))
    };
    live.filter_map(report).collect()
}

fn progress(
    request: &ProvisioningRequest,
    gang: Option<&GangPlan>,
    problem: Option<&Text>,
    ready: &AHashSet<&str>,
    now: Timestamp,
) -> RequestReport {
    let nodes = gang.map_or(&[][..], |it| &it.nodes);
    let starting = nodes.iter().filter(|node| !ready.contains(node.as_str())).count();
    let refusal = problem.or(gang.and_then(|it| it.refusal.as_ref()));
    let (reason, message) = match refusal {
        Some(why) if problem.is_some() => ("InvalidRequest", format!("It cannot be served, as {why}.")),
        Some(why) => ("CapacityIsNotFound", format!("There is no room: {why}.")),
        None if starting > 0 => ("NodesAreStarting", format!("{starting} of its {} nodes are starting.", nodes.len())),
        None if gang.is_none() => ("NotPlanned", "Its pods have not been planned yet.".into()),
        None => {
            return RequestReport::Provisioned(format!(
                "{} nodes have room for its pods, for {BOOKING:#}.",
                nodes.len()
            ));
        }
    };
    if request.valid_until.is_some_and(|end| end <= now) {
        RequestReport::Failed("TimedOut", format!("Its ValidUntilSeconds have passed. {message}"))
    } else if refusal.is_some() && !request.retries {
        RequestReport::Failed(reason, message)
    } else {
        RequestReport::Waiting(reason, message)
    }
}

/// `None` while its room is still kept.
fn booking(
    id: &Text,
    request: &ProvisioningRequest,
    end: Timestamp,
    state: &State,
    now: Timestamp,
) -> Option<RequestReport> {
    let bound = state.cluster.pods_in(id.split('/').next()?).filter(|pod| pod.node.is_some());
    let consumers = bound.filter(|pod| consumed_by(&pod.shape).is_some_and(|it| it.id == *id));
    if consumers.count() >= request.pod_count() as usize {
        Some(RequestReport::BookingExpired("CapacityIsConsumed", "All its pods have nodes.".into()))
    } else {
        (end <= now).then(|| {
            RequestReport::BookingExpired(
                "CapacityReservationTimeExpired",
                format!("Its room was kept for {BOOKING:#}."),
            )
        })
    }
}
