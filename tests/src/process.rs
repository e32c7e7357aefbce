//! Servers that live as long as a test, and waiting for them.

use std::fs::File;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Only a bound on a test that has already failed: no test is about speed.
const PATIENCE: Duration = Duration::from_secs(240);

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

/// Loopback ports that were free a moment ago.
pub fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").expect("loopback has a free port"));
    listeners.map(|listener| listener.local_addr().expect("a listener has an address").port())
}

/// Polls until `probe` gives a value. Its error says how things stand, for when the wait is in vain.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        let asked = Instant::now();
        match probe() {
            Ok(value) => return value,
            Err(state) if started.elapsed() > PATIENCE => panic!("waited in vain for {what}: {state}"),
            // A dear probe must leave the processor to what it waits for.
            Err(_) => std::thread::sleep(Duration::from_millis(100).max(asked.elapsed())),
        }
    }
}

/// A probe's result, for a condition with no value.
pub fn holds(condition: bool, state: impl std::fmt::Debug) -> Result<(), String> {
    if condition { Ok(()) } else { Err(format!("{state:?}")) }
}
