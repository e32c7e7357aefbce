//! Where unbound claims can get their volumes, if their class provisions none or has a finite capacity.
//!
//! A node brings its local disks with it, and their volumes or capacity appear only once it runs. So a new node is
//! expected to have them, if nothing that exists would do.

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use smallvec::SmallVec;
use tenon_model::{ImageFamily, Node, PersistentVolume, Storage, Text, VolumeDemand, VolumeSupply, after};
use tenon_pack::Mask;

use super::rows::MaskId;
use super::{ExistingNodes, OfferingIndex};

/// For so long after its creation, a node's volumes may be yet to appear.
const DISCOVERY: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub offerings: MaskId,
    pub nodes: MaskId,
}

/// The free PersistentVolumes that a plan may hand out, each to one claim.
#[derive(Default)]
pub(crate) struct FreeVolumes<'a> {
    all: Vec<FreeVolume<'a>>,
    by_class: AHashMap<&'a Text, Supply>,
}

struct FreeVolume<'a> {
    volume: &'a PersistentVolume,
    reach: Reach,
    /// The claim that the plan gave it to, which is `None` if that does not exist yet, and for how many pods.
    taken: Option<(Option<&'a Text>, u32)>,
}

struct Supply {
    /// The class's part of `FreeVolumes::all`, smallest first.
    free: std::ops::Range<usize>,
    /// Where volumes or capacity may be yet to appear.
    expected: Reach,
}

/// One claim of a class that provisions nothing.
#[derive(Clone)]
pub(crate) struct Want<'a> {
    claim: Option<&'a Text>,
    /// Positions in `FreeVolumes::all`, best first.
    suitable: Vec<usize>,
    expected: Reach,
}

/// The volumes for one pod's claims.
pub(crate) type Picks<'a> = SmallVec<[(usize, Option<&'a Text>); 1]>;

/// The parts of the index that a demand is looked up in.
pub(super) struct Places<'p, 'a> {
    pub storage: &'a Storage,
    pub offerings: &'p mut OfferingIndex,
    pub existing: &'p mut ExistingNodes<'a>,
    pub now: Timestamp,
}

impl<'a> FreeVolumes<'a> {
    /// Where the demand can be met. If it takes a free volume, that comes with its [`Want`].
    pub(super) fn look_up(
        &mut self,
        demand: VolumeDemand<'a>,
        places: &mut Places<'_, 'a>,
    ) -> (Reach, Option<Want<'a>>) {
        if !self.by_class.contains_key(demand.class) {
            let supply = self.survey(demand, places);
            self.by_class.insert(demand.class, supply);
        }
        let Supply { free, expected } = &self.by_class[demand.class];
        let mut suitable: Vec<usize> = free.clone().filter(|&it| demand.is_met_by(self.all[it].volume)).collect();
        if let Some(&kept) = suitable.iter().find(|&&it| self.all[it].volume.claim.is_some()) {
            suitable = vec![kept];
        }
        let known = match demand.supply {
            VolumeSupply::Static => suitable.iter().map(|&it| self.all[it].reach).collect(),
            VolumeSupply::Tracked => places.capacities(demand.class, demand.bytes),
        };
        let known = places.any_of(&known);
        let mut expected = *expected;
        if !places.offerings.rows.mask(known.offerings).is_empty() {
            expected.offerings = places.offerings.rows.not(MaskId::ALL);
        }
        let want = Want { claim: demand.claim.map(|(id, _)| id), suitable, expected };
        (places.any_of(&[known, expected]), (demand.supply == VolumeSupply::Static).then_some(want))
    }

    fn survey(&mut self, demand: VolumeDemand<'a>, places: &mut Places<'_, 'a>) -> Supply {
        let (storage, first) = (places.storage, self.all.len());
        let is_static = demand.supply == VolumeSupply::Static;
        let mut covered = if is_static { Vec::new() } else { places.capacities(demand.class, 0) };
        for volume in storage.volumes.values().filter(|it| is_static && it.class.as_ref() == Some(demand.class)) {
            let reach = places.reach_of(volume);
            covered.push(reach);
            let holder = volume.claim.as_ref().and_then(|id| storage.claims.get(id));
            if holder.is_none_or(|claim| claim.volume.is_none()) {
                self.all.push(FreeVolume { volume, reach, taken: None });
            }
        }
        self.all[first..].sort_by_key(|it| it.volume.traits.bytes);
        let covered = places.any_of(&covered);
        Supply { free: first..self.all.len(), expected: places.newcomers(covered, is_static) }
    }

    /// A volume for each want, among those that `reaches` accepts. `None` if one gets none, and none is expected there.
    pub fn pick(&self, wants: &[Want<'a>], mut reaches: impl FnMut(Reach) -> bool) -> Option<Picks<'a>> {
        let mut picks = Picks::new();
        for want in wants {
            let suitable = || want.suitable.iter().copied();
            let is_its =
                |it: &usize| self.all[*it].taken.is_some_and(|(claim, _)| claim.is_some() && claim == want.claim);
            let is_free = |it: &usize| self.all[*it].taken.is_none() && picks.iter().all(|(other, _)| other != it);
            let found = match suitable().find(is_its) {
                Some(shared) => Some(reaches(self.all[shared].reach).then_some(shared)?),
                None => suitable().filter(is_free).find(|&it| reaches(self.all[it].reach)),
            };
            match found {
                Some(it) => picks.push((it, want.claim)),
                None => reaches(want.expected).then_some(())?,
            }
        }
        Some(picks)
    }

    pub fn take(&mut self, picks: &Picks<'a>) {
        picks.iter().for_each(|&(it, claim)| self.all[it].taken.get_or_insert((claim, 0)).1 += 1);
    }

    pub fn give_back(&mut self, volume: usize) {
        let taken = &mut self.all[volume].taken;
        *taken = taken.filter(|(_, pods)| *pods > 1).map(|(claim, pods)| (claim, pods - 1));
    }
}

impl Places<'_, '_> {
    fn reach_of(&mut self, volume: &PersistentVolume) -> Reach {
        let Some(terms) = &volume.node_affinity else { return Reach { offerings: MaskId::ALL, nodes: MaskId::ALL } };
        Reach { offerings: self.offerings.rows.matching_any(terms), nodes: self.existing.rows.matching_any(terms) }
    }

    /// Those of the class that have room for so many bytes.
    fn capacities(&mut self, class: &Text, bytes: i64) -> Vec<Reach> {
        let roomy = self.storage.capacities.values().filter(|it| it.class == *class && it.bytes >= bytes);
        let (offerings, nodes) = (&mut self.offerings.rows, &mut self.existing.rows);
        roomy.map(|it| Reach { offerings: offerings.matching(&it.nodes), nodes: nodes.matching(&it.nodes) }).collect()
    }

    fn any_of(&mut self, reaches: &[Reach]) -> Reach {
        Reach {
            offerings: self.offerings.rows.any_of(reaches.iter().map(|it| it.offerings)),
            nodes: self.existing.rows.any_of(reaches.iter().map(|it| it.nodes)),
        }
    }

    /// The offerings and the young nodes of which nothing is known yet.
    fn newcomers(&mut self, covered: Reach, needs_spare_disk: bool) -> Reach {
        let (pool_offerings, now) = (&self.offerings.pool_offerings.clone(), self.now);
        let may_bring = |pool_index: usize, offering: usize| {
            let offered = &pool_offerings[pool_index];
            let sizing = &offered.class.sizing;
            let own_disks = if sizing.image_family == ImageFamily::Bottlerocket { 2 } else { 1 };
            let local_disks = offered.node_type(&offered.offerings[offering]).instance.local_nvme_gb;
            !needs_spare_disk || local_disks > 0 || sizing.volumes > own_disks
        };
        let is_young =
            |node: &Node| node.is_in_flight() || node.created_at.is_some_and(|at| now < after(at, DISCOVERY));

        let known = self.offerings.rows.mask(covered.offerings).clone();
        let offerings = self.offerings.rows.select(|listing, row| {
            !known.contains(row) && may_bring(listing.variant(row).pool_index, listing.index_in_pool(row))
        });
        let (known, nodes) = (self.existing.rows.mask(covered.nodes), &self.existing.nodes);
        let nodes = Mask::from_fn(nodes.len(), |row| {
            let offering = nodes[row].offering.filter(|_| !known.contains(row) && is_young(nodes[row].node));
            offering.is_some_and(|(pool_index, offering)| may_bring(pool_index, offering))
        });
        Reach { offerings, nodes: self.existing.rows.intern(nodes) }
    }
}
