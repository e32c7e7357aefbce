//! Claims that ask for the same thing share one token, and so one call to the cloud.
//!
//! The call is made only while all of them are stored and wanted. So it never starts more instances
//! than there are claims to hold them, and once one claim gives up, the others may sweep up after it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use tenon_model::{Claim, LaunchToken, Launched, NodeClaimName, ProviderId};

use crate::record::Record;
use crate::{Command, Control, Key};

/// A failed call fails this many claims at most.
const MOST_CLAIMS: usize = 50;

/// Gives the claims whose requests are alike one token.
pub(crate) fn share_tokens(claims: &mut [Claim]) {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut open = BTreeMap::<_, usize>::new();
    for (index, Claim { pool, request, .. }) in claims.iter().enumerate() {
        // The labels name the zone and the capacity type, and the pool gives the rest.
        let group = open.entry((pool, &request.instance_types, &request.labels)).or_insert(groups.len());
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

impl Control {
    pub(crate) fn add_record(&mut self, record: Record) {
        let Claim { name, request, progress, .. } = &record.claim;
        self.instances.extend(progress.instance.as_ref().map(|it| (it.provider_id.clone(), name.clone())));
        self.tokens.entry(request.token.clone()).or_default().insert(name.clone());
        self.touched.insert(name.clone());
        self.records.insert(name.clone(), record);
    }

    pub(crate) fn remove_record(&mut self, name: &NodeClaimName) {
        let Some(Record { claim, .. }) = self.records.remove(name) else { return };
        claim.progress.instance.iter().for_each(|it| drop(self.instances.remove(&it.provider_id)));
        if self.tokens.get_mut(&claim.request.token).is_some_and(|names| names.remove(name) && names.is_empty()) {
            self.tokens.remove(&claim.request.token);
        }
    }

    fn sharers(&self, token: &LaunchToken) -> impl Iterator<Item = &Record> {
        self.tokens.get(token).into_iter().flat_map(BTreeSet::iter).map(|name| &self.records[name])
    }

    /// The instances of the token that have a claim.
    pub(crate) fn held_instances(&self, token: &LaunchToken) -> Vec<ProviderId> {
        self.sharers(token).filter_map(|it| Some(it.claim.progress.instance.as_ref()?.provider_id.clone())).collect()
    }

    /// For a stored claim that has no instance.
    pub(crate) fn launch(&mut self, name: &NodeClaimName, now: Timestamp) {
        let claim = &self.records[name].claim;
        if self.outbox.is_under_way(&Key::Launch(claim.request.token.clone())) {
            return;
        }
        let wanted = self.sharers(&claim.request.token).filter(|it| !it.is_ending()).count();
        if wanted <= claim.request.others as usize {
            self.abandon(name, "NotNeeded", "A claim that shares its launch is gone.".into(), now);
        } else if self.sharers(&claim.request.token).all(|it| it.sync.saved.is_some()) {
            self.outbox.send(Command::Launch(Box::new(claim.clone())), now);
        }
    }

    pub(crate) fn note_launch(&mut self, claim: &Claim, launched: Launched, now: Timestamp) {
        let Launched { mut instances, shortages, why } = launched;
        shortages.into_iter().for_each(|shortage| self.shortages.add(&claim.request.class, shortage, now));
        instances.retain(|instance| !self.instances.contains_key(&instance.provider_id));
        let mut instances = instances.into_iter();
        let waiting = self.sharers(&claim.request.token).filter(|it| it.claim.progress.instance.is_none());
        for name in waiting.map(|it| it.claim.name.clone()).collect::<Vec<_>>() {
            if let Some(instance) = instances.next() {
                self.instances.insert(instance.provider_id.clone(), name.clone());
                self.record(&name).claim.progress.instance = Some(instance);
                self.touched.insert(name);
            } else {
                self.record(&name).termination.is_sold_out = true;
                self.abandon(&name, "NoCapacity", why.clone(), now);
            }
        }
    }
}
