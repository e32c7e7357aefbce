//! Compiles in a child process, since a store's limits do not cover compilation, and caches the result.

use std::hash::{Hash, Hasher};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use rustix::process::{Resource, Rlimit, setrlimit};
use wasmtime::Engine;
use wasmtime::component::Component;
use wit_component::{ComponentEncoder, StringEncoding};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::engine::{SandboxOptions, engine};
use crate::limits;

pub const COMPILE_COMMAND: &str = "compile-module";

/// The cache drops its oldest files beyond this.
const CACHE_BYTES: u64 = 2 << 30;

/// The child's side: reads a module from standard input, and writes its compiled form to standard output.
pub fn compile_stdin() -> Result<(), String> {
    // Decisions come before compilation. Threads inherit this.
    let _ = rustix::process::nice(5);
    // Two whatever the machine, so that the memory limit means the same everywhere. They start before the limit is set,
    // since a thread that could not start would look like a fault of the module.
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global().map_err(|error| error.to_string())?;
    let limit = |amount| Rlimit { current: Some(amount), maximum: Some(amount) };
    // These fail only where the limit is lower already.
    let _ = setrlimit(Resource::Data, limit(limits::compile_memory_bytes()));
    let _ = setrlimit(Resource::Core, limit(0));
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    let is_core_module = bytes.get(6..8) == Some(&[0, 0]);
    // The encoder panics on a module that is cut short.
    wasmparser::Parser::new(0)
        .parse_all(&bytes)
        .try_for_each(|part| part.map(drop))
        .map_err(|error| format!("it is damaged or cut short: {error}"))?;
    if is_core_module {
        if let Some(function) = wasi_import(&bytes) {
            let remedy = "remove printf and the rest of stdio, and call the host's log instead";
            return Err(format!("it calls WASI's {function}, which a core module may not; {remedy}"));
        }
        bytes = ComponentEncoder::default()
            .validate(true)
            .module(&bytes)
            .and_then(|mut encoder| encoder.encode())
            .map_err(|error| format!("{error:#}"))?;
    }
    let compiled = engine().precompile_component(&bytes).map_err(|error| format!("{error:#}"))?;
    std::io::stdout().write_all(&compiled).and_then(|()| std::io::stdout().flush()).map_err(|error| error.to_string())
}

fn wasi_import(core_module: &[u8]) -> Option<&str> {
    use wasmparser::{Parser, Payload};
    Parser::new(0).parse_all(core_module).find_map(|part| {
        let Ok(Payload::ImportSection(section)) = part else { return None };
        section.into_imports().flatten().find(|it| it.module == "wasi_snapshot_preview1").map(|it| it.name)
    })
}

/// Makes a component of what Go's compiler gives: a core module that names no world and uses WASI preview 1.
/// `wit` is the project's own copy, which its SDK was made from.
pub fn wrap_go_module(mut module: Vec<u8>, wit: &str) -> Result<Vec<u8>, String> {
    use wasi_preview1_component_adapter_provider::{
        WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER as ADAPTER,
    };
    let mut resolve = wit_parser::Resolve::default();
    let wrapped = resolve.push_str("policy.wit", wit).and_then(|package| {
        let world = resolve.select_world(&[package], Some("policy"))?;
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        ComponentEncoder::default().validate(true).module(&module)?.adapter(NAME, ADAPTER)?.encode()
    });
    wrapped.map_err(|error| format!("{error:#}"))
}

pub(super) fn component(
    engine: &Engine,
    options: &SandboxOptions,
    digest: &str,
    bytes: &[u8],
) -> Result<Component, String> {
    let entry = options.cache.as_deref().and_then(|folder| cache_entry(engine, folder, digest));
    let compiled = match entry.as_deref().and_then(read_cached) {
        Some(cached) => cached,
        None => {
            let compiled = run_compiler(options, bytes)?;
            if let Some(Err(error)) = entry.map(|entry| write_cached(&entry, &compiled)) {
                tracing::warn!(%error, "cannot cache a compiled policy");
            }
            compiled
        }
    };
    // SAFETY: these bytes came from `precompile_component` in Tenon's own child process, directly or
    // through a checksummed file in a folder that only this user can write.
    #[allow(unsafe_code)]
    unsafe { Component::deserialize(engine, &compiled) }
        .map_err(|error| format!("cannot load the compiled module: {error:#}"))
}

fn run_compiler(options: &SandboxOptions, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(&options.compiler);
    // The child gets no credentials. Memory that its allocator commits in advance would count towards its limit.
    command
        .arg(COMPILE_COMMAND)
        .env_clear()
        .envs([("MIMALLOC_ARENA_EAGER_COMMIT", "0"), ("MIMALLOC_PAGE_COMMIT_ON_DEMAND", "1")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .map_err(|error| format!("cannot start {} to compile it: {error}", options.compiler.display()))?;
    let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err("cannot talk to the compiler".into());
    };
    let (compiled, complaint) = std::thread::scope(|scope| {
        let (done, finished) = mpsc::channel();
        // A child that dies early closes its pipes; its status tells the story.
        scope.spawn(move || stdin.write_all(bytes));
        scope.spawn(move || {
            let mut compiled = Vec::new();
            done.send(stdout.take(limits::COMPILED_BYTES as u64 + 1).read_to_end(&mut compiled).map(|_| compiled))
        });
        let complaint = scope.spawn(move || {
            let mut complaint = Vec::new();
            let _ = stderr.read_to_end(&mut complaint);
            limits::one_line(String::from_utf8_lossy(&complaint).trim_start_matches("error: "))
        });
        let compiled = finished.recv_timeout(options.compile_time).inspect_err(|_| drop(child.kill()));
        (compiled, complaint.join().unwrap_or_default())
    });
    match (compiled, child.wait()) {
        (Ok(Ok(compiled)), _) if compiled.len() > limits::COMPILED_BYTES => {
            Err(format!("it compiles to more than {} MiB; make the module smaller", limits::COMPILED_BYTES >> 20))
        }
        (Ok(Ok(compiled)), Ok(status)) if status.success() => Ok(compiled),
        (Err(_), _) => Err(format!("it took more than {:?} to compile; make the module smaller", options.compile_time)),
        (_, Ok(status)) if status.code().is_none() => Err(format!(
            "the compiler was stopped ({status}), most likely at its limit of {} MiB; make the module smaller, or raise the container's memory limit",
            limits::compile_memory_bytes() >> 20
        )),
        _ if complaint.starts_with("it calls WASI") => Err(complaint),
        _ => Err(format!("it is not a valid policy module ({complaint}); rebuild it with `tenon policy build`")),
    }
}

/// `None` when the folder cannot be made, or others could write to it.
fn cache_entry(engine: &Engine, folder: &Path, digest: &str) -> Option<PathBuf> {
    let refuse = |why: &str| tracing::warn!(folder = %folder.display(), why, "compiled policies are not cached");
    let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| folder.metadata());
    let metadata = made.inspect_err(|error| refuse(&error.to_string())).ok()?;
    let mut compatibility = Xxh3Default::new();
    engine.precompile_compatibility_hash().hash(&mut compatibility);
    let private = metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0;
    if !private {
        refuse("other users can write to the folder; give --cache-dir a subfolder of it");
    }
    private.then(|| folder.join(format!("{}-{:016x}.cwasm", digest.replace(':', "-"), compatibility.finish())))
}

fn read_cached(entry: &Path) -> Option<Vec<u8>> {
    let mut bytes = std::fs::read(entry).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(16)?);
    (checksum == xxh3_128(&bytes).to_le_bytes()).then_some(bytes)
}

fn write_cached(entry: &Path, compiled: &[u8]) -> std::io::Result<()> {
    let folder = entry.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(compiled)?;
    file.write_all(&xxh3_128(compiled).to_le_bytes())?;
    file.persist(entry)?;

    let entries = std::fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "cwasm"));
    let mut files: Vec<_> = entries
        .filter_map(|entry| entry.metadata().ok().map(|it| (std::cmp::Reverse(it.mtime()), it.len(), entry.path())))
        .collect();
    files.sort();
    let mut total = 0;
    for (_, bytes, path) in files {
        total += bytes;
        if total > CACHE_BYTES {
            std::fs::remove_file(path)?;
        }
    }
    Ok(())
}
