//! Gives a gang's pending pods their places all at once, or not at all.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use tenon_model::{
    Gang, GangName, GangPlan, NodeName, Plan, PlanNodeName, PodId, Requirement, Text, Unschedulable, keys,
};

use crate::index::{MaskId, PlanIndex};
use crate::provision::{Outcome, Scope, provision, why_unplaced};

/// Each domain of a gang's topology is a search of its own.
const MOST_DOMAINS: usize = 32;

/// A gang that has pending pods.
struct Waiting<'a> {
    name: &'a GangName,
    gang: Gang,
    /// Positions in `PlanIndex::pods`.
    pods: Vec<u32>,
    /// How many of them must get a place.
    lacking: usize,
    /// The node of a member that runs.
    anchor: Option<&'a NodeName>,
    refusal: Option<Text>,
}

/// In the order in which they get their turn.
pub(crate) struct WaitingGangs<'a>(Vec<Waiting<'a>>);

impl<'a> WaitingGangs<'a> {
    pub fn new(index: &PlanIndex<'a>, pending: &[u32]) -> Self {
        let (input, mut gangs) = (index.input, BTreeMap::<&GangName, Waiting<'a>>::new());
        // A pod that has started is only being moved, and counts among those that run.
        for &position in pending.iter().filter(|&&pod| index.pods[pod as usize].started_at.is_none()) {
            if let Some((name, gang)) = input.gangs.of(&index.pods[position as usize].shape) {
                let lacking = gang.min_count as usize;
                let new = || Waiting { name, gang, pods: Vec::new(), lacking, anchor: None, refusal: None };
                gangs.entry(name).or_insert_with(new).pods.push(position);
            }
        }
        if gangs.is_empty() {
            return Self(Vec::new());
        }
        let moving = input.pending.iter().filter(|pod| pod.started_at.is_some());
        for &pod in input.bound.iter().chain(moving).filter(|pod| !pod.terminating) {
            if let Some(it) = pod.shape.constraints.gang.as_ref().and_then(|name| gangs.get_mut(name)) {
                // A gang that has started may have members that have finished, and are never coming back.
                it.lacking = it.lacking.saturating_sub(1).min(it.pods.len());
                it.anchor = it.anchor.or(pod.node.as_ref());
            }
        }
        let managed = input.nodes.iter().filter_map(|node| node.managed.as_ref());
        let reserved: AHashSet<_> = managed.flat_map(|it| &it.reservations).map(|it| it.shape).collect();
        let mut gangs: Vec<Waiting<'a>> = gangs.into_values().collect();
        // One whose nodes are on their way keeps them, and one that launches none gets the room that is left.
        gangs.sort_by_cached_key(|it| {
            let is_under_way =
                it.gang.min_count == 0 || reserved.contains(&index.pods[it.pods[0] as usize].shape.digest());
            (Reverse(it.priority(index)), !is_under_way, !it.gang.may_launch)
        });
        Self(gangs)
    }

    /// As [`provision`]. The outcome leaves out the pods of the gangs that are refused.
    pub fn provision(&mut self, index: &mut PlanIndex<'_>, pods: &[u32], scope: Scope) -> Outcome {
        self.0.iter_mut().for_each(|it| it.refusal = None);
        if self.0.iter().all(|it| it.gang.topology_key.is_none() && it.may_launch(index)) {
            // Planned together, they and the other pods can share nodes.
            let outcome = provision(index, pods, scope);
            if self.0.is_empty() {
                return outcome;
            }
            let placed = placed(pods, &outcome);
            if self.0.iter().all(|it| it.pods.iter().filter(|pod| placed.contains(pod)).count() >= it.lacking) {
                return outcome;
            }
            outcome.undo(index);
        }
        self.provision_in_turn(index, pods, scope)
    }

    fn provision_in_turn(&mut self, index: &mut PlanIndex<'_>, pods: &[u32], scope: Scope) -> Outcome {
        let admitted: AHashSet<u32> = pods.iter().copied().collect();
        let of_gangs: AHashSet<u32> = self.0.iter().flat_map(|it| it.pods.iter().copied()).collect();
        let mut others: Vec<u32> = pods.iter().copied().filter(|pod| !of_gangs.contains(pod)).collect();
        let mut total = provision(index, &[], scope);
        for it in &mut self.0 {
            let priority = it.priority(index);
            let higher: Vec<u32> =
                others.extract_if(.., |pod| index.pods[*pod as usize].shape.priority > priority).collect();
            if !higher.is_empty() {
                total.add(provision(index, &higher, scope));
            }
            let members: Vec<u32> = it.pods.iter().copied().filter(|pod| admitted.contains(pod)).collect();
            match it.place(index, &members, scope) {
                Ok(outcome) => total.add(outcome),
                Err(why) => it.refusal = Some(it.refusal_for(&why)),
            }
        }
        total.add(provision(index, &others, scope));
        total
    }

    /// A team's limit has held this pod back, so that is why its gang is refused, if it is. Says whether it is.
    pub fn blame(&mut self, pod: u32, why: &str) -> bool {
        let refused = self.0.iter_mut().find(|it| it.refusal.is_some() && it.pods.binary_search(&pod).is_ok());
        refused.map(|it| it.refusal = Some(it.refusal_for(&format!("but {why}")))).is_some()
    }

    /// The plan must have its launches and placements already.
    pub fn write(self, index: &PlanIndex<'_>, plan: &mut Plan) {
        if self.0.is_empty() {
            return;
        }
        let launched = plan.launches.iter().flat_map(|it| it.pods.iter().map(|pod| (pod, &it.name)));
        let homes: AHashMap<&PodId, &PlanNodeName> =
            plan.placements.iter().map(|it| (&it.pod, &it.node)).chain(launched).collect();
        for Waiting { name, pods, refusal, .. } in self.0 {
            let pods = || pods.iter().map(|&pod| index.pods[pod as usize]);
            let shapes: AHashMap<_, _> = pods().map(|pod| (std::sync::Arc::as_ptr(&pod.shape), &pod.shape)).collect();
            let mut shapes: Vec<_> = shapes.values().map(|shape| shape.digest()).collect();
            let mut nodes: Vec<PlanNodeName> = pods().filter_map(|pod| homes.get(&pod.id).copied().cloned()).collect();
            shapes.sort();
            nodes.sort();
            nodes.dedup();
            if let Some(reason) = &refusal {
                plan.unschedulable
                    .extend(pods().map(|pod| Unschedulable { pod: pod.id.clone(), reason: reason.clone() }));
            }
            plan.gangs.push(GangPlan { name: name.clone(), shapes, nodes, refusal });
        }
    }
}

fn placed(pods: &[u32], outcome: &Outcome) -> AHashSet<u32> {
    let mut placed: AHashSet<u32> = pods.iter().copied().collect();
    outcome.unplaced.iter().for_each(|pod| _ = placed.remove(pod));
    placed
}

impl Waiting<'_> {
    fn priority(&self, index: &PlanIndex<'_>) -> i32 {
        index.pods[self.pods[0] as usize].shape.priority
    }

    fn may_launch(&self, index: &PlanIndex<'_>) -> bool {
        self.gang.may_launch && !index.input.resting_gangs.contains_key(self.name)
    }

    fn refusal_for(&self, why: &str) -> Text {
        let together = self.gang.topology_key.as_ref().map(|key| format!(" in one {key}")).unwrap_or_default();
        format!("{} needs {} pods at once{together}, {why}", self.name, self.lacking).into()
    }

    /// The error continues a sentence about what the gang needs.
    fn place(&self, index: &mut PlanIndex<'_>, members: &[u32], mut scope: Scope) -> Result<Outcome, String> {
        if members.len() < self.lacking {
            return Err(format!("and only {} exist", members.len()));
        }
        if !self.may_launch(index) {
            scope.offerings = index.offerings.rows.not(MaskId::ALL);
        }
        if let Some(key) = &self.gang.topology_key {
            let domains = self.domains(index, key, scope)?;
            let try_out = |scope: Scope| {
                let outcome = provision(index, members, scope);
                let merit = (outcome.unplaced.len(), outcome.cost(index));
                outcome.undo(index);
                (merit, scope)
            };
            scope = domains
                .into_iter()
                .map(try_out)
                .min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
                .map_or(scope, |(_, scope)| scope);
        }
        let outcome = provision(index, members, scope);
        let count = members.len() - outcome.unplaced.len();
        let Some(&stranded) = outcome.unplaced.first().filter(|_| count < self.lacking) else { return Ok(outcome) };
        let why = match index.input.resting_gangs.get(self.name) {
            _ if !self.gang.may_launch => "its class launches no nodes".into(),
            Some(until) => {
                format!(
                    "the cloud has more than once delivered only a part of its nodes, so Tenon tries again at {until:.0}"
                )
            }
            None => why_unplaced(index, index.group_of[stranded as usize], scope.offerings),
        };
        outcome.undo(index);
        Err(format!("and only {count} could be placed, so none is: {why}"))
    }

    /// The scope, narrowed to each value of the label in turn. It is never empty.
    fn domains(&self, index: &mut PlanIndex<'_>, key: &Text, scope: Scope) -> Result<Vec<Scope>, String> {
        if &**key == keys::HOSTNAME {
            return Err("which Tenon cannot plan for one node; use pod affinity".into());
        }
        let anchor = self.anchor.and_then(|name| index.input.nodes.iter().find(|node| node.name == *name));
        let mut values: Vec<Text> = match anchor.and_then(|node| node.labels.text(key)) {
            Some(value) => vec![value.clone()],
            None => {
                let columns = [index.offerings.rows.column(key), index.existing.rows.column(key)];
                columns.iter().flat_map(|column| column.values.iter().flatten().cloned()).collect()
            }
        };
        values.sort();
        values.dedup();
        if !(1..=MOST_DOMAINS).contains(&values.len()) {
            let count = values.len();
            return Err(format!(
                "and offerings and nodes have {count} values of that label, where Tenon needs 1 to {MOST_DOMAINS}"
            ));
        }
        let narrowed = |value: Text| {
            let rule = Requirement::equals(key.clone(), value);
            let (offerings, nodes) = (index.offerings.rows.meeting(&rule), index.existing.rows.meeting(&rule));
            let offerings = index.offerings.rows.and(scope.offerings, offerings);
            Scope { offerings, nodes: index.existing.rows.and(scope.nodes, nodes), ..scope }
        };
        Ok(values.into_iter().map(narrowed).collect())
    }
}
