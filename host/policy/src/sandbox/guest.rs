//! All that a guest can reach: a log, time-zone conversion, and a WASI with nothing behind it.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime::{Engine, ResourceLimiter, StoreContextMut, bail};
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock, WasiCtx, WasiCtxView, WasiView};

use super::bindings::tenon::policy::{host, types};
use crate::call::LogLine;
use crate::limits;

/// The state of one call.
pub(super) struct Guest {
    wasi: WasiCtx,
    handles: ResourceTable,
    output: MemoryOutputPipe,
    logs: Vec<LogLine>,
    logged_bytes: usize,
    memory_bytes: usize,
}

pub(super) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    host::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    types::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    // A sleep blocks the thread inside the host, where no deadline reaches it.
    linker.allow_shadowing(true);
    let mut clock = linker.instance("wasi:clocks/monotonic-clock@0.2.12")?;
    clock.func_wrap("now", |_, ()| Ok((HostMonotonicClock::now(&Frozen),)))?;
    clock.func_wrap("resolution", |_, ()| Ok((HostMonotonicClock::resolution(&Frozen),)))?;
    for name in ["subscribe-duration", "subscribe-instant"] {
        clock.func_wrap(
            name,
            |_: StoreContextMut<'_, Guest>, (_,): (u64,)| -> wasmtime::Result<(Resource<DynPollable>,)> {
                bail!("it tried to sleep, and a policy has no clock")
            },
        )?;
    }
    Ok(linker)
}

impl Guest {
    pub fn new() -> Self {
        let output = MemoryOutputPipe::new(limits::LOG_BYTES);
        // Generators that retry until they like a number need more than a constant.
        let noise = || {
            Deterministic::new(
                (0..64_u64).flat_map(|index| xxhash_rust::xxh3::xxh3_128(&index.to_le_bytes()).to_le_bytes()).collect(),
            )
        };
        let mut wasi = WasiCtx::builder();
        wasi.stdout(output.clone()).stderr(output.clone()).wall_clock(Frozen).monotonic_clock(Frozen);
        wasi.secure_random(noise()).insecure_random(noise()).insecure_random_seed(0).max_random_size(1 << 16);
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(limits::HANDLES);
        Self { wasi: wasi.build(), handles, output, logs: Vec::new(), logged_bytes: 0, memory_bytes: 0 }
    }

    /// What it logged, then what it printed.
    pub fn into_logs(mut self) -> Vec<LogLine> {
        let printed = self.output.contents();
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<&str> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = &lines[lines.len().saturating_sub(limits::PRINTED_LINES)..];
        self.logs.extend(last.iter().map(|line| LogLine { level: "output", message: limits::one_line(line) }));
        self.logs
    }

    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.memory_bytes = self.memory_bytes.saturating_add(bytes);
        if self.memory_bytes > limits::MEMORY_BYTES {
            bail!("it asked for more than {} MiB of memory", limits::MEMORY_BYTES >> 20);
        }
        Ok(true)
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

impl ResourceLimiter for Guest {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        256
    }

    /// Each reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        4
    }
}

impl types::Host for Guest {}

impl host::Host for Guest {
    fn log(&mut self, level: String, message: String) -> wasmtime::Result<()> {
        self.logged_bytes += message.len() + size_of::<LogLine>();
        if self.logged_bytes > limits::LOG_BYTES {
            bail!("it logged more than {} KiB in one call", limits::LOG_BYTES >> 10);
        }
        let level = ["debug", "warn", "error"].into_iter().find(|known| *known == level).unwrap_or("info");
        self.logs.push(LogLine { level, message: limits::one_line(&message) });
        Ok(())
    }

    fn to_civil(&mut self, at: i64, time_zone: String) -> wasmtime::Result<Result<host::CivilTime, String>> {
        Ok(zone(&time_zone).and_then(|zone| {
            let time = Timestamp::from_second(at).map_err(|error| error.to_string())?.to_zoned(zone);
            Ok(host::CivilTime {
                year: time.year().into(),
                month: time.month() as u8,
                day: time.day() as u8,
                hour: time.hour() as u8,
                minute: time.minute() as u8,
                second: time.second() as u8,
                weekday: time.weekday().to_monday_one_offset() as u8,
                offset_seconds: time.offset().seconds(),
                extra: Vec::new(),
            })
        }))
    }

    fn to_timestamp(&mut self, time: host::CivilTime, time_zone: String) -> wasmtime::Result<Result<i64, String>> {
        let [month, day, hour, minute, second] =
            [time.month, time.day, time.hour, time.minute, time.second].map(|part| part.min(127) as i8);
        let civil = DateTime::new(time.year.try_into().unwrap_or(i16::MAX), month, day, hour, minute, second, 0);
        Ok(zone(&time_zone).and_then(|zone| {
            civil
                .and_then(|civil| zone.to_timestamp(civil))
                .map(Timestamp::as_second)
                .map_err(|error| error.to_string())
        }))
    }
}

/// From the bundled database, so that answers do not depend on the machine and no name reaches a file.
fn zone(name: &str) -> Result<TimeZone, String> {
    jiff::tz::TimeZoneDatabase::bundled()
        .get(name)
        .map_err(|_| format!("unknown time zone {:?}; write an IANA name such as Europe/Paris", limits::one_line(name)))
}

struct Frozen;

impl HostWallClock for Frozen {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl HostMonotonicClock for Frozen {
    fn resolution(&self) -> u64 {
        1
    }

    /// Go's runtime refuses to start at zero.
    fn now(&self) -> u64 {
        1
    }
}
