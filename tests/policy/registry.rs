//! Pushes to and pulls from a real registry on loopback.

use base64::Engine;
use serde_json::{Value, json};
use tenon_policy::{digest, sources};
use tenon_tests::binary::{Finished, finish};
use tenon_tests::registry::{PASSWORD, Registry, USER};

use super::support::cli::{self, assert_fails, inspect, policy, tenon};
use super::support::objects::*;

const FILTER: &str = "builtin:instance-filter";

fn manifest_digest(pinned: &str) -> &str {
    pinned.split_once('@').unwrap().1
}

#[test]
fn a_pushed_policy_is_pulled_by_tag_and_by_digest() {
    let registry = Registry::start();
    let pinned = registry.push(FILTER, "shop/types:v1");
    assert!(pinned.starts_with(&registry.reference("shop/types@sha256:")), "{pinned}");
    for reference in [registry.reference("shop/types:v1"), pinned] {
        assert_eq!(inspect(&reference), inspect(FILTER));
        let policy = team("shop", "types", spec(&reference, json!({ "allow": ["m5.*"] })));
        assert_eq!(cli::launched_type(cli::plan(&[web("shop"), policy])), "m5.large");
    }
}

#[test]
fn a_moved_tag_is_followed_and_a_digest_is_not() {
    let registry = Registry::start();
    let (pinned, tag) = (registry.push(FILTER, "shop/policy:live"), registry.reference("shop/policy:live"));
    assert_eq!(inspect(&tag)["name"], "instance-filter");
    registry.push("builtin:consolidation-guard", "shop/policy:live");
    assert_eq!(inspect(&tag)["name"], "consolidation-guard");
    assert_eq!(inspect(&pinned)["name"], "instance-filter");
}

#[test]
fn a_tampered_layer_is_refused() {
    let registry = Registry::start();
    registry.push(FILTER, "shop/types:v1");
    let mut module = sources::built_in("instance-filter").unwrap().to_vec();
    let layer = registry.blob_path(&digest(&module));
    // A change of wording leaves a valid module of the same size.
    let word = module.windows(6).position(|bytes| bytes == b"Allows").unwrap();
    module[word] = b'a';
    std::fs::write(layer, module).unwrap();
    assert_fails(&policy(&["inspect", &registry.reference("shop/types:v1")]), 1, "digest");
}

#[test]
fn a_tampered_manifest_is_refused() {
    let registry = Registry::start();
    let (pinned, other) = (registry.push(FILTER, "shop/policy:v1"), registry.push("builtin:pricing", "shop/policy:v2"));
    std::fs::copy(registry.blob_path(manifest_digest(&other)), registry.blob_path(manifest_digest(&pinned))).unwrap();
    assert_fails(&policy(&["inspect", &pinned]), 1, "digest");
}

fn logged_in(auths: Value, arguments: &[&str]) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.json"), json!({ "auths": auths }).to_string()).unwrap();
    finish(tenon().env("DOCKER_CONFIG", folder.path()).arg("policy").args(arguments), "")
}

#[test]
fn a_private_registry_needs_its_own_credentials() {
    let registry = Registry::start_with_auth();
    let (host, reference) = (registry.host(), registry.reference("shop/types:v1"));
    assert_fails(&policy(&["push", FILTER, &reference]), 1, "credentials");
    registry.push(FILTER, "shop/types:v1");

    let pull = |auths| logged_in(auths, &["inspect", &reference]);
    let joined = base64::prelude::BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}"));
    pull(json!({ &host: { "username": USER, "password": PASSWORD } })).success();
    pull(json!({ format!("http://{host}/v2/"): { "auth": joined } })).success();
    for auths in [
        json!({}),
        json!({ &host: { "username": USER, "password": "wrong" } }),
        json!({ "other.example": { "auth": joined } }),
    ] {
        assert_fails(&pull(auths), 1, "credentials");
    }
}

#[test]
fn only_a_working_policy_is_pushed() {
    let registry = Registry::start();
    let reference = registry.reference("shop/types:v1");
    assert_fails(&policy(&["push", "Cargo.toml", &reference]), 2, "not a WebAssembly module");
    assert_fails(&policy(&["inspect", &reference]), 1, "cannot pull");
}

#[test]
fn a_pull_fails_while_the_registry_is_down() {
    let mut registry = Registry::start();
    let pinned = registry.push(FILTER, "shop/types:v1");
    registry.stop();
    assert_fails(&policy(&["inspect", &pinned]), 1, "cannot pull");
    registry.resume();
    assert_eq!(inspect(&pinned)["name"], "instance-filter");
}
