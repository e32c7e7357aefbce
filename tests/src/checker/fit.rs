//! kube-scheduler's filters that look at one node alone.

use tenon_model::{Attachment, HostPort, PlanInput, Shape, Storage};

use super::devices;
use super::matching::{any_selects_node, fits_pattern, meets_node_affinity, untolerated};
use super::{Host, Rule, Verdict, Violation, require};

pub(super) fn fits(shape: &Shape, host: &Host<'_>, plan_input: &PlanInput<'_>) -> Verdict {
    let constraints = &shape.constraints;
    require!(host.open, ClosedNode, "the node takes no pods");
    require!(plan_input.devices.can_plan(shape), Unsupported, "{}", constraints.unsupported.unwrap_or_default());
    require!(meets_node_affinity(shape, host), NodeAffinity, "the node's labels are {:?}", host.labels);
    let taint = untolerated(shape, host);
    require!(taint.is_none(), Taints, "{taint:?} is not tolerated");
    fargate(shape, host)?;
    resources(shape, host, plan_input)?;
    devices::claims(shape, host, plan_input)?;
    host_ports(shape, host)?;
    volumes(shape, host, plan_input.storage)
}

fn fargate(shape: &Shape, host: &Host<'_>) -> Verdict {
    let Some(namespaces) = host.fargate_namespaces else { return Ok(()) };
    let constraints = &shape.constraints;
    let covered = namespaces.iter().any(|pattern| fits_pattern(pattern.as_bytes(), shape.namespace.as_bytes()));
    require!(covered, Fargate, "the profile does not cover its namespace");
    require!(
        constraints.unfit_for_fargate.is_none() && constraints.host_ports.is_empty(),
        Fargate,
        "it needs the host"
    );
    require!(
        constraints.topology_constraints.iter().all(|rule| rule.weight.is_some()),
        Fargate,
        "its rules would be ignored"
    );
    Ok(())
}

/// A resource that is already overdrawn only keeps off the pods that ask for it.
fn resources(shape: &Shape, host: &Host<'_>, plan_input: &PlanInput<'_>) -> Verdict {
    let is_counted = |name: &str| !devices::is_met_by_devices(name, host, plan_input);
    for (name, request) in shape.requests.iter().filter(|(name, request)| *request > 0 && is_counted(name)) {
        let used: i128 = host.guests.iter().map(|guest| i128::from(guest.shape.requests.get(name))).sum();
        let free = i128::from(host.allocatable.get(name)) - used;
        require!(i128::from(request) <= free, Resources, "it needs {request} of {name}, and {free} is free");
    }
    Ok(())
}

fn host_ports(shape: &Shape, host: &Host<'_>) -> Verdict {
    for wanted in &shape.constraints.host_ports {
        let clashes = |taken: &HostPort| {
            let apart = matches!((&taken.address, &wanted.address), (Some(one), Some(other)) if one != other);
            taken.port == wanted.port && taken.protocol == wanted.protocol && !apart
        };
        let mut taken = host.guests.iter().flat_map(|guest| &guest.shape.constraints.host_ports);
        require!(!taken.any(clashes), HostPorts, "{wanted:?} is taken");
    }
    Ok(())
}

fn volumes(shape: &Shape, host: &Host<'_>, storage: &Storage) -> Verdict {
    if shape.constraints.volumes.is_empty() {
        return Ok(());
    }
    let mut attached: Vec<Attachment<'_>> = Vec::new();
    let is_new = |attached: &[Attachment<'_>], it: &Attachment<'_>| {
        it.claim.is_none() || attached.iter().all(|other| other.claim != it.claim)
    };
    for guest in &host.guests {
        for volume in &guest.shape.constraints.volumes {
            let attachment = storage.attachment(&guest.shape.namespace, volume).ok().filter(|it| is_new(&attached, it));
            attached.extend(attachment);
        }
    }
    for volume in &shape.constraints.volumes {
        let attachment =
            storage.attachment(&shape.namespace, volume).map_err(|detail| Violation { rule: Rule::Volumes, detail })?;
        let reached = attachment.node_affinity.is_none_or(|terms| any_selects_node(terms, host));
        require!(reached, Volumes, "{volume:?} is out of the node's reach");
        if is_new(&attached, &attachment) {
            for (driver, limit) in host.attach_limits.iter().filter(|(driver, _)| Some(driver) == attachment.driver) {
                let count = attached.iter().filter(|it| it.driver == Some(driver)).count() as i64;
                require!(count < *limit, AttachLimits, "{count} volumes of {driver} are attached already");
            }
            attached.push(attachment);
        }
    }
    Ok(())
}
