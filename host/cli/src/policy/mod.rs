//! `tenon policy`: a policy author's loop.

mod build;
mod cases;
mod expect;
mod logs;
mod new;
mod project;
mod test;
mod try_out;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenon_policy::{Module, sources};

use self::build::MODULE_FILE;
use crate::failure::Failure;
use crate::output::{self, Format};
use crate::sandbox::{self, SandboxArgs};
use crate::waiting::block_on;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a project with an example policy, its tests and the SDK
    New {
        dir: PathBuf,
        #[arg(long, value_enum, default_value = "rust")]
        lang: new::Language,
    },
    /// Build a project's policy.wasm with its language's toolchain
    Build {
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        sandbox: SandboxArgs,
    },
    /// Run a policy's cases, or a recorded call, in the sandbox. The policy may also be a manifest
    Test {
        #[command(flatten)]
        target: Target,
        /// The cases [default: cases.yaml beside the module]
        #[arg(long, value_name = "FILE")]
        cases: Option<PathBuf>,
        /// A call from `tenon policy logs --failed-call` or `tenon run --record-dir`, to run instead of the cases
        #[arg(long, value_name = "FILE", conflicts_with = "cases")]
        replay: Option<PathBuf>,
        /// Build and test a project again whenever one of its files changes
        #[arg(long, conflicts_with = "replay")]
        watch: bool,
    },
    /// Show what a policy would change in a snapshot or in the cluster, without applying it
    Try(try_out::Args),
    /// Show a running policy's log lines, failures and last answers
    Logs(logs::Args),
    /// Show a policy's name, digest, hooks and settings
    Inspect {
        #[command(flatten)]
        target: Target,
        #[arg(short, long, value_enum, default_value = "table")]
        output: Format,
    },
    /// Publish a policy to an OCI registry, with the credentials of `docker login`
    Push {
        /// A project's folder or a .wasm file
        policy: PathBuf,
        /// Such as oci://registry.example.com/team/policy:v1
        reference: String,
        #[command(flatten)]
        sandbox: SandboxArgs,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// A project's folder, a .wasm file, builtin:NAME or oci://REF
    #[arg(default_value = ".")]
    policy: PathBuf,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::New { dir, lang } => new::create(&dir, lang),
        Command::Build { dir, sandbox } => {
            Target { policy: dir.clone(), sandbox }.build()?;
            output::print(&format!("{}\n", module_path(&dir).display()))
        }
        Command::Test { target, replay: Some(call), .. } => test::replay(&target.load()?.0, &call),
        Command::Test { target, cases, watch: false, .. } if is_manifest(&target.policy) => {
            project::check_fresh(&target.policy.with_file_name("."))?;
            let mut input = tenon_manifests::Input::new(tenon_manifests::embedded_catalog());
            input.read_paths(std::slice::from_ref(&target.policy))?;
            let version = crate::plan::sole_policy(&input, &target.sandbox.sandbox()?)?;
            let cases = cases.unwrap_or_else(|| target.policy.with_file_name("cases.yaml"));
            test::run_cases(&version.module, &cases, Some(&version))
        }
        Command::Test { target, cases, watch, .. } => {
            let beside = target.policy.exists().then(|| module_path(&target.policy).with_file_name("cases.yaml"));
            let missing =
                || Failure::Input(format!("{} comes with no cases; pass --cases FILE", target.policy.display()));
            if !watch {
                return test::run_cases(&target.load()?.0, &cases.or(beside).ok_or_else(missing)?, None);
            }
            let cases = cases.or(beside).filter(|_| target.policy.is_dir());
            let cases = cases.ok_or_else(|| Failure::Input("--watch needs a project's folder".into()))?;
            project::watch(&target.policy, &cases, || test::run_cases(&*target.build()?, &cases, None))
        }
        Command::Try(args) => try_out::run(&args),
        Command::Logs(args) => logs::run(args),
        Command::Inspect { target, output } => inspect(&target.load()?.0, output),
        Command::Push { policy, reference, sandbox } => {
            let artifact = sandbox::artifact(reference.trim_start_matches("oci://")).map_err(Failure::Input)?;
            let (_, bytes) = Target { policy, sandbox }.load()?;
            output::print(&(block_on(artifact.push(bytes)).map_err(Failure::Other)? + "\n"))
        }
    }
}

fn is_manifest(target: &Path) -> bool {
    target.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it.eq_ignore_ascii_case(known)))
}

fn module_path(target: &Path) -> PathBuf {
    if target.is_dir() { target.join(MODULE_FILE) } else { target.to_owned() }
}

impl Target {
    /// A module that the sandbox refuses has not been built.
    fn build(&self) -> Result<Arc<Module>, Failure> {
        build::build(&self.policy)?;
        Ok(self.load()?.0)
    }

    fn load(&self) -> Result<(Arc<Module>, Vec<u8>), Failure> {
        let name = self.policy.to_string_lossy();
        let bytes = if let Some(built_in) = name.strip_prefix("builtin:") {
            sources::built_in(built_in).map_err(Failure::Input)?.to_vec()
        } else if let Some(reference) = name.strip_prefix("oci://") {
            block_on(sandbox::artifact(reference).map_err(Failure::Input)?.pull(&Default::default()))
                .map_err(Failure::Other)?
        } else if self.policy.is_dir() && !module_path(&self.policy).exists() {
            return Err(Failure::Input(format!("{name} has no {MODULE_FILE}; run `tenon policy build {name}` first")));
        } else {
            project::check_fresh(&self.policy)?;
            sources::read_file(&module_path(&self.policy)).map_err(Failure::Input)?
        };
        let module = self
            .sandbox
            .sandbox()?
            .load(&bytes)
            .map_err(|message| Failure::Input(format!("{}: {message}", module_path(&self.policy).display())))?;
        Ok((module, bytes))
    }
}

fn inspect(module: &Module, format: Format) -> Result<(), Failure> {
    let about = &module.description;
    if format == Format::Json {
        let setting = |it: &tenon_policy::wit::Setting| serde_json::json!({ "name": it.name, "kind": it.kind, "required": it.required, "description": it.description });
        let document = serde_json::json!({
            "name": about.name, "version": about.version, "summary": about.summary, "digest": module.digest, "bytes": module.bytes,
            "hooks": about.hooks, "reads": about.reads, "settings": Vec::from_iter(about.settings.iter().map(setting)),
        });
        return output::print(&format!("{document:#}\n"));
    }
    let list = |items: &[String]| if items.is_empty() { "nothing".into() } else { items.join(", ") };
    let facts = format!(
        "{} {}\n{}\n\nDigest: {}\nSize:   {} bytes\nHooks:  {}\nReads:  {}\n",
        about.name,
        about.version,
        about.summary,
        module.digest,
        module.bytes,
        list(&about.hooks),
        list(&about.reads)
    );
    let rows = about.settings.iter().map(|it| {
        [it.name.clone(), it.kind.clone(), if it.required { "yes" } else { "no" }.into(), it.description.clone()]
    });
    let settings = if about.settings.is_empty() {
        String::new()
    } else {
        format!("\n{}", output::table(["SETTING", "KIND", "REQUIRED", "DESCRIPTION"], rows))
    };
    output::print(&(facts + &settings))
}
