//! Every suite, in one binary, so that the product's crates are linked once. A filter such as `planner::` picks one.

mod aws;
mod cli;
mod control;
mod faults;
mod manual;
mod money;
mod operator;
mod planner;
mod policy;
mod scheduler;
mod simulator;
mod surface;
