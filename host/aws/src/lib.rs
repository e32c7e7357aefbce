//! The EC2, Outpost and Fargate launchers. No other crate uses the AWS SDK.

mod catalog;
mod class;
mod client;
mod cloud;
mod cluster;
mod commitments;
mod common;
mod doctor;
mod fargate;
mod fault;
mod fleet;
pub mod iam;
mod ids;
mod instances;
mod interfaces;
mod launch_templates;
mod order;
mod outpost;
mod prices;
mod queue;
mod reaction;
mod registry;
mod rejection;
mod state;
mod statuses;
mod tags;
mod template;
mod user_data;

pub use crate::client::{Aws, Options, StatedCluster};
pub use crate::commitments::AccountCommitments;
pub use crate::outpost::SubnetRequest;
