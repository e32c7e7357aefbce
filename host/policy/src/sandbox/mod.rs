//! The wasmtime engine, and the way from a module's bytes to something that can be called.

pub(crate) mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "policy",
        imports: { default: trappable },
        additional_derives: [serde::Serialize, serde::Deserialize],
    });
}

mod compile;
mod guest;
mod module;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use ahash::AHashMap;
use sha2::{Digest, Sha256};
use wasmtime::component::Linker;
use wasmtime::{Config, Engine};

pub use self::compile::{COMPILE_COMMAND, compile_stdin, wrap_go_module};
use self::guest::Guest;
pub use self::module::Module;
use crate::limits;

/// How often running calls are checked against their deadline.
const TICK: Duration = Duration::from_millis(50);

pub struct SandboxOptions {
    /// A program that runs [`compile_stdin`] when given [`COMPILE_COMMAND`].
    pub compiler: PathBuf,
    /// Where to keep compiled modules. Whoever can write there can run code in this process.
    pub cache: Option<PathBuf>,
    pub compile_time: Duration,
}

pub struct Sandbox {
    engine: Engine,
    linker: Linker<Guest>,
    options: SandboxOptions,
    /// By digest. The inner lock makes policies that share a module wait for one compilation.
    modules: Mutex<AHashMap<String, Arc<Mutex<Weak<Module>>>>>,
}

fn engine() -> Engine {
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

/// `sha256:` and the hash in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

impl Sandbox {
    pub fn new(options: SandboxOptions) -> Self {
        let engine = engine();
        let ticking = engine.weak();
        std::thread::spawn(move || {
            while ticking.upgrade().inspect(Engine::increment_epoch).is_some() {
                std::thread::sleep(TICK);
            }
        });
        let linker = guest::linker(&engine).expect("the host's interfaces are fixed and valid");
        Self { engine, linker, options, modules: Mutex::default() }
    }

    /// Compiles a component, or a core module made with wit-bindgen. It blocks, for seconds if the module is large.
    pub fn load(&self, bytes: &[u8]) -> Result<Arc<Module>, String> {
        if bytes.len() > limits::MODULE_BYTES {
            return Err(crate::sources::too_large());
        }
        if !bytes.starts_with(b"\0asm") {
            return Err(
                "this is not a WebAssembly module; point at the .wasm file that `tenon policy build` makes".into()
            );
        }
        let digest = digest(bytes);
        let slot = {
            let mut modules = crate::set::lock(&self.modules);
            modules.retain(|_, slot| Arc::strong_count(slot) > 1 || crate::set::lock(slot).strong_count() > 0);
            modules.entry(digest.clone()).or_default().clone()
        };
        let mut slot = crate::set::lock(&slot);
        if let Some(module) = slot.upgrade() {
            return Ok(module);
        }
        let component = compile::component(&self.engine, &self.options, &digest, bytes)?;
        let module = Arc::new(Module::new(&self.linker, &component, digest, bytes.len())?);
        *slot = Arc::downgrade(&module);
        Ok(module)
    }
}
