//! `tenon policy try`: what a policy that is not applied yet would change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tenon_manifests::{Input, Source};
use tenon_model::{Launch, Plan, PlanInput, Pod, PolicyId};
use tenon_operator::{Proposal, TeamQuestion};
use tenon_policy::sources;

use crate::failure::Failure;
use crate::output::{self, printable};
use crate::plan::SceneArgs;
use crate::waiting::on_cluster;

/// Of the lines that one plan has and the other lacks.
const MOST_DIFFERENCES: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// A manifest with one TeamPolicy or PlatformPolicy and any ConfigMaps for it, or a project's folder
    #[arg(default_value = ".")]
    policy: PathBuf,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let path = if args.policy.is_dir() { args.policy.join("policy.yaml") } else { args.policy.clone() };
    super::project::check_fresh(path.parent().unwrap_or(&path))?;
    let source = Source::open(&path)?;
    let objects = tenon_manifests::read_values(source.clone())?;
    let is_policy = |it: &&Value| it["kind"] == "TeamPolicy" || it["kind"] == "PlatformPolicy";
    let [policy] = objects.iter().filter(is_policy).collect::<Vec<_>>()[..] else {
        return Err(Failure::Input(format!("{} must hold exactly one TeamPolicy or PlatformPolicy", path.display())));
    };
    for name in unused_config_maps(policy, &objects) {
        output::note("warning", &format!("the policy does not get the ConfigMap {name}; list it in dataFrom"));
    }
    let lines = match args.scene.is_confined()? {
        true => ask_the_operator(policy, &objects, &path)?,
        false => compare(&args.scene, source)?,
    };
    output::print(&lines.iter().map(|line| printable(line) + "\n").collect::<String>())
}

fn unused_config_maps<'a>(policy: &'a Value, objects: &'a [Value]) -> impl Iterator<Item = &'a str> {
    let (module, data) = (policy["spec"]["module"].as_str().unwrap_or_default(), policy["spec"]["dataFrom"].as_array());
    let is_used =
        move |name: &str| module.contains(name) || data.into_iter().flatten().any(|it| it["configMap"] == name);
    let maps = objects.iter().filter(|it| it["kind"] == "ConfigMap");
    maps.filter_map(|it| it["metadata"]["name"].as_str()).filter(move |name| !is_used(name))
}

fn ask_the_operator(policy: &Value, objects: &[Value], path: &Path) -> Result<Vec<String>, Failure> {
    if policy["kind"] != "TeamPolicy" {
        return Err(Failure::Input("to try a PlatformPolicy you must be able to read every namespace".into()));
    }
    let file = policy["spec"]["module"].as_str().and_then(|module| module.strip_prefix("file:"));
    let module =
        file.map(|file| sources::read_file(&path.with_file_name("").join(file))).transpose().map_err(Failure::Input)?;
    let proposal = Proposal {
        policy: policy.clone(),
        module: module.map(|bytes| BASE64_STANDARD.encode(bytes)),
        config_maps: objects.iter().filter(|it| it["kind"] == "ConfigMap").cloned().collect(),
    };
    let namespace = policy["metadata"]["namespace"].as_str().map(String::from);
    let answer = on_cluster(tenon_operator::ask_operator(namespace, &TeamQuestion::Preview(proposal)))?;
    Ok(answer.lines().map(String::from).collect())
}

fn compare(args: &SceneArgs, proposed: Source) -> Result<Vec<String>, Failure> {
    let id = id_of(proposed.clone(), args)?;
    let mut scene = args.scene(args.read()?)?;
    let cluster = scene.input.cluster();
    scene.input.warnings.drain(..).for_each(|warning| output::note("warning", &warning));
    scene.input.read(proposed)?;
    // Whoever tries a policy wants to see it act.
    scene.input.policies.entry(id.clone()).and_modify(|(spec, _)| spec.audit = false);
    let (before, now, options) = (scene.policies, scene.now, args.planning.options());
    let after = args.scene(scene.input)?.policies;

    let whole = cluster.plan_input();
    let is_its = |pod: &&Pod| id.namespace.as_ref().is_none_or(|own| *own == pod.shape.namespace);
    let own = |pods: &[_]| pods.iter().copied().filter(is_its).collect();
    let governed = PlanInput { bound: own(&whole.bound), pending: own(&whole.pending), ..whole.clone() };
    if governed.bound.is_empty() && governed.pending.is_empty() {
        output::note("warning", &format!("{id} governs no pod of the input; check its namespace"));
    }
    let mut lines = tenon_planner::preview(&governed, [&before, &after], now, options);
    let [old, new] = [&before, &after].map(|policies| tenon_planner::plan(&whole, policies, now, options));
    lines.push(String::new());
    lines.extend(differences(&old, &new));
    Ok(lines)
}

fn id_of(source: Source, args: &SceneArgs) -> Result<PolicyId, Failure> {
    let mut alone = Input::new(args.planning.catalog()?);
    alone.read(source)?;
    alone
        .policies
        .into_keys()
        .next()
        .ok_or_else(|| Failure::Input("the policy's apiVersion must be tenon.dev/v1".into()))
}

fn differences(old: &Plan, new: &Plan) -> Vec<String> {
    let (before, after) = (steps(old), steps(new));
    let mut lines: Vec<String> = before.difference(&after).map(|step| format!("- {step}")).collect();
    lines.extend(after.difference(&before).map(|step| format!("+ {step}")));
    let more = lines.drain(MOST_DIFFERENCES.min(lines.len())..).len();
    lines.extend((more > 0).then(|| format!("and {more} more; `tenon plan` shows each plan whole")));
    lines.insert(0, if lines.is_empty() { "The plan is the same." } else { "The plan changes:" }.into());
    let leaves_nodes = new.disruptions.iter().any(|it| it.staged);
    let [old, new] = [old, new].map(|plan| plan.cost_per_hour.after);
    lines.push(format!(
        "After the plan, the cluster costs ${old:.4} an hour as things are, and ${new:.4} with the policy."
    ));
    lines.extend(leaves_nodes.then(|| "That includes the nodes that pods leave, until they can be removed.".into()));
    lines
}

/// What a plan does, one line for each thing.
fn steps(plan: &Plan) -> BTreeSet<String> {
    let node = |it: &Launch| {
        format!("{} {} in {}", it.capacity_type, it.instance_type, it.zone.as_deref().unwrap_or(it.node_pool.as_str()))
    };
    let launches = plan.launches.iter().map(|it| {
        let first = it.pods.first().map(ToString::to_string).unwrap_or_default();
        let others = if it.pods.len() > 1 { format!(" and {} more", it.pods.len() - 1) } else { String::new() };
        format!("launch {} for {first}{others}", node(it))
    });
    let moves = plan.disruptions.iter().map(|it| {
        let replacements: String = it.replacements.iter().map(|it| format!(", launching {}", node(it))).collect();
        let what = if it.staged { format!("move {} of the pods off", it.moves.len()) } else { "remove".into() };
        format!("{what} {} ({}){replacements}", it.nodes.join(", "), it.reason)
    });
    let held = plan.held.iter().map(|it| format!("hold {} ({}) by {}", it.node, it.reason, it.by));
    let waiting = plan.unschedulable.iter().map(|it| format!("leave {} pending: {}", it.pod, it.reason));
    launches.chain(moves).chain(held).chain(waiting).collect()
}
