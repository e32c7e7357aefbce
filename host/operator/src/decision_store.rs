//! Keeps the last decision in the cluster, so that reading it takes only a kubeconfig, wherever the operator runs.
//!
//! It has a kind of its own because it names every team's pods. No role that reads ConfigMaps or NodePools reads it.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use kube::Client;
use kube::api::{DeleteParams, Patch, PatchParams};
use serde::Deserialize;
use tenon_crd::{DecisionSpec, Moment};

use crate::decisions::LiveDecisions;
use crate::home::{Home, connect};
use crate::kind::{self, Kind};
use crate::last_decision::LastDecision;
use crate::packing::{self, MOST_UNPACKED_BYTES};

const NAME: &str = "last";
/// The Decision that the page and `tenon status` read.
pub(crate) const OVERVIEW: &str = "overview";
const NAMESPACE_ANNOTATION: &str = "tenon.dev/operator-namespace";
/// Well within what etcd takes.
pub(crate) const MOST_BYTES: usize = 512 << 10;
/// A large decision is written less often, so that etcd's history stays small.
const BYTES_PER_SECOND: usize = 10 << 10;
const LEAST_PAUSE: Duration = Duration::from_millis(500);
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(10);
/// Room for a write that fails, and for a reader whose clock is ahead.
const GRACE: Duration = Duration::from_secs(20);

/// On the leader.
pub(crate) async fn keep(mut home: Home, mut decisions: LiveDecisions) {
    let mut is_failing = false;
    loop {
        home.term.current().await;
        let (last, review) = {
            let decisions = decisions.borrow_and_update();
            (decisions.last.clone(), decisions.last_review.clone())
        };
        if let Some(last) = last {
            let at = last.at;
            let packed = tokio::task::spawn_blocking(move || pack(LastDecision::new(&last, review.as_deref())));
            let stored = async { store(&home, NAME, at, packed.await??).await }.await;
            if let Err(error) = &stored
                && !is_failing
            {
                tracing::warn!(error = format!("{error:#}"), "explain and plan --live cannot show the last decision");
            }
            is_failing = stored.is_err();
            tokio::time::sleep(stored.unwrap_or(HEARTBEAT)).await;
        }
        await_news(&mut decisions, HEARTBEAT).await;
    }
}

/// Returns after the next decision, or after `patience`.
pub(crate) async fn await_news(decisions: &mut LiveDecisions, patience: Duration) {
    if let Ok(Err(_)) = tokio::time::timeout(patience, decisions.changed()).await {
        // The engine has ended, and the operator is about to.
        std::future::pending().await
    }
}

/// Returns how long to wait before the next write.
pub(crate) async fn store(
    Home { client, namespace, .. }: &Home,
    name: &str,
    at: Timestamp,
    data: String,
) -> anyhow::Result<Duration> {
    let pause = LEAST_PAUSE + Duration::from_secs((data.len() / BYTES_PER_SECOND) as u64);
    let valid_until = Moment(Timestamp::now() + pause + HEARTBEAT + GRACE);
    let mut decision = tenon_crd::Decision::new(name, DecisionSpec { decided_at: Moment(at), valid_until, data });
    decision.metadata.annotations = Some([(NAMESPACE_ANNOTATION.into(), namespace.clone())].into());
    let (api, ours) = (Kind::DECISION.api(client, None), PatchParams::apply("tenon").force());
    match tokio::time::timeout(HEARTBEAT, api.patch(name, &ours, &Patch::Apply(decision))).await? {
        Ok(_) => Ok(pause),
        Err(error) => bail!("{}; upgrade the chart, with its CRDs", kind::in_words(&error)),
    }
}

/// A leader that ends takes its decision with it. If this fails, the decision runs out by itself.
pub(crate) async fn withdraw(client: &Client) {
    let (api, plain) = (Kind::DECISION.api(client, None), DeleteParams::default());
    let deletions = futures::future::join_all([NAME, OVERVIEW].map(|name| api.delete(name, &plain)));
    drop(tokio::time::timeout(Duration::from_secs(2), deletions).await);
}

/// Where the operator runs, if one does and the user may read its decision.
pub(crate) async fn operators_namespace(client: &Client) -> Option<String> {
    let decision = Kind::DECISION.api(client, None).get_metadata(NAME).await.ok()?;
    decision.metadata.annotations?.remove(NAMESPACE_ANNOTATION)
}

const OTHER_RELEASE: &str = "The operator's last decision cannot be read by this release of tenon";

/// The error says why there is none.
pub(crate) async fn fetch(client: &Client, name: &str) -> anyhow::Result<DecisionSpec> {
    let object = match Kind::DECISION.api(client, None).get(name).await {
        Ok(object) => object,
        Err(error) if kind::code(&error) == Some(404) => bail!("No operator has a decision to show"),
        Err(error) if kind::code(&error) == Some(403) => {
            bail!("You may not get decisions.tenon.dev, where an operator keeps its last decision")
        }
        Err(error) => bail!("The operator's last decision cannot be read ({})", kind::in_words(&error)),
    };
    DecisionSpec::deserialize(&object.data["spec"]).context(OTHER_RELEASE)
}

/// The last decision of the operator that runs in the kubeconfig's cluster. The error says why there is none.
pub async fn last_decision() -> anyhow::Result<LastDecision> {
    let spec = fetch(&connect(None).await?.0, NAME).await?;
    ensure!(Timestamp::now() < spec.valid_until.0, "No operator has run since about {:.0}", spec.valid_until.0 - GRACE);
    unpack(&spec.data).context(OTHER_RELEASE)
}

fn pack(mut decision: LastDecision) -> anyhow::Result<String> {
    for most in [usize::MAX, 20_000, 5_000, 1_000, 100, 0] {
        decision.shorten(most);
        let json = serde_json::to_vec(&decision)?;
        let data = packing::pack(&json);
        if data.len() <= MOST_BYTES && json.len() <= MOST_UNPACKED_BYTES {
            return Ok(data);
        }
    }
    bail!("it is larger than {MOST_BYTES} bytes even without its lists")
}

fn unpack(data: &str) -> anyhow::Result<LastDecision> {
    Ok(LastDecision::from_json(&packing::unpack(data)?)?)
}

#[cfg(test)]
mod tests {
    use tenon_control::{Decision, Scope, Skipped};
    use tenon_model::{Launch, Plan, Unschedulable};

    use super::*;

    fn decision(plan: Plan, skipped: Vec<Skipped>) -> LastDecision {
        let (deferred, unavailable, pool_offerings) = Default::default();
        let (at, scope) = (Timestamp::UNIX_EPOCH, Scope::Launches);
        let last = Decision {
            plan,
            at,
            scope,
            pending: 0,
            refused: 0,
            deferred,
            unavailable,
            failed_starts: Vec::new(),
            rollouts: Default::default(),
            skipped,
            accounts: None,
            pool_offerings,
        };
        unpack(&pack(LastDecision::new(&last, None)).unwrap()).unwrap()
    }

    #[test]
    fn a_decision_that_is_too_large_is_shortened_and_says_by_how_much() {
        let mut random = fastrand::Rng::with_seed(1);
        let pod = |_| Unschedulable { pod: format!("shop/{:x}", random.u128(..)).into(), reason: "no room".into() };
        let stored = decision(Plan { unschedulable: (0..30_000).map(pod).collect(), ..Plan::default() }, Vec::new());
        assert!(stored.omitted > 0 && stored.pods().count() > 0);
        assert_eq!(stored.pods().count() + stored.omitted, 30_000);
    }

    #[test]
    fn a_launch_that_was_not_taken_up_is_not_promised() {
        let launch = |name: &str| Launch { name: name.into(), price_per_hour: 1.0, ..Launch::default() };
        let plan = Plan { launches: vec![launch("kept"), launch("skipped")], ..Plan::default() };
        let stored = decision(plan, vec![Skipped::Launch("skipped".into())]).plan;
        assert_eq!((stored.launches, stored.cost_per_hour.after), (vec![launch("kept")], 1.0));
    }
}
