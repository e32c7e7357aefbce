//! `tenon policy build`: runs the toolchain that a project's marker file calls for.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::failure::Failure;
use crate::output;

struct Toolchain {
    marker: &'static str,
    command: &'static str,
    environment: &'static [(&'static str, &'static str)],
    install: &'static str,
    /// Turns the command's output into `policy.wasm`, where it does not write that itself.
    finish: fn(&Path, &str) -> Result<(), String>,
}

const TOOLCHAINS: [Toolchain; 5] = [
    Toolchain {
        marker: "Cargo.toml",
        command: "cargo build --release --target wasm32-unknown-unknown --message-format json-render-diagnostics",
        environment: &[],
        install: "install Rust, then run `rustup target add wasm32-unknown-unknown`",
        finish: copy_cargo_artifact,
    },
    Toolchain {
        marker: "pyproject.toml",
        command: "componentize-py -d wit -w policy componentize -p . -p sdk tenon_component -o policy.wasm",
        environment: &[],
        install: "run `pip install componentize-py`",
        finish: |_, _| Ok(()),
    },
    Toolchain {
        marker: "package.json",
        command: "jco componentize policy.js --bundle --bundle-config sdk/bundle.js --wit wit -n policy --backend qjs --backend-qjs-disable-async -o policy.wasm",
        environment: &[],
        install: "run `npm install` in the project",
        finish: |_, _| Ok(()),
    },
    Toolchain {
        marker: "go.mod",
        command: "go build -buildmode=c-shared -buildvcs=false -trimpath -o policy.core.wasm .",
        environment: &[("GOOS", "wasip1"), ("GOARCH", "wasm")],
        install: "install Go",
        finish: wrap_go_output,
    },
    Toolchain {
        marker: "Makefile",
        command: "make",
        environment: &[],
        install: "install make, Zig (`pip install ziglang==0.17.1`) and wit-bindgen (`cargo install --locked wit-bindgen-cli@0.63.0`)",
        finish: |_, _| Ok(()),
    },
];

/// Makes the project's `policy.wasm`.
pub fn build(dir: &Path) -> Result<(), Failure> {
    let Some(toolchain) = TOOLCHAINS.iter().find(|toolchain| dir.join(toolchain.marker).is_file()) else {
        let markers = TOOLCHAINS.map(|toolchain| toolchain.marker).join(", ");
        return Err(Failure::Input(format!(
            "{} has none of {markers}; name a project's folder, or make one with `tenon policy new`",
            dir.display()
        )));
    };
    let entry = if dir.join("policy.ts").is_file() { "policy.ts" } else { "policy.js" };
    let mut words = toolchain.command.split(' ').map(|word| if word == "policy.js" { entry } else { word });
    let name = words.next().unwrap_or_default();
    let local = ["node_modules/.bin", ".venv/bin"]
        .iter()
        .filter_map(|folder| std::path::absolute(dir.join(folder).join(name)).ok())
        .find(|path| path.exists());
    let mut command = Command::new(local.unwrap_or_else(|| name.into()));
    let ran = command
        .args(words)
        .envs(toolchain.environment.iter().copied())
        .current_dir(dir)
        .stderr(Stdio::inherit())
        .output();
    let ran = ran.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Failure::Other(format!("{name} is not installed; {}", toolchain.install)),
        _ => Failure::Other(format!("cannot run {name}: {error}")),
    })?;
    let stdout = String::from_utf8_lossy(&ran.stdout);
    if !ran.status.success() {
        stdout.lines().filter(|line| !line.starts_with('{')).for_each(|line| output::note(name, line));
        return Err(Failure::Other(format!(
            "{name} failed ({}); fix the errors above, or if the toolchain is incomplete, {}",
            ran.status, toolchain.install
        )));
    }
    (toolchain.finish)(dir, &stdout).map_err(Failure::Other)?;
    let module = dir.join(MODULE_FILE);
    // A toolchain that finds nothing to do leaves the old time, which would pass for a stale module.
    let touched = std::fs::File::open(&module).and_then(|file| file.set_modified(std::time::SystemTime::now()));
    touched.map_err(|_| Failure::Other(format!("{name} made no {}; have it write that file", module.display())))
}

/// Cargo says where it put the module, which in a workspace is not below the project.
fn copy_cargo_artifact(dir: &Path, messages: &str) -> Result<(), String> {
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let files = messages.flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
    let module = files.filter_map(|file| file.as_str().map(str::to_owned)).rfind(|file| file.ends_with(".wasm"));
    let module = module.ok_or("cargo made no .wasm file; set crate-type = [\"cdylib\"] under [lib]")?;
    std::fs::read(module)
        .and_then(|bytes| std::fs::write(dir.join(MODULE_FILE), bytes))
        .map_err(|error| format!("cannot write {MODULE_FILE}: {error}"))
}

fn wrap_go_output(dir: &Path, _: &str) -> Result<(), String> {
    let core = dir.join("policy.core.wasm");
    let bytes = std::fs::read(&core)
        .and_then(|bytes| std::fs::remove_file(&core).map(|()| bytes))
        .map_err(|error| format!("cannot read Go's output: {error}"))?;
    let wit = std::fs::read_to_string(dir.join("wit/policy.wit"))
        .map_err(|error| format!("cannot read wit/policy.wit: {error}"))?;
    std::fs::write(dir.join(MODULE_FILE), tenon_policy::wrap_go_module(bytes, &wit)?)
        .map_err(|error| format!("cannot write {MODULE_FILE}: {error}"))
}

/// What `build` makes in a project's folder.
pub(super) const MODULE_FILE: &str = "policy.wasm";
