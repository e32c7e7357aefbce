//! One line for each thing that happens in a run that is replayed.

use tenon_control::{Command, Event};
use tenon_model::{Change, Node, Pod};

pub fn command(command: &Command) -> String {
    match command {
        Command::SaveStatus { claim, status, .. } => {
            format!("SaveStatus {claim} {:?} {:?}", status.disruption, status.hold)
        }
        Command::EditNode(node, edit) => {
            let added: Vec<String> = edit.add_taints.iter().map(ToString::to_string).collect();
            format!("EditNode {node} +{added:?} -{:?}", edit.remove_taints)
        }
        Command::Launch(claim) => {
            format!("Launch {} {:?} {:?}", claim.name, claim.request.instance_types, claim.request.zone)
        }
        Command::Nominate { pod, node, .. } => format!("Nominate {pod} {node}"),
        command => format!("{:?}", command.key()),
    }
}

pub fn event(event: &Event) -> String {
    format!("Event {} {:?}: {}", event.reason, event.subject, event.message)
}

/// `None` for the kinds that the commands say enough of.
pub fn change(change: &Change) -> Option<String> {
    let state = |flags: &[(bool, &'static str)]| flags.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>();
    Some(match change {
        Change::Pod(id, Some(it)) => {
            let Pod { node, ready, terminating, .. } = &it.pod;
            let state = state(&[(*ready, "ready"), (*terminating, "terminating"), (it.unschedulable, "unschedulable")]);
            format!("  pod {id} on {node:?} {state:?}")
        }
        Change::Node(name, Some(Node { taints, ready, deleting, unhealthy, .. })) => {
            let state = state(&[(*ready, "ready"), (*deleting, "deleting"), (unhealthy.is_some(), "unhealthy")]);
            format!("  node {name} {state:?} {:?}", taints.iter().map(ToString::to_string).collect::<Vec<_>>())
        }
        Change::Pod(id, None) => format!("  pod {id} is gone"),
        Change::Node(name, None) => format!("  node {name} is gone"),
        _ => return None,
    })
}
