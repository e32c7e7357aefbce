//! Pods that must, or would like to, share a node with others.

use super::{Manifest, Opening, Walker, load};
use crate::provision::parcel::{Cargo, Parcel};
use crate::world::{Dimensions, Domains, MaskId, World};

impl Walker {
    /// Places a pod that follows or anchors a same-node affinity, in a bundle that is packed as one.
    pub(super) fn bundle(
        &self,
        world: &mut World<'_>,
        pod: u32,
        openings: &[Opening],
        floors: &[u32],
        manifest: &mut Manifest,
    ) -> Option<Domains> {
        let kind = world.kind_of[pod as usize];
        let mut ranked: Vec<_> = self.ranked(world, kind, openings, floors).collect();
        ranked.sort();
        let links = world.profile(kind).links.clone();
        let followed = links
            .node_affinities
            .iter()
            .filter(|rule| rule.attracts() || self.scope.pod_preferences)
            .min_by_key(|rule| !rule.attracts());
        let mut hosts = followed.and_then(|rule| manifest.anchored.get(&rule.counter)).cloned().unwrap_or_default();
        hosts.sort_by_key(|&host| manifest.shipments[host].0.need[Dimensions::PODS]);

        let mut placed = None;
        'search: for opening in ranked.iter().map(|&(_, index)| &openings[index]) {
            for &host in &hosts {
                let (held, parcel) = &mut manifest.shipments[host];
                let plain = world.market.rows.and(parcel.plain, opening.choice.plain);
                let Some(mut joined) =
                    held.joined(&load(world, kind, opening.choice.preferred, links.tallies.clone()), 1)
                else {
                    continue;
                };
                if world.market.offerings.cheapest(&joined).is_none() {
                    joined.allowed = world.market.rows.mask(plain).clone();
                }
                if let (Some(_), Cargo::Together(pods)) = (world.market.offerings.cheapest(&joined), &mut parcel.cargo)
                {
                    pods.push(pod);
                    (*held, parcel.plain, placed) = (joined, plain, Some((host, opening)));
                    break 'search;
                }
            }
        }
        if placed.is_none() {
            let beside = match followed.filter(|rule| rule.attracts()) {
                Some(rule) if !world.topology.may_seed(&links) => rule.met_by_daemon?,
                _ => MaskId::ALL,
            };
            for opening in ranked.iter().map(|&(_, index)| &openings[index]) {
                let [preferred, plain] =
                    [opening.choice.preferred, opening.choice.plain].map(|mask| world.market.rows.and(mask, beside));
                if world.market.cheapest(preferred, &world.kinds[kind as usize].need).is_some() {
                    let parcel = Parcel { cargo: Cargo::Together(vec![pod]), plain, entangled: true };
                    manifest.shipments.push((load(world, kind, preferred, links.tallies.clone()), parcel));
                    placed = Some((manifest.shipments.len() - 1, opening));
                    break;
                }
            }
        }
        let (host, opening) = placed?;
        for &counter in &links.anchors {
            let hosts = manifest.anchored.entry(counter).or_default();
            if !hosts.contains(&host) {
                hosts.push(host);
            }
        }
        Some(opening.domains.clone())
    }
}
