//! The wasmtime engine, and the way from a module's bytes to something that can be called.

pub(crate) mod bindings;
mod compile;
mod engine;
mod guest;
mod module;

use std::sync::{Arc, Mutex, Weak};

use ahash::AHashMap;
use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Linker;

pub use self::compile::{COMPILE_COMMAND, compile_stdin, wrap_go_module};
pub use self::engine::SandboxOptions;
use self::engine::{TICK, engine};
use self::guest::Guest;
pub use self::module::Module;
use crate::limits::{self, too_large};
use crate::lock::lock;

pub struct Sandbox {
    engine: Engine,
    linker: Linker<Guest>,
    options: SandboxOptions,
    /// By digest. The inner lock makes policies that share a module wait for one compilation.
    modules: Mutex<AHashMap<String, Arc<Mutex<Weak<Module>>>>>,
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

    /// The module, if it is in use already. It never waits for a compilation.
    pub fn loaded(&self, bytes: &[u8]) -> Option<Arc<Module>> {
        let digest = digest(bytes);
        let slot = lock(&self.modules).get(&digest)?.clone();
        slot.try_lock().ok()?.upgrade()
    }

    /// Compiles a component, or a core module made with wit-bindgen. It blocks, for seconds if the module is large.
    pub fn load(&self, bytes: &[u8]) -> Result<Arc<Module>, String> {
        if bytes.len() > limits::MODULE_BYTES {
            return Err(too_large());
        }
        if !bytes.starts_with(b"\0asm") {
            return Err(
                "this is not a WebAssembly module; point at the .wasm file that `tenon policy build` makes".into()
            );
        }
        let digest = digest(bytes);
        let slot = {
            let mut modules = lock(&self.modules);
            modules.retain(|_, slot| Arc::strong_count(slot) > 1 || lock(slot).strong_count() > 0);
            modules.entry(digest.clone()).or_default().clone()
        };
        let mut slot = lock(&slot);
        if let Some(module) = slot.upgrade() {
            return Ok(module);
        }
        let component = compile::component(&self.engine, &self.options, &digest, bytes)?;
        let module = Arc::new(Module::new(&self.linker, &component, digest, bytes.len())?);
        *slot = Arc::downgrade(&module);
        Ok(module)
    }
}
