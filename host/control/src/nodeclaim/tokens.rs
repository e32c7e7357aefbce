//! Makes a launch idempotent. A claim is stored with its token before the cloud is called, and the cloud answers a
//! repeated call with the instances that the token has already started.
//!
//! Claims that ask for the same thing share one token, and so one call to the cloud. The call is made only while all of
//! them are stored and wanted. So it never starts more instances than there are claims to hold them, and once one claim
//! gives up, the others may sweep up after it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenon_model::{Instance, LaunchToken, NodeClaim, NodeClaimName};

use super::{NodeClaimState, NodeClaims};
use crate::command::{Command, Key};
use crate::effects::Effects;
use crate::state::State;

/// A failed call fails this many claims at most.
const MOST_CLAIMS: usize = 50;

/// Gives the claims whose requests are alike one token.
pub(super) fn share_tokens(claims: &mut [NodeClaim]) {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut latest_group = BTreeMap::<_, usize>::new();
    for (index, NodeClaim { pool, request, awaited_resources, template, .. }) in claims.iter().enumerate() {
        // The labels name the zone and the capacity type, and the pool gives the rest. EFA and enclaves follow what pods need.
        let group = latest_group
            .entry((
                pool,
                &request.instance_types,
                &request.labels,
                awaited_resources,
                template,
                request.last_good.is_some(),
            ))
            .or_insert(groups.len());
        if groups.get(*group).is_none_or(|members| members.len() == MOST_CLAIMS) {
            *group = groups.len();
            groups.push(Vec::new());
        }
        groups[*group].push(index);
    }
    for members in groups {
        let token = claims[members[0]].request.token.clone();
        for &index in &members {
            (claims[index].request.token, claims[index].request.others) = (token.clone(), members.len() as u32 - 1);
        }
    }
}

impl NodeClaims {
    pub fn with_token(&self, token: &LaunchToken) -> impl Iterator<Item = &NodeClaimState> {
        self.by_token.get(token).into_iter().flatten().map(|name| &self[name])
    }

    /// For a stored claim that has no instance.
    pub fn launch(&mut self, name: &NodeClaimName, state: &State, effects: &mut Effects, now: Timestamp) {
        if self.abandon_failed_start(name, state, effects, now) {
            return;
        }
        let claim = &self[name].claim;
        let token = &claim.request.token;
        if effects.outbox.is_under_way(&Key::Launch(token.clone())) {
            return;
        }
        let wanted = self.with_token(token).filter(|it| !it.is_terminating()).count();
        if wanted <= claim.request.others as usize {
            self.abandon(name, "NotNeeded", "A claim that shares its launch is gone.".into(), effects, now);
        } else if self.with_token(token).all(|it| it.sync.saved.is_some()) {
            effects.outbox.send(Command::Launch(Box::new(claim.clone())), now);
        }
    }

    /// Deals a token's instances to its claims. The claims that get none are abandoned, with `why`.
    pub fn note_launch(
        &mut self,
        token: &LaunchToken,
        mut instances: Vec<Instance>,
        why: &str,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        instances.retain(|instance| !self.by_instance.contains_key(&instance.provider_id));
        let mut instances = instances.into_iter();
        let waiting = self.with_token(token).filter(|it| it.claim.status.instance.is_none());
        for name in waiting.map(|it| it.claim.name.clone()).collect::<Vec<_>>() {
            if let Some(instance) = instances.next() {
                self.by_instance.insert(instance.provider_id.clone(), name.clone());
                self.edit(&name).claim.status.instance = Some(instance);
                effects.touch(&name);
            } else {
                self.edit(&name).termination.is_sold_out = true;
                self.abandon(&name, "NoCapacity", why.into(), effects, now);
            }
        }
    }
}
