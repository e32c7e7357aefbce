//! The edge between Tenon and a cloud.

use std::future::Future;

use crate::{Claim, Instance};

/// Failures, by what the caller does next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LaunchError {
    /// None of the requested types is to be had: plan again without them.
    NoCapacity(String),
    /// The outcome is unknown or the cloud is busy: repeat the same request.
    Retry(String),
}

pub trait Launcher: Send + Sync + 'static {
    /// Starts the claim's instance, or returns the one that its token already started.
    fn launch(&self, claim: &Claim) -> impl Future<Output = Result<Instance, LaunchError>> + Send;

    /// Ends whatever the claim's token started. It succeeds once nothing is left.
    fn terminate(&self, claim: &Claim) -> impl Future<Output = Result<(), LaunchError>> + Send;
}
