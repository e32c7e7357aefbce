//! Builds guests with their real toolchains, and compiles them as the operator does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tenon_policy::{Sandbox, SandboxOptions};

use crate::binary::{finish, profile_folder, repository, tenon, tenon_path};

/// An unoptimised compiler on a busy machine can pass the default.
pub const COMPILE_TIME: Duration = Duration::from_secs(1200);

/// The variable that `tests/tools/clippy` sets. Guests are built without it, as a user builds them.
pub const LINTER: &str = "RUSTC_WORKSPACE_WRAPPER";

/// Where the Rust guests share their compiled dependencies.
pub fn build_folder() -> PathBuf {
    profile_folder().with_file_name("guests")
}

/// For a `tenon` that builds.
pub fn with_toolchains(mut command: Command) -> Command {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let wasm_rust = std::env::var_os("TENON_WASM_RUST").filter(|folder| !folder.is_empty());
    let tools = wasm_rust.map(|folder| repository().join(folder)).into_iter().chain([repository().join(".tools/bin")]);
    command.env("PATH", std::env::join_paths(tools.chain(std::env::split_paths(&path))).unwrap());
    command.env("CARGO_TARGET_DIR", build_folder()).env_remove(LINTER);
    command
}

/// Runs `tenon policy build`, and returns the module's path.
#[track_caller]
pub fn build(project: &Path) -> PathBuf {
    finish(with_toolchains(tenon()).args(["policy", "build"]).arg(project), "").success().trim().into()
}

/// The module of a project in the repository, built once however many tests want it.
pub fn built(project: &str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<String, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
    let slot = BUILT.lock().unwrap().entry(project.into()).or_default().clone();
    slot.get_or_init(|| build(&repository().join(project))).clone()
}

pub fn sandbox(cache: &Path) -> Sandbox {
    Sandbox::new(SandboxOptions { compiler: tenon_path(), cache: Some(cache.into()), compile_time: COMPILE_TIME })
}
