//! The real AWS SDK, against moto behind `proxy/`, on a real control plane. Nothing here has run against AWS.

mod account;
mod classes;
mod commands;
mod ec2;
mod failures;
mod fargate;
mod notices;
mod outposts;
mod permissions;
mod reservations;
mod shapes;
