//! `tenon explain`.

use tenon_model::{Node, Plan, PlanInput, Pod, Policies, Pool, Text, after, did_you_mean, keys};
use tenon_planner::{Narrowing, Options};

use crate::failure::Failure;
use crate::output;
use crate::plan::{Scene, SceneArgs};

#[derive(clap::Args)]
pub struct Args {
    /// pod/NAMESPACE/NAME or node/NAME. Without -f, it is looked up in the cluster
    #[arg(value_name = "OBJECT")]
    object: String,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (kind, id) = args.object.split_once('/').unwrap_or_default();
    if !matches!((kind, id.contains('/')), ("pod", true) | ("node", false)) {
        return Err(Failure::Input(format!("{:?} is no object; write pod/NAMESPACE/NAME or node/NAME", args.object)));
    }
    let Scene { mut input, policies, now } = args.scene.load()?;
    let (cluster, options) = (input.cluster(), args.scene.planning.options());
    input.warnings.iter().for_each(|warning| output::note("warning", warning));
    let plan_input = cluster.plan_input();
    let plan = tenon_planner::plan(&plan_input, &policies, now, options);
    let unknown = |known: Vec<&str>| {
        Failure::Input(format!(
            "there is no {kind} {id}{}",
            did_you_mean(id, known).unwrap_or_else(|| "; check the name".into())
        ))
    };
    let text = if kind == "pod" {
        let pods = || plan_input.pending.iter().chain(&plan_input.bound);
        let pod = pods()
            .find(|pod| pod.id.as_str() == id)
            .ok_or_else(|| unknown(pods().map(|pod| pod.id.as_str()).collect()))?;
        explain_pod(pod, &plan_input, &plan, &policies, options)
    } else {
        let nodes = || plan_input.nodes.iter();
        let node = nodes()
            .find(|it| it.name.as_str() == id)
            .ok_or_else(|| unknown(nodes().map(|it| it.name.as_str()).collect()))?;
        sentences(explain_node(node, &plan_input, &plan))
    };
    output::print(&text)
}

fn sentences(lines: Vec<String>) -> String {
    lines.iter().map(|line| output::printable(line) + "\n").collect()
}

fn explain_pod(
    pod: &Pod,
    plan_input: &PlanInput<'_>,
    plan: &Plan,
    policies: &dyn Policies,
    options: Options,
) -> String {
    let (id, funnel) = (&pod.id, tenon_planner::funnel(plan_input, policies, pod, options));
    let mut lines = Vec::new();
    if let Some(it) = plan.unschedulable.iter().find(|it| it.pod == *id) {
        lines.push(format!("Pod {id} gets no node: {}.", it.reason));
        lines.push(match funnel.last().filter(|last| last.offerings_left == 0) {
            Some(Narrowing { by, remedy, .. }) => {
                format!("The last offerings were removed by {by}. To fix it, {remedy}.")
            }
            None => {
                "Offerings are left for it alone, so other pods are in its way. Relax its rules, or raise the limits."
                    .into()
            }
        });
    } else if let Some(it) = plan.launches.iter().find(|launch| launch.pods.contains(id)) {
        let (kind, price, others) = (&it.instance_type, it.price_per_hour, it.pods.len() - 1);
        lines.push(format!(
            "Pod {id} goes to a new {} {kind} of pool {}, at ${price:.4} an hour.",
            it.capacity_type, it.node_pool
        ));
        lines.push(match others {
            0 => "That is the cheapest of the offerings left to it, in a zone that its rules allow.".into(),
            _ => format!("It shares the node with {others} more, and that is the cheapest offering left to them all."),
        });
    } else if let Some(it) = plan.placements.iter().find(|it| it.pod == *id) {
        lines.push(format!("Pod {id} fits the spare room of node {}, so nothing is launched for it.", it.node));
    } else if let Some(node) = plan_input.nodes.iter().find(|node| Some(&node.name) == pod.node.as_ref()) {
        let kind = node.labels.get(keys::INSTANCE_TYPE).unwrap_or("unknown");
        lines.push(format!("Pod {id} runs on node {}, of type {kind}, where kube-scheduler put it.", node.name));
        let moved = plan.disruptions.iter().flat_map(|it| &it.moves).find(|it| it.pod == *id);
        lines.extend(moved.map(|it| format!("It would now move to {}.", it.node)));
        lines.extend(explain_node(node, plan_input, plan));
    } else {
        lines.push(format!("Pod {id} is bound to a node that the input lacks."));
    }
    let row = |step: &Narrowing| {
        let cheapest = step.cheapest.as_ref().map_or("-".into(), |(name, price)| format!("{name} ${price:.4}"));
        [step.offerings_left.to_string(), cheapest, step.by.clone()]
    };
    sentences(lines) + "\n" + &output::table(["OFFERINGS", "CHEAPEST THAT FITS", "LEFT BY"], funnel.iter().map(row))
}

fn explain_node(node: &Node, plan_input: &PlanInput<'_>, plan: &Plan) -> Vec<String> {
    let offered = node
        .managed
        .as_ref()
        .and_then(|it| plan_input.pool_offerings.iter().find(|offered| offered.pool.name == it.pool));
    let Some(offered) = offered else {
        return vec![format!("Node {} belongs to no pool, so it is never removed. Its spare room is used.", node.name)];
    };
    let mut lines = fate(node, &offered.pool, plan);
    lines.extend(tenon_planner::drift(plan_input, node, offered).map(|drift| format!("It has drifted, as {drift}.")));
    lines
}

fn fate(node: &Node, pool: &Pool, plan: &Plan) -> Vec<String> {
    let name = &node.name;
    if let Some(it) = plan.disruptions.iter().find(|it| it.nodes.contains(name)) {
        let types: Vec<Text> = it.replacements.iter().map(|launch| launch.instance_type.clone()).collect();
        let fate = if it.staged { "closed, and drained as its pods' windows open" } else { "removed" };
        let replacements = if types.is_empty() { "nothing".into() } else { types.join(", ") };
        return vec![format!("Node {name} would now be {fate} ({}), and replaced by {replacements}.", it.reason)];
    }
    if let Some(it) = plan.held.iter().find(|it| it.node == *name) {
        let until = it.until.map_or("with no known end".into(), |until| format!("until {until:.0}"));
        let mut lines = vec![format!("Node {name} should go ({}), but is held {until} by {}.", it.reason, it.by)];
        lines.extend(it.pod.as_ref().map(|pod| format!("The hold is on account of pod {pod}.")));
        lines.extend(it.savings_per_hour.map(|savings| format!("It costs about ${savings:.4} an hour.")));
        return lines;
    }
    let rules = &pool.disruption;
    let quiet = plan.unsettled.iter().find(|(node, _)| node == name);
    let why = match plan.required.iter().find(|(node, _)| node == name) {
        _ if node.deleting => "is being drained".into(),
        _ if node.is_in_flight() => "is still starting".into(),
        _ if !node.ready => "is not Ready, and is repaired if that lasts".into(),
        Some((_, reason)) => format!("should go ({reason}), and waits for a later decision"),
        None if rules.consolidate_after.is_none() => {
            format!("stays, as pool {} has consolidateAfter: Never", pool.name)
        }
        None if let Some((_, until)) = quiet => format!("stays until {until:.0} at least, as pods came or went lately"),
        None if rules.consolidation == tenon_model::Consolidation::WhenEmpty => {
            format!("stays, as it has pods and pool {} consolidates only WhenEmpty", pool.name)
        }
        None => {
            format!("stays, as no move of its pods was found that saves {:.0}% of its price", 100.0 * rules.min_savings)
        }
    };
    let expiry =
        node.created_at.zip(rules.expire_after).map(|(at, life)| format!("It expires at {:.0}.", after(at, life)));
    [format!("Node {name} {why}.")].into_iter().chain(expiry).collect()
}
