//! The benchmarks in Rust, in one binary. Each lives beside its suite, and opens with its commands.

#[path = "../operator/bench/main.rs"]
mod operator;
#[path = "../policy/bench/main.rs"]
mod policy;
#[path = "../planner/bench.rs"]
mod scale_down;

fn main() {
    let mut arguments = std::env::args().skip(1);
    let run = match arguments.next().as_deref() {
        Some("operator") => operator::run,
        Some("policy") => policy::run,
        Some("scale-down") => scale_down::run,
        _ => panic!("give `operator`, `policy` or `scale-down`"),
    };
    run(&arguments.collect::<Vec<_>>());
}
