//! `tenon explain`.

mod node;
mod pod;
mod setting;

use tenon_model::did_you_mean;

use self::setting::Setting;
use crate::failure::Failure;
use crate::output;
use crate::plan::operator::{self, Decider};
use crate::plan::{DeciderArgs, Scene, SceneArgs};

#[derive(clap::Args)]
pub struct Args {
    /// pod/NAMESPACE/NAME or node/NAME. Without -f, it is looked up in the cluster
    #[arg(value_name = "OBJECT")]
    object: String,
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    decider: DeciderArgs,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (kind, id) = args.object.split_once('/').unwrap_or_default();
    if !matches!((kind, id.contains('/')), ("pod", true) | ("node", false)) {
        return Err(Failure::Input(format!("{:?} is no object; write pod/NAMESPACE/NAME or node/NAME", args.object)));
    }
    if let Some((namespace, name)) = id.split_once('/')
        && args.scene.is_confined()?
    {
        let question = tenon_operator::TeamQuestion::Explain(name.into());
        let answer = crate::waiting::on_cluster(tenon_operator::ask_operator(Some(namespace.into()), &question))?;
        return output::print(&sentences(&Vec::from_iter(answer.lines().map(String::from))));
    }
    let Scene { mut input, policies, now } = args.scene.scene(args.scene.read()?)?;
    let (cluster, options) = (input.cluster(), args.scene.planning.options());
    input.warnings.iter().for_each(|warning| output::note("warning", warning));
    let (decision, notes) = match args.scene.decider(&args.decider) {
        Decider::Here(blind_spots) => (None, Vec::from_iter(blind_spots)),
        Decider::Operator(decision) => {
            let asked = Vec::from_iter(cluster.pods.iter().filter(|pod| pod.id.as_str() == id));
            let decision = operator::catch_up(*decision, &asked);
            let notes = operator::provenance(&decision);
            (Some(decision), notes)
        }
    };
    let mut plan_input = cluster.plan_input();
    if let Some(decision) = &decision {
        plan_input.unavailable = &decision.unavailable;
    }
    let plan = match &decision {
        Some(decision) => &decision.plan,
        None => &tenon_planner::plan(&plan_input, &policies, now, options),
    };
    let setting = Setting { input: &plan_input, claims: &cluster.node_claims, plan, decision: decision.as_ref() };

    let unknown = |known: Vec<&str>| {
        let remedy = did_you_mean(id, known).unwrap_or_else(|| "; check the name".into());
        Failure::Input(format!("there is no {kind} {id}{remedy}"))
    };
    let text = if kind == "pod" {
        let pods = || plan_input.pending.iter().chain(&plan_input.bound);
        let pod = pods()
            .find(|pod| pod.id.as_str() == id)
            .ok_or_else(|| unknown(pods().map(|pod| pod.id.as_str()).collect()))?;
        let funnel = tenon_planner::funnel(&plan_input, &policies, pod, now, options);
        sentences(&pod::explain(pod, &funnel, setting)) + "\n" + &pod::funnel_table(&funnel)
    } else {
        let node =
            setting.node(id).ok_or_else(|| unknown(plan_input.nodes.iter().map(|it| it.name.as_str()).collect()))?;
        sentences(&node::explain(node, setting))
    };
    output::print(&if notes.is_empty() { text } else { text + "\n" + &sentences(&notes) })
}

fn sentences(lines: &[String]) -> String {
    lines.iter().map(|line| output::printable(line) + "\n").collect()
}
