//! The planner, on worked cases and on random clusters, judged by an independent checker.

mod cases;
mod fixture;
mod generator;
mod random;
