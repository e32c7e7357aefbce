//! Prometheus metrics and the health probe, served from a thread of their own.

mod calls;
mod family;
mod fleet;

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tenon_control::{Accounts, Decision, Nominations, Outcome};
use tiny_http::{Header, Response, Server};

use self::calls::Calls;
use self::family::{Amount, Labelled, add};
use self::fleet::Fleet;
use crate::health::HEALTH;

/// The cheaper teams share one series, so that namespaces cannot swell the metrics.
const MOST_TEAMS: usize = 100;

pub(crate) static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub(crate) struct Metrics {
    registry: Registry,
    pub fleet: Fleet,
    pub calls: Calls,
    pub leader: Gauge,
    synced: Gauge,
    pub last_step: Gauge,
    watch_failures: Labelled<Counter>,
    pub policies_loaded: Gauge,
    pub policies_not_loaded: Gauge,
    pub price_fallbacks: Gauge,
    pub instances_collected: Counter,
    cloud_failures: Labelled<Counter>,
    nominations: Labelled<Counter>,
    mutations: Labelled<Counter>,
    decision_seconds: Labelled<Histogram>,
    command_seconds: Labelled<Histogram>,
    commands: Labelled<Counter>,
    events: Labelled<Counter>,
    pods_unschedulable: Gauge,
    pods_not_scheduled: Gauge,
    pods_left_to_karpenter: Gauge,
    nodes_held: Gauge,
    failed_starts: Labelled<Gauge>,
    pool_nodes: Labelled<Gauge>,
    pool_cost: Labelled<Amount>,
    team_cost: Labelled<Amount>,
    team_savings_held: Labelled<Amount>,
}

impl Metrics {
    fn new() -> Self {
        let mut all = Registry::with_prefix("tenon");
        let seconds =
            || Labelled::<Histogram>::new_with_constructor(|| Histogram::new(exponential_buckets(0.002, 4.0, 8)));
        // A counter that first appears at 1 shows no increase.
        let cloud_failures = Labelled::<Counter>::default();
        for task in ["Catalog", "Classes", "Collect", "Interruptions", "StatusChecks"] {
            drop(cloud_failures.get_or_create(&vec![("task", task.into())]));
        }
        let build = add(&mut all, "build_info", "The operator's version", Labelled::<Gauge>::default());
        build.get_or_create(&vec![("version", env!("CARGO_PKG_VERSION").into())]).set(1);
        Self {
            fleet: Fleet::new(&mut all),
            calls: Calls::new(&mut all),
            leader: add(&mut all, "leader", "1 on the replica that decides", Gauge::default()),
            synced: add(&mut all, "synced", "1 on a leader whose view of the cluster is current", Gauge::default()),
            last_step: add(&mut all, "last_step_timestamp_seconds", "When the controller last acted", Gauge::default()),
            watch_failures: add(&mut all, "watch_failures", "Lists and watches that failed", Family::default()),
            policies_loaded: add(&mut all, "policies_loaded", "Policies with a live version", Gauge::default()),
            policies_not_loaded: add(&mut all, "policies_not_loaded", "Policies with none", Gauge::default()),
            price_fallbacks: add(&mut all, "price_fallbacks", "Kinds of price that are not live", Gauge::default()),
            instances_collected: add(&mut all, "instances_collected", "Leaked instances ended", Counter::default()),
            cloud_failures: add(
                &mut all,
                "cloud_failures",
                "Failures of background calls to the cloud",
                cloud_failures,
            ),
            nominations: add(&mut all, "pod_landings", "Pods that were bound after finding no node", Family::default()),
            mutations: add(&mut all, "webhook_mutations", "Pods that the webhook changed", Family::default()),
            decision_seconds: add(&mut all, "decision_seconds", "How long decisions take", seconds()),
            command_seconds: add(
                &mut all,
                "command_seconds",
                "How long calls to Kubernetes and the cloud take",
                seconds(),
            ),
            commands: add(&mut all, "commands", "Calls to Kubernetes and the cloud", Family::default()),
            events: add(&mut all, "events", "Events raised", Family::default()),
            pods_unschedulable: add(&mut all, "pods_unschedulable", "Pods that got no node", Gauge::default()),
            pods_not_scheduled: add(
                &mut all,
                "pods_not_scheduled",
                "Pods that kube-scheduler has not bound though there was room",
                Gauge::default(),
            ),
            pods_left_to_karpenter: add(
                &mut all,
                "pods_left_to_karpenter",
                "Pods that wait for a node of Karpenter",
                Gauge::default(),
            ),
            nodes_held: add(&mut all, "nodes_held", "Nodes that should go but may not", Gauge::default()),
            failed_starts: add(
                &mut all,
                "failed_starts",
                "Tries in a row in which a class's node did not start",
                Family::default(),
            ),
            pool_nodes: add(&mut all, "pool_nodes", "A pool's nodes", Family::default()),
            pool_cost: add(&mut all, "pool_dollars_per_hour", "A pool's cost", Family::default()),
            team_cost: add(&mut all, "team_dollars_per_hour", "A team's share of its nodes' cost", Family::default()),
            team_savings_held: add(
                &mut all,
                "team_held_dollars_per_hour",
                "The savings that a team blocks",
                Family::default(),
            ),
            registry: all,
        }
    }

    pub fn decided(&self, decision: &Decision, took: Duration) {
        self.decision_seconds
            .get_or_create(&vec![("scope", decision.scope.as_str().into())])
            .observe(took.as_secs_f64());
        self.pods_unschedulable.set(decision.unschedulable().count() as i64);
        self.pods_not_scheduled.set(decision.refused as i64);
        self.pods_left_to_karpenter.set(decision.deferred.len() as i64);
        self.failed_starts.clear();
        for (class, count) in &decision.failed_starts {
            let labels = vec![("launcher", class.launcher.to_string()), ("class", class.name.to_string())];
            self.failed_starts.get_or_create(&labels).set((*count).into());
        }
    }

    /// Only a review knows what is held, and what pools and teams cost.
    pub fn reviewed(&self, decision: &Decision) {
        self.fleet.reviewed(decision);
        let Some(Accounts { pools, teams, .. }) = &decision.accounts else { return };
        self.nodes_held.set(decision.plan.held.len() as i64);
        self.pool_nodes.clear();
        [&self.pool_cost, &self.team_cost, &self.team_savings_held].into_iter().for_each(Family::clear);
        for (pool, account) in pools {
            let label = vec![("pool", pool.to_string())];
            self.pool_nodes.get_or_create(&label).set(account.nodes.into());
            self.pool_cost.get_or_create(&label).set(account.cost_before);
        }
        let mut teams: Vec<_> = teams.iter().collect();
        teams.sort_by(|a, b| b.1.cost_before.total_cmp(&a.1.cost_before));
        for (rank, (team, account)) in teams.into_iter().enumerate() {
            let label = vec![("team", if rank < MOST_TEAMS { team.to_string() } else { "(others)".into() })];
            self.team_cost.get_or_create(&label).inc_by(account.cost_before);
            self.team_savings_held.get_or_create(&label).inc_by(account.savings_held);
        }
    }

    pub fn executed(&self, verb: &'static str, outcome: &Outcome, took: Duration) {
        let outcome = match outcome {
            Outcome::Launched(launched) if launched.instances.is_empty() => "NoCapacity",
            Outcome::Done | Outcome::Launched(_) | Outcome::Listed(_) => "Done",
            Outcome::Gone => "Gone",
            Outcome::Refused(_) => "Refused",
            Outcome::Failed(_) => "Failed",
        };
        let verb = ("verb", verb.to_owned());
        self.command_seconds.get_or_create(&vec![verb.clone()]).observe(took.as_secs_f64());
        self.commands.get_or_create(&vec![verb, ("outcome", outcome.into())]).inc();
    }

    pub fn count_nominations(&self, Nominations { as_planned, elsewhere }: Nominations) {
        for (is_planned, count) in [(true, as_planned), (false, elsewhere)] {
            self.nominations.get_or_create(&vec![("planned", is_planned.to_string())]).inc_by(count);
        }
    }

    pub fn cloud_failed(&self, task: &'static str) {
        self.cloud_failures.get_or_create(&vec![("task", task.into())]).inc();
    }

    pub fn watch_failed(&self, kind: &'static str) {
        self.watch_failures.get_or_create(&vec![("kind", kind.into())]).inc();
    }

    pub fn mutated(&self, hook: &'static str) {
        self.mutations.get_or_create(&vec![("hook", hook.into())]).inc();
    }

    pub fn raised(&self, reason: &'static str) {
        self.events.get_or_create(&vec![("reason", reason.into())]).inc();
    }
}

/// On a thread of its own, so that a long decision on a single core fails no probe.
pub(crate) fn serve(address: SocketAddr) -> anyhow::Result<()> {
    let server = Server::http(address).map_err(|error| anyhow::anyhow!("cannot listen on {address}: {error}"))?;
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let mut text = String::new();
            METRICS.calls.collect();
            METRICS.synced.set(HEALTH.is_synced().into());
            let response = match request.url() {
                "/healthz" => match HEALTH.problem() {
                    None => Response::from_string("ok"),
                    Some(problem) => Response::from_string(problem).with_status_code(503),
                },
                "/metrics" if prometheus_client::encoding::text::encode(&mut text, &METRICS.registry).is_ok() => {
                    let kind =
                        "Content-Type: application/openmetrics-text; version=1.0.0; charset=utf-8".parse::<Header>();
                    kind.into_iter().fold(Response::from_data(text), Response::with_header)
                }
                _ => Response::from_string("try /metrics or /healthz").with_status_code(404),
            };
            // A scraper that has hung up needs no answer.
            drop(request.respond(response));
        }
    });
    Ok(())
}
