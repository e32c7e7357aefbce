//! How the controller is set up.

use jiff::SignedDuration;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub planning: tenon_planner::Options,
    /// Whether pending pods are pointed at their planned nodes.
    pub nominates: bool,
    /// Whether a review also works out what pools and teams cost, and a step lists its milestones.
    pub keeps_accounts: bool,
    /// Whether a class launches only once its status says what the cloud has for it.
    pub awaits_resolution: bool,
    /// How long a pod may wait for its Fargate node. `None` where no webhook routes pods there.
    pub fargate_timeout: Option<SignedDuration>,
    /// How long a pod is left to Karpenter.
    pub karpenter_timeout: SignedDuration,
    /// How long load balancers get to drop a node before its instance ends.
    pub deregistration_delay: SignedDuration,
}

impl Options {
    pub const DEREGISTRATION_DELAY: SignedDuration = SignedDuration::from_secs(20);

    /// For a simulated cloud.
    pub fn new(planning: tenon_planner::Options) -> Self {
        Self {
            planning,
            nominates: true,
            keeps_accounts: false,
            awaits_resolution: false,
            fargate_timeout: None,
            karpenter_timeout: SignedDuration::from_mins(5),
            deregistration_delay: Self::DEREGISTRATION_DELAY,
        }
    }
}
