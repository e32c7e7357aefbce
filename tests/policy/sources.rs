//! Modules in files and ConfigMaps, and the places that a policy may not reach.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use base64::Engine;
use serde_json::json;
use tempfile::TempDir;
use tenon_policy::sources::oci::Artifact;
use tenon_policy::sources::{FolderWatch, built_in, confine, read_file};

use super::support::objects::*;
use super::support::{assert_has, cli};

/// A folder with these files, each of which holds its own path.
fn folder_with(files: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let path = folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, file).unwrap();
    }
    folder
}

fn read(root: &Path, namespace: Option<&str>, path: &str) -> Result<String, String> {
    Ok(String::from_utf8(read_file(&confine(root, namespace, path)?)?).unwrap())
}

#[test]
fn a_path_stays_inside_its_folder() {
    let folder = folder_with(&["secret", "root/own", "root/shop/own", "root/shop/deep/own", "root/shop-2/own"]);
    let (secret, root) = (folder.path().join("secret"), folder.path().join("root"));
    assert_eq!(read(&root, Some("shop"), "./deep/own").unwrap(), "root/shop/deep/own");
    assert_eq!(read(&root, None, "own").unwrap(), "root/own");
    assert_eq!(read(&root, None, "shop/own").unwrap(), "root/shop/own");
    for path in ["../own", "../shop-2/own", "deep/../../own", "../../secret", "../secret", cli::text(&secret)] {
        assert_has(&read(&root, Some("shop"), path).unwrap_err(), "leaves the policy folder's shop/");
        assert_has(&read(&root, None, path).unwrap_err(), "leaves the policy folder");
    }
    assert_has(&read(&root, Some("shop"), "deep").unwrap_err(), "is not a file");
    assert_has(&read(&root, Some("blog"), "own").unwrap_err(), "has no file");
}

#[test]
fn a_link_that_leads_out_looks_like_a_missing_file() {
    let folder = folder_with(&["outside/secret", "root/own", "root/shop/own", "root/shop-2/own"]);
    let (outside, root) = (folder.path().join("outside"), folder.path().join("root"));
    let link = root.join("shop/link");
    let missing = read(&root, Some("shop"), "link").unwrap_err();
    for target in [outside.join("secret"), "../own".into(), "../shop-2/own".into(), "link".into()] {
        symlink(target, &link).unwrap();
        assert_eq!(read(&root, Some("shop"), "link").unwrap_err(), missing);
        std::fs::remove_file(&link).unwrap();
    }
    symlink("own", &link).unwrap();
    assert_eq!(read(&root, Some("shop"), "link").unwrap(), "root/shop/own");

    symlink(&outside, root.join("blog")).unwrap();
    assert_has(&read(&root, Some("blog"), "secret").unwrap_err(), "has no file");
    assert_has(&read(&root, None, "blog/secret").unwrap_err(), "has no file");
}

#[test]
fn a_mounted_config_map_is_followed_through_its_swap() {
    let folder = folder_with(&["..one/shop/policy", "..two/shop/policy"]);
    let root = folder.path();
    symlink("..one", root.join("..data")).unwrap();
    symlink("..data/shop", root.join("shop")).unwrap();
    let (changed, changes) = mpsc::channel();
    let _watch = FolderWatch::new(root, move || _ = changed.send(())).unwrap();
    assert_eq!(read(root, Some("shop"), "policy").unwrap(), "..one/shop/policy");

    symlink("..two", root.join("..data_tmp")).unwrap();
    std::fs::rename(root.join("..data_tmp"), root.join("..data")).unwrap();
    changes.recv_timeout(Duration::from_secs(240)).unwrap();
    assert_eq!(read(root, Some("shop"), "policy").unwrap(), "..two/shop/policy");
}

#[test]
fn a_config_map_comes_from_the_policys_own_namespace() {
    let encoded = base64::prelude::BASE64_STANDARD.encode(built_in("instance-filter").unwrap());
    let plan = |namespace: &str| {
        let metadata = json!({ "name": "modules", "namespace": namespace });
        cli::plan(&[
            json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": { "a.wasm": encoded } }),
            team("shop", "types", spec("configmap:modules/a.wasm", json!({ "allow": ["m5.*"] }))),
            web("shop"),
        ])
    };
    assert_eq!(cli::launched_type(plan("shop")), "m5.large");
    cli::assert_fails(&plan("blog"), 2, "in the policy's namespace");
}

#[test]
fn a_platform_policy_does_not_take_a_teams_config_map_of_the_same_name() {
    let encoded = base64::prelude::BASE64_STANDARD.encode(built_in("instance-filter").unwrap());
    let map = |namespace: &str| {
        let metadata = json!({ "name": "modules", "namespace": namespace });
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": { "a.wasm": encoded } })
    };
    let policy = platform("types", spec("configmap:modules/a.wasm", json!({ "allow": ["m5.*"] })));
    assert_eq!(cli::launched_type(cli::plan(&[map("tenon"), policy.clone(), web("shop")])), "m5.large");
    cli::assert_fails(&cli::plan(&[map("blog"), map("tenon"), policy, web("shop")]), 2, "--namespace");
}

#[test]
fn the_allow_list_matches_whole_segments() {
    let allowed = ["registry.example".to_owned(), "hub.example/teams/".to_owned(), String::new()];
    let check = |reference: &str| Artifact::new(reference).and_then(|artifact| artifact.check_allowed(&allowed));
    for reference in ["registry.example/any/thing:v1", "hub.example/teams/shop:v1", "hub.example/teams"] {
        assert_eq!(check(reference), Ok(()));
    }
    for reference in [
        "registry.example.other.example/a:v1",
        "registry.example:5000/a:v1",
        "other.example/registry.example/a:v1",
        "hub.example/teams-2/shop:v1",
        "hub.example/shop:v1",
        "shop:v1",
    ] {
        assert_has(&check(reference).unwrap_err(), "not among the allowed registries");
    }
    for reference in ["hub.example/teams/../secret:v1", "registry.example@other.example/a:v1", ""] {
        assert!(check(reference).is_err(), "{reference}");
    }
    assert!(Artifact::new("registry.example/a:v1").unwrap().check_allowed(&[]).is_err());
}
