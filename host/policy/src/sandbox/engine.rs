//! How wasmtime is set up, for the sandbox and for the process that compiles.

use std::path::PathBuf;
use std::time::Duration;

use wasmtime::{Config, Engine};

use crate::limits;

/// How often running calls are checked against their deadline.
pub(super) const TICK: Duration = Duration::from_millis(50);

pub struct SandboxOptions {
    /// A program that runs [`compile_stdin`] when given [`COMPILE_COMMAND`].
    pub compiler: PathBuf,
    /// Where to keep compiled modules. Whoever can write there can run code in this process.
    pub cache: Option<PathBuf>,
    pub compile_time: Duration,
}

pub(super) fn engine() -> Engine {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .epoch_interruption(true)
        .max_wasm_stack(limits::STACK_BYTES)
        .wasm_backtrace_max_frames(None);
    // The same question must get the same answer on every processor.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    Engine::new(&config).expect("the engine's settings are fixed and valid")
}
