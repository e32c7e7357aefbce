//! `tenon run`: the operator.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use jiff::SignedDuration;
use tenon_machine::Times;
use tenon_operator::{Options, PolicyOptions, SimOptions};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::failure::Failure;
use crate::plan::PlanningArgs;
use crate::sandbox::{SandboxArgs, SourceArgs};
use crate::waiting::{duration, interval};

#[derive(clap::Args)]
pub struct Args {
    /// Where nodes come from
    #[arg(long, env = "TENON_CLOUD", value_enum, required_unless_present = "dry_run")]
    cloud: Option<Cloud>,
    /// Only log what would be launched, removed and saved. It needs no right to write, and none of Tenon's resources
    #[arg(long, env = "TENON_DRY_RUN")]
    dry_run: bool,
    #[command(flatten)]
    sources: SourceArgs,
    /// Of the policy registries, those in ECR that the operator's role pulls from. A team's repositories must be under
    /// its namespace's name there
    #[arg(long, env = "TENON_ECR_REGISTRIES", value_name = "HOSTS", value_delimiter = ',')]
    ecr_registries: Vec<String>,
    /// How often to look for moved tags, and to retry modules that could not be fetched
    #[arg(long, env = "TENON_POLICY_POLL", value_name = "DURATION", value_parser = interval, default_value = "1m")]
    policy_poll: Duration,
    /// Keep each policy's last call and last failed call here, for `tenon policy test --replay`
    #[arg(long, env = "TENON_RECORD_DIR", value_name = "DIR")]
    record_dir: Option<PathBuf>,
    /// Whether to point pending pods at their planned nodes, through status.nominatedNodeName
    #[arg(long, env = "TENON_NOMINATIONS", value_enum, default_value = "on")]
    nominations: Switch,
    /// This replica's name in the Lease. One that restarts under its old name leads again at once [default: random]
    #[arg(long, env = "TENON_IDENTITY", value_name = "NAME")]
    identity: Option<String>,
    /// Serve /metrics and /healthz here, such as 0.0.0.0:8080
    #[arg(long, env = "TENON_LISTEN", value_name = "ADDRESS")]
    listen: Option<std::net::SocketAddr>,
    /// Serve the mutating webhook here, such as 0.0.0.0:8443. Fargate needs it
    #[arg(long, env = "TENON_WEBHOOK_LISTEN", value_name = "ADDRESS")]
    webhook_listen: Option<std::net::SocketAddr>,
    /// Whether the API server calls the webhook for routes to Fargate, and not only for policies
    #[arg(long, env = "TENON_FARGATE_WEBHOOK", value_enum, default_value = "on")]
    fargate_webhook: Switch,
    /// How long a pod may wait for its Fargate node before its workload falls back to other pools
    #[arg(long, env = "TENON_FARGATE_TIMEOUT", value_name = "DURATION", value_parser = interval, default_value = "5m")]
    fargate_timeout: Duration,
    /// How long a pod may wait for Karpenter to launch its node before Tenon does
    #[arg(long, env = "TENON_KARPENTER_TIMEOUT", value_name = "DURATION", value_parser = interval, default_value = "5m")]
    karpenter_timeout: Duration,
    /// How long load balancers get to drop a node before its instance ends [default: 20s, or 0s with --sim-instant]
    #[arg(long, env = "TENON_DEREGISTRATION_DELAY", value_name = "DURATION", value_parser = duration)]
    deregistration_delay: Option<Duration>,
    /// How long the leader may be stuck, or unable to read the cluster, before it gives up the Lease and exits
    #[arg(long, env = "TENON_STALL_TIMEOUT", value_name = "DURATION", value_parser = stall_timeout, default_value = "3m")]
    stall_timeout: Duration,
    /// text or json
    #[arg(long, env = "TENON_LOG_FORMAT", value_enum, default_value = "text")]
    log_format: LogFormat,
    /// error, warn, info or debug
    #[arg(long, env = "TENON_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten)]
    sim: SimArgs,
    #[command(flatten)]
    planning: PlanningArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
    #[cfg(feature = "aws")]
    #[command(flatten)]
    aws: crate::aws::OperatorArgs,
}

#[derive(clap::Args)]
struct SimArgs {
    /// How long a simulated instance takes to join the cluster
    #[arg(long, env = "TENON_SIM_BOOT_TIME", value_name = "DURATION", value_parser = duration, default_value = "5s")]
    sim_boot_time: Duration,
    /// Instance types that the simulated cloud has run out of, or with TYPE:COUNT runs out of after so many launches
    #[arg(long, env = "TENON_SIM_SOLD_OUT", value_name = "TYPES", value_delimiter = ',')]
    sim_sold_out: Vec<tenon_operator::SoldOut>,
    /// How long the steps of a simulated node's life take, such as network=30s,podStart=1m
    #[arg(long, env = "TENON_SIM_TIMES", value_name = "STEP=DURATION", value_parser = step_time, value_delimiter = ',')]
    sim_times: Vec<(String, SignedDuration)>,
    /// By how much a simulated node's memory differs from Tenon's estimate, from -50 to 50 [default: 2]
    #[arg(long, env = "TENON_SIM_MEMORY_ERROR", value_name = "PERCENT", value_parser = memory_error, allow_negative_numbers = true)]
    sim_memory_error: Option<f64>,
    /// Simulated nodes are Ready and complete when they join, and their pods start and end at once
    #[arg(long, env = "TENON_SIM_INSTANT", conflicts_with_all = ["sim_times", "sim_memory_error"])]
    sim_instant: bool,
}

fn step_time(text: &str) -> Result<(String, SignedDuration), String> {
    let (step, time) = text.split_once('=').ok_or("write a step and its duration, such as podStart=30s")?;
    let time = tenon_k8s::parse_duration(time)?;
    Times::default().set(step, time).map(|()| (step.into(), time))
}

fn memory_error(text: &str) -> Result<f64, String> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|percent| (-50.0..=50.0).contains(percent));
    percent.map(|percent: f64| percent / 100.0).ok_or_else(|| "write a number from -50 to 50".into())
}

impl SimArgs {
    fn options(self) -> Result<SimOptions, String> {
        let boot = self.sim_boot_time.try_into().unwrap_or(SignedDuration::MAX);
        let mut times = if self.sim_instant { Times::instant(boot) } else { Times { boot, ..Times::default() } };
        times.memory_error = self.sim_memory_error.unwrap_or(times.memory_error);
        self.sim_times.iter().try_for_each(|(step, time)| times.set(step, *time))?;
        Ok(SimOptions { times, sold_out: self.sim_sold_out })
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Cloud {
    /// EC2, Outposts and Fargate
    #[cfg(feature = "aws")]
    Aws,
    /// Node objects without machines. Their pods are marked as running, but do not run
    Sim,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

/// An idle controller takes a step every five seconds.
fn stall_timeout(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|it| it.as_secs() >= 10).ok_or("write a duration of 10s or more".into())
}

pub fn run(args: Args) -> Result<(), Failure> {
    let targets = Targets::new().with_default(LevelFilter::ERROR).with_target("tenon", args.log_level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match args.log_format {
        LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(targets).init();
    let Some(cloud) = args.cloud.filter(|_| !args.dry_run) else {
        return crate::dry_run::run(&args.planning, &args.sources, &args.sandbox);
    };
    let planning = args.planning.options();
    let options = Options {
        control: tenon_control::Options {
            planning,
            nominates: args.nominations == Switch::On,
            keeps_accounts: true,
            karpenter_timeout: args.karpenter_timeout.try_into().unwrap_or(jiff::SignedDuration::MAX),
            deregistration_delay: match args.deregistration_delay {
                Some(delay) => delay.try_into().unwrap_or(SignedDuration::MAX),
                None if cloud == Cloud::Sim && args.sim.sim_instant => SignedDuration::ZERO,
                None => tenon_control::Options::DEREGISTRATION_DELAY,
            },
            awaits_resolution: cloud != Cloud::Sim,
            fargate_timeout: args
                .webhook_listen
                .filter(|_| cloud != Cloud::Sim && args.fargate_webhook == Switch::On)
                .and(args.fargate_timeout.try_into().ok()),
        },
        namespace: args.sources.namespace,
        identity: args.identity.unwrap_or_else(|| format!("tenon-{:016x}", fastrand::u64(..))),
        stall_timeout: args.stall_timeout,
        listen: args.listen,
        webhook: args.webhook_listen,
        policies: PolicyOptions {
            sandbox: args.sandbox.sandbox()?,
            folder: args.sources.policy_dir,
            registries: args.sources.policy_registries,
            role_registries: args.ecr_registries,
            keys: args.sources.policy_keys.unwrap_or_default(),
            registry_login: None,
            poll: args.policy_poll,
            record_dir: args.record_dir,
            critical_namespaces: args.planning.critical_namespaces(),
            threads: args.planning.threads(),
        },
    };
    let failure = |error: std::io::Error| Failure::Other(error.to_string());
    let runtime = tokio::runtime::Runtime::new().map_err(failure)?;
    let ended = runtime.block_on(async {
        let mut terminate = signal(SignalKind::terminate()).map_err(failure)?;
        let stop = async {
            tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} }
        };
        let ended = match cloud {
            #[cfg(feature = "aws")]
            Cloud::Aws => {
                let prices = (args.planning.given_catalog()?, args.planning.spot_advisor()?);
                tenon_operator::run_on(args.aws.connect().await?, prices, options, stop).await
            }
            Cloud::Sim => {
                let sim = args.sim.options().map_err(Failure::Other)?;
                tenon_operator::run_simulated(sim, args.planning.catalog()?, options, stop).await
            }
        };
        ended.map_err(|error| Failure::Other(format!("{error:#}")))
    });
    runtime.shutdown_background();
    ended
}
