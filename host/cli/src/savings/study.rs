//! Runs the controller on the cluster as it is, and again with each change that could be decided on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tenon_control::{Decision, Scope, Step};
use tenon_manifests::{Cluster, Input};
use tenon_model::{Blocker, BlockerKind, Held, OFFLINE_SPOT_SHARE, Policies, Shape, Text, abridged};
use tenon_sim::{Link, Sample, Setup, Summary};

use super::choices::POOL_CHANGES;
use super::findings::{Choice, Findings, Fleet};
use super::{node_groups, teams};
use crate::failure::Failure;
use crate::plan::PlanningArgs;
use crate::simulate::words::span;

/// A smaller share of today's bill is not worth a decision.
const LEAST_SHARE: f64 = 0.005;
const MOST_HOLDS: usize = 5;

pub fn study(
    mut input: Input,
    policies: &dyn Policies,
    duration: Duration,
    planning: &PlanningArgs,
) -> Result<Findings, Failure> {
    let (mut cluster, mut unseen) = (input.cluster_as_it_runs()?, Vec::new());
    let (groups, left_out) = node_groups::adopt(&mut cluster);
    if cluster.nodes.iter().all(|node| node.managed.is_none()) {
        return Err(Failure::Input(
            "there is no Linux node of an instance type that the catalog has; give a snapshot of a cluster on EC2, or price \
             manifests alone with `tenon plan -f`"
                .into(),
        ));
    }
    if !left_out.is_empty() {
        unseen.push(format!(
            "Nodes on Fargate, with Windows, or of a type that the catalog lacks, are neither priced nor changed: {}.",
            listed(&left_out)
        ));
    }
    let waiting = cluster.pods.extract_if(.., |pod| pod.node.is_none()).count();
    unseen.extend(
        (waiting > 0).then(|| format!("Pending pods are left out, since nobody pays for them today: {waiting}.")),
    );

    let ownerless = give_owners(&mut cluster);
    unseen.extend((ownerless > 0).then(|| {
        format!(
            "Nothing replaces an evicted pod that has no owner. The bill takes it that you do. Such pods: {ownerless}."
        )
    }));

    let mut workloads = input.workloads(&cluster)?;
    let (mut scenario, _) = input.scenario(&cluster, &mut workloads)?;
    let duration = SignedDuration::try_from(duration).map_err(|error| Failure::Input(error.to_string()))?;
    (scenario.duration, scenario.spot_lifetime, scenario.events) = (Some(duration), None, Vec::new());
    input.warnings.iter().for_each(|warning| crate::output::note("warning", warning));
    unseen.append(&mut input.warnings);
    if cluster.resources.commitments.is_empty() {
        unseen.push(
            "Savings Plans and Reserved Instances. To count them, add the output of `tenon commitments` with -f."
                .into(),
        );
    }
    unseen.push("Traffic, pods' volumes and the control plane, which the bill leaves out.".into());

    let (at, plan_input) = (scenario.start, cluster.plan_input());
    let plan = tenon_planner::plan_launches(&plan_input, policies, at, planning.options());
    let today = Fleet {
        nodes: plan_input.nodes.iter().filter(|it| it.managed.is_some()).count(),
        bill_per_hour: plan.bill_per_hour.before,
    };
    let (mut teams, assumed) =
        (teams::by_team(&plan_input, &plan.prices), assumptions(&cluster, &groups, duration, planning));
    let mut setup = crate::simulate::setup(cluster, workloads, scenario, policies, planning);
    let run = Run::of(&setup);
    for team in &mut teams {
        team.evictions = run.summary.teams.get(&team.name).map_or(0, |it| it.evictions);
    }
    let homeless = run.summary.total.pending_at_end;
    unseen.extend(
        (homeless > 0).then(|| {
            format!("Pods that had no node at the end of the simulation, and are not in its bill: {homeless}.")
        }),
    );

    let mut choices = run.holds();
    choices.extend(changes_of_pools(&mut setup, run.end().bill_per_hour));
    choices.retain(|it| it.savings_per_hour >= today.bill_per_hour * LEAST_SHARE);
    choices.sort_by(|a, b| b.savings_per_hour.total_cmp(&a.savings_per_hour));
    Ok(Findings {
        at,
        pods: teams.iter().map(|it| it.pods as usize).sum(),
        unpriced_nodes: left_out.len(),
        today,
        with_tenon: run.end(),
        evictions: run.summary.total.evictions,
        seconds_to_reach: run.reached_at(today.bill_per_hour).duration_since(at).as_secs_f64(),
        choices,
        teams,
        assumed,
        unseen,
    })
}

/// Otherwise an evicted pod would vanish, and count as a saving. Returns how many had none.
fn give_owners(cluster: &mut Cluster) -> usize {
    let mut count = 0;
    for pod in cluster.pods.iter_mut().filter(|pod| pod.shape.owner.is_none()) {
        let owner = Some(format!("ReplicaSet/{}", pod.id.name()).into());
        pod.shape = Arc::new(Shape { owner, ..(*pod.shape).clone() });
        count += 1;
    }
    count
}

fn changes_of_pools(setup: &mut Setup<'_>, bill_per_hour: f64) -> Vec<Choice> {
    let (given, mut choices) = (setup.resources.clone(), Vec::new());
    for change in &POOL_CHANGES {
        let Some(changed) = change.applied_to(&given, &setup.catalog) else { continue };
        setup.resources = changed;
        let savings_per_hour = bill_per_hour - Run::of(setup).end().bill_per_hour;
        choices.push(Choice { action: change.action.into(), savings_per_hour, caveat: change.caveat });
    }
    choices
}

fn listed(names: &[Text]) -> String {
    abridged(names.join(", "))
}

fn assumptions(cluster: &Cluster, groups: &[Text], duration: SignedDuration, planning: &PlanningArgs) -> Vec<String> {
    let time = span(duration.as_secs_f64());
    let mut assumed = vec![
        format!("Tenon's own controller ran for {time} on these pods, PodDisruptionBudgets and holds, in a simulation."),
        "The load stays as it was at this moment, and no node fails. On a load that varies, the bill varies too. A month has 730 hours.".into(),
    ];
    assumed.extend(planning.catalog.is_none().then(|| "Prices are the list prices of us-east-1. For your own, give --catalog the output of `tenon catalog -o csv`.".into()));
    if cluster.catalog.types.iter().all(|it| it.spot_prices.is_empty()) {
        assumed.push(format!("Spot costs {:.0}% of the On-Demand price.", OFFLINE_SPOT_SHARE * 100.0));
    }
    assumed.extend((!groups.is_empty()).then(|| {
        let groups = listed(groups);
        format!(
            "Each node group became a NodePool with its labels and taints, and only the instance types, zones and capacity type that it runs \
             today. Its least size was not seen, and is not kept. The groups are: {groups}."
        )
    }));
    assumed
}

struct Run {
    summary: Summary,
    samples: Vec<Sample>,
    last_review: Option<Arc<Decision>>,
}

#[derive(Default)]
struct LastReview(Option<Arc<Decision>>);

impl Link for LastReview {
    fn stepped(&mut self, step: &Step, _: Timestamp) {
        self.0 = step.decision.clone().filter(|it| it.scope == Scope::Review).or(self.0.take());
    }
}

impl Run {
    fn of(setup: &Setup<'_>) -> Self {
        let mut last_review = LastReview::default();
        let (summary, timeline) = tenon_sim::run(setup, &mut last_review);
        Self { summary, samples: timeline.samples, last_review: last_review.0 }
    }

    fn end(&self) -> Fleet {
        self.samples.last().map_or(Fleet { nodes: 0, bill_per_hour: 0.0 }, |it| Fleet {
            nodes: it.nodes,
            // A sample is a difference of running sums, so its last digits are noise.
            bill_per_hour: (it.bill_per_hour * 1e9).round() / 1e9,
        })
    }

    fn reached_at(&self, first_bill: f64) -> Timestamp {
        let last_bill = self.end().bill_per_hour;
        let is_far = |it: &Sample| (it.bill_per_hour - last_bill).abs() > (first_bill - last_bill).abs() / 20.0 + 1e-9;
        self.samples.iter().rfind(|it| is_far(it)).map_or(self.summary.start, |it| it.at)
    }

    /// What the controller's last review would have saved but for each thing that users have set up.
    fn holds(&self) -> Vec<Choice> {
        let mut savings = BTreeMap::<String, f64>::new();
        for held in self.last_review.iter().flat_map(|it| &it.plan.held) {
            if let Some((name, dollars)) = holder(held).zip(held.savings_per_hour) {
                *savings.entry(name).or_default() += dollars;
            }
        }
        let caveat = "Its pods would be evicted. This figure is the controller's estimate, and was not simulated.";
        let mut holds = Vec::from_iter(savings.into_iter().map(|(name, savings_per_hour)| Choice {
            action: format!("Lift {name}"),
            savings_per_hour,
            caveat,
        }));
        holds.sort_by(|a, b| b.savings_per_hour.total_cmp(&a.savings_per_hour));
        holds.truncate(MOST_HOLDS);
        holds
    }
}

fn holder(Held { by, .. }: &Held) -> Option<String> {
    match by {
        Blocker::PodAnnotation { key, pod } => Some(format!("the annotation {key} on pods of {}", pod.namespace())),
        Blocker::NodeAnnotation { key } => Some(format!("the annotation {key} on nodes")),
        Blocker::Policy { policy, .. } => Some(policy.to_string()),
        _ => {
            matches!(by.kind(), BlockerKind::Pdb | BlockerKind::NodeBudget | BlockerKind::Pause).then(|| by.to_string())
        }
    }
}
