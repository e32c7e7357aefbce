//! The manual: its commands and manifests work, its links lead somewhere, and its reference is current.

mod handover;
mod reference;

use std::path::PathBuf;
use std::process::Command;

use tenon_tests::binary::{finish, profile_folder, repository, tenon};
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::guests;
use tenon_tests::karpenter::install_resources;
use tenon_tests::manifests::m5_pool;

/// The word after `sh` says what a block needs. Any other would go untested.
const KINDS: [&str; 6] = ["sh", "sh cluster", "sh karpenter", "sh v1alpha5", "sh aws", "sh tests"];

fn pages_below(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        path.read_dir().unwrap().flat_map(|entry| pages_below(entry.unwrap().path())).collect()
    } else {
        Vec::from_iter(path.extension().is_some_and(|it| it == "md").then_some(path))
    }
}

fn pages() -> Vec<(PathBuf, String)> {
    let mut paths = pages_below(repository().join("docs"));
    paths.push(repository().join("README.md"));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks(wanted: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (path, text) in pages() {
        for (kind, body) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            assert!(!kind.starts_with("sh") || KINDS.contains(&kind), "{}: ```{kind}", path.display());
            found.extend((kind == wanted).then(|| body.to_owned()));
        }
    }
    assert!(!found.is_empty(), "no block is marked {wanted}");
    found
}

/// Runs it as from the repository's root, in a folder that it may write to.
fn run(script: &str, plane: Option<&ControlPlane>) {
    let folder = tempfile::tempdir().unwrap();
    for name in ["examples", "deploy"] {
        std::os::unix::fs::symlink(repository().join(name), folder.path().join(name)).unwrap();
    }
    let own = [
        Some(profile_folder().display().to_string()),
        std::env::var("TENON_WASM_RUST").ok(),
        std::env::var("PATH").ok(),
    ];
    let mut shell = Command::new("bash");
    shell
        .args(["-euo", "pipefail", "-c", &format!("trap 'jobs -p | xargs -r kill' EXIT\n{script}")])
        .current_dir(folder.path());
    shell.env("PATH", own.into_iter().flatten().collect::<Vec<_>>().join(":")).env_remove("CARGO_TARGET_DIR");
    shell.env("CARGO_BUILD_BUILD_DIR", guests::build_folder()).env_remove(guests::LINTER);
    shell.env("TENON_COMPILE_TIMEOUT", format!("{}s", guests::COMPILE_TIME.as_secs()));
    shell.env("TENON_CACHE_DIR", profile_folder().join("policy-cache")).env("KUBECACHEDIR", folder.path().join("kube"));
    let ran = finish(shell.env("KUBECONFIG", plane.map_or(folder.path().join("none"), ControlPlane::kubeconfig)), "");
    assert_eq!(ran.status, Some(0), "{script}\n{}", ran.stderr);
}

#[test]
fn the_commands_that_need_nothing_else_work() {
    let as_built = r#"cargo() { while [[ $1 != -- ]]; do shift; done; tenon "${@:2}"; }"#;
    blocks("sh").iter().for_each(|block| run(&format!("{as_built}\n{block}"), None));
}

#[test]
fn the_commands_that_need_a_cluster_work() {
    let plane = ControlPlane::start();
    blocks("sh cluster").iter().for_each(|block| run(block, Some(&plane)));
    install_resources(&plane);
    plane.put([m5_pool().of_karpenter()]);
    blocks("sh karpenter").iter().for_each(|block| run(block, Some(&plane)));
}

#[test]
fn the_commands_that_need_aws_have_flags_and_values_that_exist() {
    let checking = r#"tenon() { command tenon "$@" --help; }; helm() { command helm template "${@:2}"; }; aws() { :; }; cargo() { :; }; skopeo() { :; }; deploy/build-image() { :; }"#;
    blocks("sh aws").iter().for_each(|block| run(&format!("{checking}\n{block}"), None));
}

#[test]
fn the_manifests_are_read_and_the_api_server_takes_them() {
    let plane = ControlPlane::without_controllers();
    plane.apply(&finish(tenon().arg("crds"), "").success());
    plane.await_definitions();
    plane.kubectl(&["create", "namespace", "shop"]);
    for block in blocks("yaml").iter().filter(|block| block.starts_with("apiVersion")) {
        finish(tenon().args(["plan", "-f-"]), block).success();
        plane.try_kubectl(&["apply", "--dry-run=server", "-f-"], block).success();
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            assert!(path.exists(), "{}: {target}", page.display());
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', '\'', ',', '.'], "")
            };
            let has_it =
                || std::fs::read_to_string(&path).unwrap().lines().any(|it| it.starts_with('#') && slug(it) == anchor);
            assert!(anchor.is_empty() || has_it(), "{}: {target}", page.display());
        }
    }
}
