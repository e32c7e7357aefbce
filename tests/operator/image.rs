//! The image, unpacked by umoci and run by bubblewrap as a kubelet would run it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tenon_tests::binary::{finish, repository, tenon_path};
use tenon_tests::cluster::{Cluster, NAMESPACE, text};
use tenon_tests::manifests::*;
use tenon_tests::process::{Server, free_ports, holds, wait_for};

use super::chart::pod_spec;
use super::production::await_metric;

fn tool(name: &str) -> Command {
    Command::new(repository().join(".tools/bin").join(name))
}

/// Returns the runtime's description of the process. The files are in `bundle/rootfs`.
fn build_and_unpack(folder: &Path) -> Value {
    let run = |command: &mut Command| finish(command.current_dir(folder), "").success();
    run(Command::new("strip").args(["-o", "tenon"]).arg(tenon_path()));
    run(Command::new(repository().join("deploy/build-image")).args(["tenon", "image", "--compression=0"]));
    run(tool("umoci").args(["unpack", "--rootless", "--image", "image:latest", "bundle"]));
    std::fs::read_to_string(folder.join("bundle/config.json")).unwrap().parse::<Value>().unwrap()["process"].take()
}

#[test]
fn it_runs_with_the_charts_arguments_as_its_own_user_on_a_read_only_root() {
    let (cluster, folder, [port]) = (Cluster::bare(), tempfile::tempdir().unwrap(), free_ports());
    let (process, root, cache) =
        (build_and_unpack(folder.path()), folder.path().join("bundle/rootfs"), folder.path().join("cache"));
    assert_eq!(process["user"]["uid"], 65532);
    let certificates = std::fs::read_to_string(root.join("etc/ssl/certs/ca-certificates.crt")).unwrap();
    assert!(certificates.matches("BEGIN CERTIFICATE").count() > 50);

    // An emptyDir, and the places that a runtime mounts.
    std::fs::create_dir(&cache).unwrap();
    std::fs::set_permissions(&cache, Permissions::from_mode(0o777)).unwrap();
    ["cache", "proc", "dev", "tmp", "sys/fs/cgroup"]
        .iter()
        .for_each(|it| std::fs::create_dir_all(root.join(it)).unwrap());
    let (kubeconfig, container) = (cluster.kubeconfig_of(NAMESPACE, "tenon"), &pod_spec("cloud: sim")["containers"][0]);
    let (credentials, cgroup) = (kubeconfig.parent().unwrap(), folder.path().join("cgroup"));
    std::fs::create_dir_all(root.join(credentials.strip_prefix("/").unwrap())).unwrap();
    std::fs::create_dir(&cgroup).unwrap();

    let start = |memory_mib: u64| {
        std::fs::write(cgroup.join("memory.max"), format!("{}\n", memory_mib << 20)).unwrap();
        let mut sandbox = tool("bwrap");
        sandbox.env_clear().args([
            "--unshare-user",
            "--uid",
            "65532",
            "--gid",
            "65532",
            "--cap-drop",
            "ALL",
            "--die-with-parent",
        ]);
        sandbox.arg("--ro-bind").arg(&root).args(["/", "--ro-bind", "/proc", "/proc", "--dev", "/dev"]);
        sandbox.arg("--ro-bind").args([credentials, credentials]).arg("--ro-bind").arg(&cgroup).arg("/sys/fs/cgroup");
        sandbox.arg("--bind").arg(&cache).arg(text(&container["volumeMounts"][0]["mountPath"]));
        sandbox.args([&process["args"], &container["args"]].iter().flat_map(|it| it.as_array().unwrap()).map(text));
        sandbox.envs(process["env"].as_array().unwrap().iter().filter_map(|it| text(it).split_once('=')));
        sandbox.envs(
            container["env"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| (text(&it["name"]), it["value"].as_str().unwrap_or("pod"))),
        );
        sandbox
            .env("KUBECONFIG", &kubeconfig)
            .env("TENON_LISTEN", format!("127.0.0.1:{port}"))
            .env("TENON_SIM_INSTANT", "true");
        Server::start(&mut sandbox, &cluster.path("image.log")).showing(20)
    };
    let policy = team_policy("default", "{module: 'builtin:instance-filter', config: {allow: [m5.xlarge]}}");
    cluster.put([m5_pool(), policy, pods("web", 1, "1")]);

    let starved = start(24);
    wait_for("the compiler's limit to follow the container's", || {
        holds(starved.log().contains("limit of 9 MiB"), starved.log())
    });
    drop(starved);
    let _operator = start(1024);
    cluster.await_running("web", 1);
    await_metric(port, "tenon_policies_loaded 1");
    assert_eq!(cluster.types_of("web"), ["m5.xlarge".to_owned()].into());
    assert!(cache.join("tenon").read_dir().unwrap().next().is_some(), "nothing is cached");
}
