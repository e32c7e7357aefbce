//! Replaces a Rust policy's file again and again, each time with a module that must be compiled,
//! while a new pod of its team needs a node at every tenth swap.

use std::time::{Duration, Instant};

use tenon_policy::{digest, sources};
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;

pub fn run(count: u32) {
    let edition = |number: u32| {
        let custom_section = [&[0, 6, 1, b'v'][..], &number.to_le_bytes()].concat();
        [sources::built_in("instance-filter").unwrap(), &custom_section].concat()
    };
    let mut cluster = Cluster::bare();
    let file = cluster.write("modules/default/filter.wasm", edition(0));
    let policy = team_policy("default", "{module: 'file:filter.wasm', config: {allow: [m5.large]}}");
    cluster.put([open_pool("default"), policy]);
    let flag = |name: &str, folder: &str| format!("--{name}={}", cluster.path(folder).display());
    let flags = [flag("policy-dir", "modules"), flag("cache-dir", "cache"), "--policy-poll=1h".into()];
    cluster.run(&flags.each_ref().map(String::as_str));
    cluster.await_event("Loaded", "");

    println!("| Swaps | Median to live, ms | Slowest, ms | Operator's RSS, MiB |\n|---|---|---|---|");
    let mut times = Vec::new();
    for number in 1..=count {
        if number % 10 == 0 {
            cluster.put([pod(&format!("load-{number}"), "1500m").labels("app: load")]);
        }
        let (module, started) = (edition(number), Instant::now());
        std::fs::rename(cluster.write("next.wasm", &module), &file).unwrap();
        let live = digest(&module);
        while !cluster.operator().log().contains(&*live) {
            assert!(started.elapsed() < Duration::from_secs(60), "swap {number} was lost");
            std::thread::sleep(Duration::from_millis(10));
        }
        times.push(started.elapsed().as_millis());
        if number % count.div_ceil(5) == 0 {
            times.sort_unstable();
            let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
            println!("| {number} | {median} | {slowest} | {} |", cluster.operator().resident_mib());
            times.clear();
        }
    }
    let pods = cluster.await_running("load", count as usize / 10).len();
    let refused = cluster.operator().log().matches("NoNode").count();
    println!(
        "\n{pods} pods run on {} nodes of {:?}; {refused} were ever refused.",
        cluster.claims().len(),
        cluster.types_of("load")
    );
}
