//! What a policy may use. `docs/policies/sandbox.md` lists these for users.

use std::time::Duration;

use crate::limits;

pub const MODULE_BYTES: usize = 32 << 20;
pub const CONFIG_BYTES: usize = 64 << 10;
/// The keys and values of all of a policy's `dataFrom` ConfigMaps.
pub const DATA_BYTES: usize = 1 << 20;
/// Over all of an instance's memories and tables.
pub const MEMORY_BYTES: usize = 64 << 20;
pub const STACK_BYTES: usize = 512 << 10;
/// The size of one answer, or of one call to the host.
pub const TRANSFER_BYTES: usize = 4 << 20;
/// A call's log, and apart from that its standard output and error.
pub const LOG_BYTES: usize = 64 << 10;
/// Of what a call printed, only the last lines are kept.
pub const PRINTED_LINES: usize = 256;
/// Longer reasons and error messages are cut.
pub const MESSAGE_BYTES: usize = 1024;
pub const TIERS: usize = 64;
/// Interpreters hold a handful of WASI handles.
pub const HANDLES: usize = 1024;

/// Fuel, which is about one unit per instruction, is the limit that repeats exactly.
pub const FUEL: u64 = 1_000_000_000;
/// Interpreters spend about 160 million on one pass over the whole catalog.
pub const FUEL_PER_SELECTION: u64 = 250_000_000;
pub const FUEL_PER_PERMISSION: u64 = 10_000_000;
/// The backstop for work that fuel does not count.
pub const DEADLINE: Duration = Duration::from_secs(2);

/// A forecast of a workload's hours covers so many days, with at most so many questions.
pub const FORECAST_DAYS: i32 = 16;
pub const FORECAST_STEPS: usize = 128;
/// All the questions of one forecast together.
pub const FORECAST_FUEL: u64 = 2 * FUEL;

/// A call that has run this long no longer keeps other namespaces from its thread.
pub const SLOW_CALL: Duration = Duration::from_millis(100);
/// How many such calls may run beside the others, each with its memory.
pub const SLOW_CALLS: usize = 8;

/// A Python policy compiles to 40 MB.
pub const COMPILED_BYTES: usize = 256 << 20;
const COMPILE_MEMORY_BYTES: u64 = 2 << 30;
pub const COMPILE_TIME: Duration = Duration::from_secs(120);

pub const POLICIES_PER_NAMESPACE: usize = 16;
/// In the operator, a namespace's calls may take this long in each minute.
pub const NAMESPACE_TIME_PER_MINUTE: Duration = Duration::from_secs(10);
/// A failing policy rests for a second, and twice as long after each further failure, up to this.
pub const LONGEST_BACKOFF: Duration = Duration::from_secs(300);
/// A policy rests for a whole namespace once this many of its workloads make it fail.
pub const FAILING_WORKLOADS: usize = 16;
/// The calls that may wait for one namespace's policies. Beyond that the oldest is dropped, and is asked again later.
pub const QUEUED_CALLS: usize = 4096;
/// A platform policy rests for all namespaces once this many begin to fail with no success between.
pub const FAILING_NAMESPACES: u32 = 3;

/// What one compilation may use. Past a container's limit the kernel would end the operator too, so two compilations
/// leave it a quarter of that.
pub(crate) fn compile_memory_bytes() -> u64 {
    let files = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limit = files.iter().find_map(|file| std::fs::read_to_string(file).ok()?.trim().parse::<u64>().ok());
    limit.map_or(COMPILE_MEMORY_BYTES, |limit| COMPILE_MEMORY_BYTES.min(limit / 8 * 3))
}

/// A guest's words, made safe for one line of a log or an Event.
pub(crate) fn one_line(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MESSAGE_BYTES)];
    let mut line: String = kept.trim().chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    line.extend((kept.len() < text.len()).then_some('…'));
    line
}

pub(crate) fn too_large() -> String {
    format!("the module is larger than {} MiB; make it smaller", limits::MODULE_BYTES >> 20)
}
