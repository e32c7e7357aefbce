//! The Deployment controller, which sets the size of one ReplicaSet for each revision.

use std::cmp::Reverse;

use tenon_model::Portion;
use tenon_scenario::{DeploymentSpec, Strategy};

use super::replica_set::ReplicaSet;
use super::set::{Order, Revision, Set};

pub(crate) struct Deployment {
    pub spec: DeploymentSpec,
    /// Oldest first.
    replica_sets: Vec<ReplicaSet>,
    /// The replicas for which they were last sized.
    sized_for: u32,
}

impl Deployment {
    pub fn new(spec: DeploymentSpec, revision: &Revision, replicas: u32) -> Self {
        Self { spec, replica_sets: vec![ReplicaSet { revision: revision.clone(), replicas }], sized_for: replicas }
    }

    pub fn is_rolling_out(&self) -> bool {
        self.replica_sets.len() > 1
    }

    pub fn sync(&mut self, set: &Set<'_>, orders: &mut Vec<Order>) {
        if set.replicas != self.sized_for {
            self.scale(set.replicas);
        }
        let is_current = |it: &ReplicaSet| it.revision.number == set.revision.number;
        if !self.spec.is_paused && !self.replica_sets.iter().any(is_current) {
            self.replica_sets.push(ReplicaSet { revision: set.revision.clone(), replicas: 0 });
        }
        if !self.spec.is_paused && self.is_rolling_out() {
            match self.spec.strategy {
                Strategy::Recreate => self.recreate(set),
                Strategy::RollingUpdate { .. } => self.roll(set),
            }
            orders.extend(set.await_availability(self.spec.min_ready));
        }
        self.replica_sets.iter().for_each(|replica_set| replica_set.sync(set, orders));
        let newest = self.replica_sets[self.replica_sets.len() - 1].revision.number;
        self.replica_sets.retain(|it| it.revision.number == newest || it.replicas > 0 || it.members(set).count() > 0);
    }

    /// How many pods there may be above the replicas, and how many of those may be unavailable.
    fn bounds(&self, replicas: u32) -> (u32, u32) {
        let Strategy::RollingUpdate { max_surge, max_unavailable } = self.spec.strategy else { return (0, 0) };
        let unavailable = match max_unavailable {
            Portion::Count(count) => count,
            Portion::Percent(percent) => (u64::from(replicas) * u64::from(percent) / 100) as u32,
        };
        match u32::try_from(max_surge.of(replicas as usize)).unwrap_or(u32::MAX) {
            0 => (0, unavailable.max(1).min(replicas)),
            surge => (surge, unavailable.min(replicas)),
        }
    }

    fn most_pods(&self, replicas: u32) -> i64 {
        if replicas == 0 { 0 } else { i64::from(replicas) + i64::from(self.bounds(replicas).0) }
    }

    fn total(&self) -> i64 {
        self.replica_sets.iter().map(|it| i64::from(it.replicas)).sum()
    }

    /// During a rollout, the revisions share the change by their sizes.
    fn scale(&mut self, replicas: u32) {
        let (before, after) = (self.most_pods(self.sized_for), self.most_pods(replicas));
        let mut left = after - self.total();
        self.sized_for = replicas;
        let newest = self.replica_sets.len() - 1;
        let mut active: Vec<usize> = (0..=newest).filter(|&index| self.replica_sets[index].replicas > 0).collect();
        if active.len() <= 1 {
            self.replica_sets[active.first().copied().unwrap_or(newest)].replicas = replicas;
            return;
        }
        if left > 0 {
            active.reverse();
        }
        active.sort_by_key(|&index| Reverse(self.replica_sets[index].replicas));
        let largest = active[0];
        for index in active {
            let size = &mut self.replica_sets[index].replicas;
            let share = (f64::from(*size) * after as f64 / before.max(1) as f64).round() as i64 - i64::from(*size);
            let change = if left >= 0 { share.min(left).max(0) } else { share.max(left).min(0) };
            (*size, left) = ((i64::from(*size) + change) as u32, left - change);
        }
        let size = &mut self.replica_sets[largest].replicas;
        *size = (i64::from(*size) + left).max(0) as u32;
    }

    /// The new pods wait until the old ones are gone.
    fn recreate(&mut self, set: &Set<'_>) {
        let Some((new, old)) = self.replica_sets.split_last_mut() else { return };
        old.iter_mut().for_each(|it| it.replicas = 0);
        if old.iter().all(|it| it.members(set).next().is_none()) {
            new.replicas = set.replicas;
        }
    }

    fn roll(&mut self, set: &Set<'_>) {
        let available =
            |it: &ReplicaSet| it.members(set).filter(|it| set.is_available(it, self.spec.min_ready)).count();
        let available: Vec<i64> = self.replica_sets.iter().map(|it| available(it) as i64).collect();
        while self.grow_new(set.replicas) || self.shrink_old(set.replicas, &available) {}
    }

    /// This and the next say whether they changed anything.
    fn grow_new(&mut self, replicas: u32) -> bool {
        let room = (self.most_pods(replicas) - self.total()).max(0);
        let Some(new) = self.replica_sets.last_mut() else { return false };
        let size = (i64::from(new.replicas) + room).min(replicas.into()) as u32;
        std::mem::replace(&mut new.replicas, size) != size
    }

    fn shrink_old(&mut self, replicas: u32, available: &[i64]) -> bool {
        let (total, least) = (self.total(), i64::from(replicas - self.bounds(replicas).1));
        let available: Vec<i64> =
            self.replica_sets.iter().zip(available).map(|(it, count)| i64::from(it.replicas).min(*count)).collect();
        let Some((new, old)) = self.replica_sets.split_last_mut() else { return false };
        let mut unhealthy_allowance = total - least - (i64::from(new.replicas) - available[old.len()]);
        if unhealthy_allowance <= 0 {
            return false;
        }
        let shrink = |it: &mut ReplicaSet, most: i64, allowance: &mut i64| {
            let count = most.min(*allowance).max(0);
            (it.replicas, *allowance) = (it.replicas - count as u32, *allowance - count);
        };
        for (it, available) in old.iter_mut().zip(&available) {
            shrink(it, i64::from(it.replicas) - available, &mut unhealthy_allowance);
        }
        let mut healthy_allowance = available.iter().sum::<i64>() - least;
        old.iter_mut().for_each(|it| shrink(it, it.replicas.into(), &mut healthy_allowance));
        self.total() < total
    }
}
