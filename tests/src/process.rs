//! Servers that live as long as a test, and waiting for them.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

/// Only a bound on a test that has already failed: no test is about speed. `TENON_PATIENCE` gives seconds.
fn patience() -> Duration {
    Duration::from_secs(std::env::var("TENON_PATIENCE").ok().and_then(|seconds| seconds.parse().ok()).unwrap_or(240))
}

/// A child process with a log. Dropping it kills it.
pub struct Server {
    child: Child,
    log: PathBuf,
    shown_on_failure: usize,
}

impl Server {
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let file = File::options().create(true).append(true).open(log).expect("the log can be created");
        let stdout = file.try_clone().expect("the log can be shared");
        let spawned = command.stdin(Stdio::null()).stdout(stdout).stderr(file).spawn();
        let child =
            spawned.unwrap_or_else(|error| panic!("cannot start {:?} ({error}); use tests/run", command.get_program()));
        Self { child, log: log.to_owned(), shown_on_failure: 3 }
    }

    /// Sets how many lines of its log a failing test shows.
    #[must_use]
    pub fn showing(mut self, lines: usize) -> Self {
        self.shown_on_failure = lines;
        self
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn resident_mib(&self) -> u64 {
        let size = crate::binary::finish(Command::new("ps").args(["-o", "rss=", "-p", &self.id().to_string()]), "");
        size.success().trim().parse::<u64>().expect("ps prints kibibytes") / 1024
    }

    pub fn signal(&self, name: &str) {
        crate::binary::finish(Command::new("kill").args([&format!("-{name}"), &self.id().to_string()]), "").success();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().is_ok_and(|status| status.is_none())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            let tail = &lines[lines.len().saturating_sub(self.shown_on_failure)..];
            eprintln!("--- the end of {}\n{}", self.log.display(), tail.join("\n"));
        }
    }
}

/// Loopback ports that were free a moment ago. They are below those that the kernel hands out, and this process
/// gives none twice, so tests that run side by side do not take each other's.
pub fn free_ports<const N: usize>() -> [u16; N] {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(fastrand::u16(10_000..30_000)));
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed)).filter(is_free);
    [(); N].map(|()| ports.next().expect("the search has no end"))
}

/// Waits until the port is open.
#[track_caller]
pub fn connect(port: u16) -> TcpStream {
    wait_for("the port", || TcpStream::connect(("127.0.0.1", port)).map_err(|error| error.to_string()))
}

/// The whole response to a request such as `GET /metrics`, once the port is open.
#[track_caller]
pub fn http(port: u16, line: &str, body: &str) -> String {
    let mut stream = connect(port);
    let (request, mut response) = (
        format!(
            "{line} HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        ),
        String::new(),
    );
    stream
        .write_all(request.as_bytes())
        .and_then(|()| stream.read_to_string(&mut response))
        .expect("the server answers");
    response
}

/// Polls until `probe` gives a value. Its error says how things stand, for when the wait is in vain.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        let asked = Instant::now();
        match probe() {
            Ok(value) => return value,
            Err(state) if started.elapsed() > patience() => panic!("waited in vain for {what}: {state}"),
            // A dear probe must leave the processor to what it waits for.
            Err(_) => std::thread::sleep(Duration::from_millis(200).max(asked.elapsed())),
        }
    }
}

/// A probe's result, for a condition with no value.
pub fn holds(condition: bool, state: impl std::fmt::Debug) -> Result<(), String> {
    if condition { Ok(()) } else { Err(format!("{state:?}")) }
}
