//! What a search may use.

use tenon_pack::Effort;

use crate::index::MaskId;

#[derive(Clone, Copy)]
pub(crate) struct Scope {
    /// The existing nodes that may take pods.
    pub nodes: MaskId,
    /// The offerings that may be launched.
    pub offerings: MaskId,
    /// Whether Tenon is choosing to move the pods, so that their policies govern every destination.
    pub moving: bool,
    /// Whether preferred affinity, anti-affinity and spread are honoured.
    pub pod_preferences: bool,
    /// The search gives up, with no pod placed, if the new nodes are sure to cost more.
    pub ceiling: Option<f64>,
    pub effort: Effort,
    /// Whether a small premium is paid for nodes that can later be emptied one by one.
    pub limits_size: bool,
}

impl Scope {
    pub const PENDING: Self = Self {
        nodes: MaskId::ALL,
        offerings: MaskId::ALL,
        moving: false,
        pod_preferences: true,
        ceiling: None,
        effort: Effort::Full,
        limits_size: true,
    };
}
