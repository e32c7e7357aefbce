//! The operator on a real control plane, with the simulated cloud. It prints Markdown tables.
//!
//! ```sh
//! cargo build --release --workspace --bins --example bench
//! source tests/tools/env && export TENON_PATIENCE=900
//! target/release/examples/bench operator swaps [COUNT]
//! target/release/examples/bench operator edits|likeness|latency|shortage|burst|memory
//! tests/bench/workload services 1000 > w.json && target/release/examples/bench operator landing w.json
//! ```

mod edits;
mod landing;
mod likeness;
mod load;
mod swaps;

pub fn run(arguments: &[String]) {
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["swaps"] => swaps::run(1000),
        ["swaps", count] => swaps::run(count.parse().expect("COUNT is a number")),
        ["landing", workload] => {
            landing::run(workload, &[("spreading", "on"), ("packing", "on"), ("spreading", "off"), ("packing", "off")])
        }
        ["landing", workload, mode, nominations] => landing::run(workload, &[(mode, nominations)]),
        ["edits"] => edits::run(),
        ["latency"] => load::latency(),
        ["shortage"] => load::shortage(),
        ["burst"] => load::burst(),
        ["memory"] => load::memory(),
        ["likeness"] => likeness::run(),
        _ => {
            panic!(
                "give `swaps [COUNT]`, `edits`, `likeness`, `latency`, `shortage`, `burst`, `memory` or `landing WORKLOAD [MODE on|off]`"
            )
        }
    }
}
