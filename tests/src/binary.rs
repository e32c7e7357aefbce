//! The `tenon` binary, run as a user runs it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are inside the repository")
}

/// The folder of the profile that the tests were built with, such as `target/debug`.
pub fn profile_folder() -> PathBuf {
    let test = std::env::current_exe().expect("a test knows its own path");
    test.ancestors().nth(2).expect("tests are built two levels below the profile's folder").to_owned()
}

pub fn tenon_path() -> PathBuf {
    let path = profile_folder().join("tenon");
    assert!(path.exists(), "{} is missing; run `cargo build --workspace`, or use tests/run", path.display());
    path
}

/// Tests share one cache of compiled policies, and never touch the user's.
pub fn tenon() -> Command {
    let mut command = Command::new(tenon_path());
    command.env("TENON_CACHE_DIR", profile_folder().join("policy-cache"));
    command
}

#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end, with `input` on its standard input.
pub fn finish(command: &mut Command, input: &str) -> Finished {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let output = std::thread::scope(|scope| {
        // A command that fails early closes the pipe; its status tells the story.
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().expect("the command's output is readable")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Finished { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Finished {
    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "the command failed:\n{}{}", self.stdout, self.stderr);
        self.stdout
    }
}
