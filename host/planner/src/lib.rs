//! `(PlanInput, policy answers, now) -> Plan`, with no I/O and no clock.
//!
//! `index` turns the input into masks, columns and counters. `provision` schedules the pending pods on it, and hands
//! those that need new nodes to the packing core. `spending` and `gangs` hold back those that may not have one.
//! `fixed` tops up the pools of a fixed size. `disruption` then tries
//! moves of running pods with the same provisioner. `accounts` says what a plan costs each pool and team, and
//! `bill` what a set of nodes really costs.

mod accounts;
mod bill;
mod decision;
mod disruption;
mod facts;
mod fixed;
mod floors;
mod gangs;
mod grouping;
mod index;
mod options;
mod preview;
mod provision;
mod spending;
mod stalled;

pub use tenon_pack::Simd;

pub use crate::accounts::{
    Accounts, IdleGpus, PoolAccount, TeamAccount, accounts, accounts_without_headroom, cost_weight, weight_with_claims,
};
pub use crate::bill::{LineItem, Tariff, Usage};
pub use crate::decision::{funnel, plan, plan_launches};
pub use crate::disruption::{
    Blocked, Checkpoint, Drift, EvictionLimits, MOVED_LATELY, Question, Urgency, drift, has_a_say, is_overruled,
    may_repair, pod_holds, template_drift,
};
pub use crate::facts::Facts;
pub use crate::index::OfferingCache;
pub use crate::options::Options;
pub use crate::preview::preview;
pub use crate::provision::Narrowing;
