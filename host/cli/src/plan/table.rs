//! A plan for people to read.

use std::collections::{BTreeMap, BTreeSet};

use tenon_model::{Launch, NodeName, Plan, PlanNodeName, PodId, Text, counted};

use tenon_planner::Accounts;

use crate::output::table;

/// Beyond this, launches of one offering share a row.
const MOST_LAUNCH_ROWS: usize = 40;

pub fn render(plan: &Plan, accounts: Option<&Accounts>, notes: &[String], solve_ms: Option<f64>) -> String {
    let sections = [
        launches(&plan.launches),
        placements(plan),
        shortfalls(plan),
        disruptions(plan),
        stranded(plan),
        held(plan),
        unschedulable(plan),
        refused_pods(plan),
        audits(plan),
        commitments(plan),
    ];
    let launched_for: usize = plan.launches.iter().map(|launch| launch.pods.len()).sum();
    let took = solve_ms.map(|ms| format!(" Decided in {ms:.0} ms.")).unwrap_or_default();
    let (cost, bill) = (plan.cost_per_hour, plan.bill_per_hour);
    let billed = match (bill.after - cost.after).abs() {
        ..0.0005 => String::new(),
        _ => {
            let prepaid = if plan.commitments.is_empty() { "reservations" } else { "commitments" };
            format!(" With volumes, addresses and {prepaid}: ${:.3}/h before, ${:.3}/h after.", bill.before, bill.after)
        }
    };
    let summary = format!(
        "{} on {}, {} on existing nodes, {} unschedulable.\nCost: ${:.3}/h before, ${:.3}/h after.{billed}{took}\n",
        counted(launched_for, "pod"),
        counted(plan.launches.len(), "new node"),
        plan.placements.len(),
        plan.unschedulable.len(),
        cost.before,
        cost.after,
    );
    let idle_gpus = accounts.and_then(|it| it.idle_gpus).filter(|it| it.count > 0).map(|it| it.to_string());
    let summary = idle_gpus.iter().chain(notes).fold(summary, |text, note| text + note + "\n");
    sections
        .into_iter()
        .flatten()
        .chain(accounts.into_iter().flat_map(by_pool_and_team))
        .chain([summary])
        .collect::<Vec<_>>()
        .join("\n")
}

fn by_pool_and_team(accounts: &Accounts) -> [String; 2] {
    let dollars = |amount: f64| format!("{amount:.3}");
    let pools = accounts.pools.iter().map(|(name, it)| {
        let [nodes, launches, removals] = [it.nodes, it.launches, it.removals].map(|count| count.to_string());
        [name.to_string(), nodes, launches, removals, dollars(it.cost_before), dollars(it.cost_after)]
    });
    let teams = accounts.teams.iter().map(|(name, it)| {
        let [before, after, held] = [it.cost_before, it.cost_after, it.savings_held].map(dollars);
        [name.to_string(), it.pods.to_string(), it.moves.to_string(), before, after, held]
    });
    [
        table(["POOL", "NODES", "LAUNCH", "REMOVE", "$/HOUR BEFORE", "AFTER"], pools),
        table(["TEAM", "PODS", "MOVE", "$/HOUR BEFORE", "AFTER", "SAVINGS HELD"], teams),
    ]
}

fn commitments(plan: &Plan) -> Option<String> {
    let rows = plan.commitments.iter().map(|it| {
        let [before, after] = [it.used_percent_before, it.used_percent_after].map(|percent| format!("{percent:.0}%"));
        let problem = it.problem.as_deref().unwrap_or("-").to_owned();
        [it.name.to_string(), format!("{:.3}", it.dollars_per_hour), before, after, problem]
    });
    (!plan.commitments.is_empty()).then(|| table(["COMMITMENT", "$/HOUR", "USED BEFORE", "AFTER", "PROBLEM"], rows))
}

/// The first few names, and how many more there are.
fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(3);
    names.take(3).collect::<Vec<_>>().join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

fn namespaces<'a>(pods: impl Iterator<Item = &'a PodId>) -> String {
    some_of(pods.map(PodId::namespace).collect::<BTreeSet<_>>().into_iter())
}

fn launches(launches: &[Launch]) -> Option<String> {
    let alike = |a: &Launch, b: &Launch| {
        launches.len() > MOST_LAUNCH_ROWS
            && (&a.node_pool, &a.instance_type, &a.zone, &a.capacity_type)
                == (&b.node_pool, &b.instance_type, &b.zone, &b.capacity_type)
    };
    let row = |group: &[Launch]| {
        let (first, pods) = (&group[0], || group.iter().flat_map(|launch| &launch.pods));
        [
            if group.len() > 1 { format!("{} nodes", group.len()) } else { first.name.to_string() },
            first.node_pool.to_string(),
            first.instance_type.to_string(),
            first.zone.as_deref().unwrap_or("-").to_owned(),
            first.capacity_type.to_string(),
            format!("{:.4}", first.price_per_hour * group.len() as f64),
            pods().count().to_string(),
            namespaces(pods()),
        ]
    };
    (!launches.is_empty()).then(|| {
        table(
            ["LAUNCH", "POOL", "TYPE", "ZONE", "CAPACITY", "$/HOUR", "PODS", "NAMESPACES"],
            launches.chunk_by(alike).map(row),
        )
    })
}

fn grouped<'a, K: Ord>(pairs: impl Iterator<Item = (K, &'a PodId)>) -> BTreeMap<K, Vec<&'a PodId>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    pairs.for_each(|(key, pod)| groups.entry(key).or_default().push(pod));
    groups
}

fn placements(plan: &Plan) -> Option<String> {
    let by_node = grouped(plan.placements.iter().map(|it| (&it.node, &it.pod)));
    let row = |(node, pods): (&PlanNodeName, Vec<&PodId>)| {
        [node.to_string(), pods.len().to_string(), namespaces(pods.into_iter())]
    };
    (!by_node.is_empty()).then(|| table(["EXISTING NODE", "PODS", "NAMESPACES"], by_node.into_iter().map(row)))
}

fn unschedulable(plan: &Plan) -> Option<String> {
    let by_reason = grouped(plan.unschedulable.iter().map(|entry| (&entry.reason, &entry.pod)));
    let row = |(reason, pods): (&Text, Vec<&PodId>)| [some_of(pods.into_iter().map(PodId::as_str)), reason.to_string()];
    (!by_reason.is_empty()).then(|| table(["UNSCHEDULABLE", "REASON"], by_reason.into_iter().map(row)))
}

fn disruptions(plan: &Plan) -> Option<String> {
    let rows = plan.disruptions.iter().map(|it| {
        let replacements = if it.replacements.is_empty() {
            "-".into()
        } else {
            some_of(it.replacements.iter().map(|launch| &*launch.instance_type))
        };
        [
            some_of(it.nodes.iter().map(NodeName::as_str)),
            it.reason.to_string(),
            replacements,
            (it.moves.len() + it.stranded.len()).to_string(),
            format!("{:.4}", it.savings_per_hour),
        ]
    });
    (!plan.disruptions.is_empty()).then(|| table(["DISRUPT", "REASON", "REPLACEMENTS", "MOVES", "SAVES $/HOUR"], rows))
}

fn stranded(plan: &Plan) -> Option<String> {
    let stranded = plan.disruptions.iter().flat_map(|it| &it.stranded);
    let rows: Vec<_> = stranded.map(|it| [it.pod.to_string(), it.reason.to_string()]).collect();
    (!rows.is_empty()).then(|| table(["EVICTED WITH NO NEW NODE", "REASON"], rows))
}

fn shortfalls(plan: &Plan) -> Option<String> {
    let rows = plan.shortfalls.iter().map(|it| [it.node_pool.to_string(), it.nodes.to_string(), it.reason.to_string()]);
    (!plan.shortfalls.is_empty()).then(|| table(["POOL SHORT OF REPLICAS", "NODES", "EVEN FOR THE SMALLEST POD"], rows))
}

fn held(plan: &Plan) -> Option<String> {
    let rows = plan.held.iter().map(|it| {
        [
            it.node.to_string(),
            it.overdue_since.map_or(it.reason.to_string(), |_| format!("{}, overdue", it.reason)),
            it.until.map_or("-".into(), |until| format!("{until:.0}")),
            it.by.to_string(),
        ]
    });
    (!plan.held.is_empty()).then(|| table(["HELD", "REASON", "UNTIL", "BY"], rows))
}

fn refused_pods(plan: &Plan) -> Option<String> {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for it in &plan.refused_pods {
        groups.entry((&it.policy, &it.reason, &it.stays_because)).or_default().push(it.pod.as_str());
    }
    let rows = groups.into_iter().map(|((policy, reason, why), pods)| {
        let fate = why.as_ref().map_or("moves".into(), |why| format!("stays, as {why}"));
        [some_of(pods.into_iter()), format!("{policy}: {reason}"), fate]
    });
    (!plan.refused_pods.is_empty()).then(|| table(["POD ON A REFUSED NODE", "REFUSED BY", "WHAT HAPPENS"], rows))
}

fn audits(plan: &Plan) -> Option<String> {
    (!plan.audits.is_empty()).then(|| {
        table(
            ["AUDITED POLICY", "FINDING"],
            plan.audits.iter().map(|audit| [audit.policy.to_string(), audit.finding.to_string()]),
        )
    })
}
