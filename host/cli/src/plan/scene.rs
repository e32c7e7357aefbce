//! What a what-if answer is about: files, or a live cluster.

use std::path::PathBuf;

use jiff::Timestamp;
use tenon_manifests::{Input, Source};
use tenon_operator::Mirror;
use tenon_policy::PolicySet;

use super::flags::PlanningArgs;
use super::operator::Decider;
use super::policies;
use crate::failure::Failure;
use crate::sandbox::{SandboxArgs, SourceArgs};
use crate::waiting::block_on;

#[derive(clap::Args)]
pub struct SceneArgs {
    /// Manifests: files, folders, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    pub paths: Vec<PathBuf>,
    /// Read the cluster of the current kubeconfig, and change nothing. Any -f is applied on top of it
    #[arg(long)]
    pub live: bool,
    /// The moment to plan for, in RFC 3339 [default: when a snapshot was taken, or the present]
    #[arg(long, value_name = "TIME", value_parser = moment)]
    now: Option<Timestamp>,
    #[command(flatten)]
    pub planning: PlanningArgs,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

/// For the commands that can show what an operator has decided.
#[derive(clap::Args)]
pub struct DeciderArgs {
    /// Plan for the live cluster here, instead of showing a running operator's last decision. So do -f and --now
    #[arg(long)]
    fresh: bool,
}

pub struct Scene {
    pub input: Input,
    pub policies: PolicySet,
    pub now: Timestamp,
}

pub fn moment(text: &str) -> Result<Timestamp, String> {
    text.parse().map_err(|_| "write a date, a time and an offset, such as 2026-01-14T12:00:00Z".into())
}

pub fn take_snapshot(namespace: Option<String>) -> Result<String, Failure> {
    let take = async {
        let mirror = Mirror::connect(namespace).await?;
        mirror.warning().inspect(|warning| crate::output::note("warning", warning));
        mirror.snapshot().await
    };
    block_on(async { take.await.map_err(|error| format!("{error:#}")) }).map_err(Failure::Other)
}

impl SceneArgs {
    pub fn is_live(&self) -> bool {
        self.live || self.paths.is_empty()
    }

    /// Whether it is about a cluster of which the user may read only some namespaces.
    pub fn is_confined(&self) -> Result<bool, Failure> {
        Ok(self.paths.is_empty() && crate::waiting::on_cluster(tenon_operator::is_confined())?)
    }

    pub fn read(&self) -> Result<Input, Failure> {
        let mut input = Input::new(self.planning.catalog()?);
        if self.is_live() {
            input.read(Source::from_text("(the cluster)", take_snapshot(self.sources.namespace.clone())?))?;
        }
        input.read_paths(&self.paths)?;
        Ok(input)
    }

    pub fn decider(&self, DeciderArgs { fresh }: &DeciderArgs) -> Decider {
        if !self.is_live() {
            Decider::Here(None)
        } else if *fresh || self.now.is_some() || !self.paths.is_empty() {
            Decider::blind("You asked for a new plan")
        } else {
            Decider::of_the_cluster()
        }
    }

    pub fn now_for(&self, input: &Input) -> Timestamp {
        self.now.or(input.taken_at).unwrap_or_else(Timestamp::now)
    }

    /// For a simulation, in which pods with hours may yet appear.
    pub fn all_policies(&self, input: &Input) -> Result<PolicySet, Failure> {
        policies::load(input, true, &self.planning, &self.sources, &self.sandbox)
    }

    /// Loads the input's policies.
    pub fn scene(&self, input: Input) -> Result<Scene, Failure> {
        let policies = policies::load(&input, input.has_hours(), &self.planning, &self.sources, &self.sandbox)?;
        let now = self.now_for(&input);
        Ok(Scene { input, policies, now })
    }
}
