//! What a fresh plan for the cluster's pods would cost. It is worked out beside the controller, and seldom.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use tenon_control::{Accounts, Excerpt, IdealCost, Overview};
use tenon_model::Policies;
use tenon_planner::{OfferingCache, Options};
use tokio::sync::watch as latest;

use crate::channels::{Controller, LivePolicies};
use crate::decision_store::await_news;
use crate::decisions::LiveDecisions;

const LEAST_PAUSE: Duration = Duration::from_secs(30);
/// The pause is at least so many times as long as the last plan took.
const PAUSE_PER_WORK: u32 = 200;
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(super) struct Ideal {
    cost: IdealCost,
    accounts: Accounts,
}

impl Ideal {
    fn of(excerpt: &Excerpt, policies: &dyn Policies, options: Options) -> Self {
        let (input, at) = (excerpt.plan_input(), Timestamp::now());
        let plan = OfferingCache::default().plan_cheapest(&input, policies, at, options);
        let cost = IdealCost { at, cost_per_hour: plan.cost_per_hour.after, unplaced: plan.unschedulable.len() };
        Self { cost, accounts: tenon_planner::accounts_without_headroom(&input, &plan) }
    }

    pub fn add_to(self, overview: &mut Overview) {
        let Accounts { pools, teams, .. } = self.accounts;
        for pool in &mut overview.pools {
            pool.ideal_per_hour = Some(pools.get(&pool.name).map_or(0.0, |it| it.cost_after));
        }
        for team in &mut overview.teams {
            team.ideal_per_hour = teams.get(&team.name).map(|it| it.cost_after);
        }
        overview.ideal = Some(self.cost);
    }
}

pub(super) async fn follow(
    (controller, mut decisions, policies): (Controller, LiveDecisions, LivePolicies),
    options: Options,
    publish: latest::Sender<Option<Ideal>>,
) {
    loop {
        await_news(&mut decisions, Duration::MAX).await;
        let (started, policies) = (Instant::now(), policies.borrow().clone());
        if let Some((excerpt, policies)) = controller.ask(|control, _| control.without_its_fleet()).await.zip(policies)
        {
            let plan = tokio::task::spawn_blocking(move || Ideal::of(&excerpt, &policies.within(PATIENCE), options));
            publish.send_replace(plan.await.ok());
            tokio::time::sleep(LEAST_PAUSE.max(started.elapsed() * PAUSE_PER_WORK)).await;
        }
    }
}
