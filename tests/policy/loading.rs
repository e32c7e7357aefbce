//! Modules that are refused before they answer anything, and the cache of compiled ones.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tenon_model::PolicyId;
use tenon_policy::{Refusal, Sandbox, SandboxOptions, Trial, Version, limits, sources};
use tenon_tests::binary::{finish, repository};

use super::support::cli::{assert_fails, tenon, text};
use super::support::objects::*;
use super::support::scene::{NOW, SANDBOX, Scene};
use super::support::{assert_has, guests};

/// Why a team's module is refused, while another team gets its node.
#[track_caller]
fn refusal(module: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let policy = team("shop", "bad", spec(&format!("file:{}", text(file.path())), json!({})));
    let plan = Scene::new(&[web("shop"), web("tools"), policy]).plan();
    assert_eq!(plan.type_of("tools/web-0"), CHEAPEST);
    plan.why_pending("shop/web-0").into()
}

fn assembled(source: &str) -> Vec<u8> {
    wat::parse_str(source).unwrap()
}

fn small_guest() -> Vec<u8> {
    std::fs::read(repository().join("tests/guests/released/1.0.0.wasm")).unwrap()
}

#[test]
fn a_forbidden_import_is_named() {
    let http = r#"(component (import "wasi:http/outgoing-handler@0.2.0" (instance (export "handle" (func)))))"#;
    let reason = refusal(&assembled(http));
    assert_has(&reason, "imports something that policies may not use");
    assert_has(&reason, "wasi:http/outgoing-handler");
    assert_has(&refusal(&assembled(r#"(module (import "env" "system" (func)))"#)), "env");
}

#[test]
fn what_is_no_policy_is_refused() {
    let guest = small_guest();
    assert_has(&refusal(b""), "not a WebAssembly module");
    assert_has(&refusal(b"print('hello')"), "not a WebAssembly module");
    assert_has(&refusal(&guest[..guest.len() / 2]), "not a valid policy module");
    assert_has(&refusal(&assembled("(component)")), "does not export tenon:policy/metadata");
}

#[test]
fn an_oversized_module_is_refused() {
    let mut module = small_guest();
    module.resize(limits::MODULE_BYTES + 1, 0);
    assert_has(&refusal(&module), "larger than 32 MiB");
    assert_has(&SANDBOX.load(&module).err().unwrap(), "larger than 32 MiB");
}

#[test]
fn a_module_that_is_slow_to_compile_is_stopped() {
    // A hundred thousand loops take seconds.
    let function = format!("(func {})", "loop end ".repeat(50));
    let module = assembled(&format!("(component (core module {}))", function.repeat(2000)));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let finished = finish(tenon().args(["policy", "inspect", "--compile-timeout", "50ms"]).arg(file.path()), "");
    assert_fails(&finished, 2, "took more than 50ms to compile");
}

#[test]
fn limits_hold_while_a_config_is_checked() {
    for (misdeed, message) in [("churn", "units of fuel"), ("memoryBomb", "64 MiB"), ("sleep", "sleep")] {
        assert_has(&version(json!({ "misdeed": misdeed, "atLoad": true })).err().unwrap().message, message);
    }
}

fn version(config: serde_json::Value) -> Result<Version, Refusal> {
    let module = SANDBOX.load(&std::fs::read(guests::built("tests/guests/unruly")).unwrap()).unwrap();
    Version::new(
        PolicyId { namespace: Some("shop".into()), name: "unruly".into() },
        module,
        config.to_string().into(),
        Default::default(),
    )
}

#[test]
fn a_trial_finds_a_version_that_breaks_for_a_governed_workload_and_no_other() {
    let scene = Scene::new(&[web("shop"), deployment("shop", "api")]);
    let input = scene.cluster.plan_input();
    let trial = Trial { offered: &input.pool_offerings[0], pods: &input.pending, now: NOW };
    let failing_for = |owner: &str| version(json!({ "misdeed": "error", "owner": owner })).unwrap();
    let sound = version(json!({})).unwrap();
    assert_eq!(trial.run(&version(json!({ "misdeed": "refuse" })).unwrap(), &sound), Ok(()));
    assert_has(
        &trial.run(&failing_for("Deployment/web"), &sound).unwrap_err().to_string(),
        "spec.module: its instances hook failed a trial question about Deployment/web in shop",
    );
    assert_eq!(trial.run(&failing_for("Deployment/trial"), &sound), Ok(()));
    assert_eq!(trial.run(&failing_for("Deployment/web"), &failing_for("Deployment/web")), Ok(()));
}

/// One that can only use what the cache holds.
fn without_a_compiler(cache: &Path) -> Sandbox {
    let compiler = cache.join("no-compiler");
    Sandbox::new(SandboxOptions { compiler, cache: Some(cache.into()), compile_time: Duration::from_secs(1) })
}

#[test]
fn compiled_modules_are_cached_by_digest_unless_damaged_or_open_to_others() {
    let (folder, guest) = (tempfile::tempdir().unwrap(), small_guest());
    let cache = folder.path().join("cache");
    guests::sandbox(&cache).load(&guest).unwrap();
    let is_cached = |module: &[u8]| without_a_compiler(&cache).load(module).is_ok();
    assert!(is_cached(&guest));
    assert!(!is_cached(sources::built_in("pricing").unwrap()));

    std::fs::set_permissions(&cache, PermissionsExt::from_mode(0o777)).unwrap();
    assert!(!is_cached(&guest), "anybody could have put code there");
    std::fs::set_permissions(&cache, PermissionsExt::from_mode(0o700)).unwrap();

    let entry = cache.read_dir().unwrap().next().unwrap().unwrap().path();
    let mut compiled = std::fs::read(&entry).unwrap();
    compiled[5000] ^= 1;
    std::fs::write(&entry, compiled).unwrap();
    assert!(!is_cached(&guest));
    guests::sandbox(&cache).load(&guest).unwrap();
    assert!(is_cached(&guest), "a damaged entry is replaced");
}
