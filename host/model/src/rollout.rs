//! A rollout: a pool's nodes are replaced by ones of a new image or template, and a canary goes first.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    FieldDigests, IMAGE_TERMS, Labels, LauncherKind, NodeClaimName, NodeClass, NodeName, NodePoolName, Pool, Stamp,
    Taint, Text, template_digest,
};

/// The fields of a pool that a [`Revision`] brings back. Labels and taints are not among them, since pods are planned
/// for the present ones.
const BOOT_FIELDS: [&str; 3] =
    ["template.metadata.annotations", "template.spec.startupTaints", "template.spec.nodeClassRef"];

/// What a pool's nodes are launched from.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub launcher: LauncherKind,
    pub class: Arc<NodeClass>,
    pub pool_fields: FieldDigests,
    pub pool_digest: u64,
    pub annotations: Labels,
    pub startup_taints: Vec<Taint>,
}

impl Revision {
    pub fn of(pool: &Pool, class: &Arc<NodeClass>) -> Self {
        Self {
            launcher: pool.class.launcher,
            class: class.clone(),
            pool_fields: pool.fields.clone(),
            pool_digest: pool.digest,
            annotations: pool.annotations.clone(),
            startup_taints: pool.startup_taints.clone(),
        }
    }

    /// Equal for revisions that give the same nodes.
    pub fn id(&self) -> Text {
        digest(self.pool_fields.iter(), &self.class)
    }

    /// The same, of only those parts that a launch can take from an earlier revision.
    pub fn boot_id(&self) -> Text {
        digest(self.pool_fields.iter().filter(|(field, _)| BOOT_FIELDS.contains(&&***field)), &self.class)
    }

    pub fn images(&self) -> BTreeSet<&Text> {
        self.class.resolved.iter().flat_map(|it| &it.images).map(|image| &image.id).collect()
    }

    /// For a node of the pool as it is now, that is launched from this revision.
    pub fn stamp(&self, pool: &Pool) -> Stamp {
        let is_brought_back = |field: &Text| BOOT_FIELDS.contains(&&**field);
        let earlier = self.pool_fields.iter().filter(|(field, _)| is_brought_back(field));
        let present = pool.fields.iter().filter(|(field, _)| !is_brought_back(field));
        let pool = earlier.chain(present).map(|(field, digest)| (field.clone(), digest.clone())).collect();
        Stamp { pool, class: self.class.fields.clone() }
    }
}

fn digest<'a>(pool_fields: impl Iterator<Item = (&'a Text, &'a Text)>, class: &'a NodeClass) -> Text {
    // Where the images are known, it does not matter how they were selected.
    let class_fields = class.fields.iter().filter(|(field, _)| class.resolved.is_none() || &***field != IMAGE_TERMS);
    let fields = pool_fields.chain(class_fields).flat_map(|(field, digest)| [field, digest]);
    let found = class.resolved.iter().flat_map(|it| it.images.iter().map(|it| &it.id).chain(&it.security_groups));
    let words: Vec<&str> = fields.chain(found).map(|word| &**word).collect();
    format!("{:016x}", template_digest(&words.join(" "))).into()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum RolloutPhase {
    /// Another pool goes first.
    Waiting,
    /// The canaries are yet to start.
    Canary,
    Soaking,
    Rolling,
    Stopped,
}

impl fmt::Display for RolloutPhase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How far a rollout has come. It is stored, so fields may only be added.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RolloutProgress {
    pub phase: RolloutPhase,
    /// When the phase began.
    pub since: Timestamp,
    /// The pool's retry annotation as it was at the start.
    #[serde(default)]
    pub attempt: Text,
    /// The new NodeClaims whose nodes did not start, since the last that did, with when each was made.
    #[serde(default)]
    pub failed_starts: BTreeMap<NodeClaimName, Timestamp>,
    /// Digests of the workloads' revisions that ran well on the old nodes.
    #[serde(default)]
    pub healthy: BTreeSet<u64>,
    /// The new nodes that are to be replaced from the last good revision.
    #[serde(default)]
    pub failed_nodes: BTreeSet<NodeClaimName>,
    /// Why it has stopped.
    #[serde(default)]
    pub why: Text,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PoolRollout {
    pub last_good: Option<Revision>,
    /// Whether a node of that has ever started. Otherwise it is nothing to go back to.
    pub has_started: bool,
    /// The rollout under way, with the revision that it leads to.
    pub current: Option<(Revision, RolloutProgress)>,
}

pub type Rollouts = BTreeMap<NodePoolName, PoolRollout>;

/// What a rollout that is not free to roll lets the planner do with its pool's outdated nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct RolloutGate {
    /// How many more may begin to move.
    pub moves: u32,
    /// Whether it may stand still for long. The nodes then count as current, so that they are still consolidated.
    pub is_halted: bool,
    /// It completes "held by".
    pub why: Text,
    /// When the soak ends, if one is under way.
    pub until: Option<Timestamp>,
    /// The new nodes that have failed.
    pub failed_nodes: BTreeSet<NodeName>,
}

impl RolloutGate {
    /// Whether such a node is spared from consolidation, as a canary. The soak may be days away, so until then an empty
    /// node is not.
    pub fn keeps_new_node(&self, is_empty: bool) -> bool {
        !self.is_halted && (!is_empty || self.until.is_some())
    }
}
