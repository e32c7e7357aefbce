//! A snapshot in the form that planning needs. Strings are compared here, once, and never again.
//!
//! The pods that may be placed are the *subjects*. Subjects of one shape form a [`Kind`], and kinds
//! that differ only in size share a [`Profile`].

mod dimensions;
mod fleet;
mod lanes;
mod limits;
mod market;
mod markets;
mod profile;
mod rows;
mod topology;
mod verdict;

use std::sync::Arc;

use tenon_model::{NodeName, Pod, Policies, Reason, Shape, Snapshot, Supply};
use tenon_pack::Amounts;

pub(crate) use self::dimensions::Dimensions;
pub(crate) use self::fleet::Fleet;
pub(crate) use self::lanes::plain_labels;
pub(crate) use self::market::Market;
pub use self::markets::Markets;
pub(crate) use self::profile::{Filter, Profile, filters};
pub(crate) use self::rows::MaskId;
pub(crate) use self::topology::{CellCache, Cells, Domains, Links, Rule, Topology};
pub(crate) use self::verdict::Verdict;
use crate::grouping::distinct;
use crate::options::Options;

pub(crate) struct World<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub subjects: &'a [&'a Pod],
    /// The kind of each subject.
    pub kind_of: Vec<u32>,
    pub kinds: Vec<Kind<'a>>,
    pub profiles: Vec<Profile<'a>>,
    pub verdicts: Vec<Verdict>,
    pub dimensions: Dimensions,
    pub market: &'a mut Market,
    pub fleet: Fleet<'a>,
    pub topology: Topology<'a>,
    pub cells: CellCache,
}

pub(crate) struct Kind<'a> {
    pub shape: &'a Shape,
    pub need: Amounts,
    pub profile: u32,
    pub verdict: u32,
}

impl<'a> World<'a> {
    pub fn new(
        snapshot: &'a Snapshot<'a>,
        supplies: &[Arc<Supply>],
        subjects: &'a [&'a Pod],
        due: &[(NodeName, Reason)],
        policies: &dyn Policies,
        markets: &'a mut Markets,
        options: Options,
    ) -> Self {
        let (shapes, kind_of) = distinct(subjects.iter().map(|pod| &*pod.shape), |shape| std::ptr::from_ref(*shape));
        let (examples, profile_of) =
            distinct(shapes.iter().copied(), |shape| (profile::identity(shape), snapshot.route_obstacle(shape)));

        let dimensions = Dimensions::new(&shapes, &examples, snapshot.storage);
        let market = markets.open(snapshot, supplies, &examples, due, &dimensions, options.simd);
        let mut fleet = Fleet::new(snapshot, market, &dimensions, options.simd);
        let (topology, links) = Topology::new(snapshot, &examples, market, &mut fleet);
        let profile = |(shape, links)| Profile::new(shape, links, snapshot, &dimensions, market, &mut fleet);
        let profiles: Vec<Profile<'a>> = examples.iter().copied().zip(links).map(profile).collect();

        let rulings = policies.select_instances(supplies, &shapes, snapshot.namespaces).unwrap_or_default();
        let (answers, verdict_of) = distinct(rulings.iter(), |rulings| Arc::as_ptr(rulings).cast::<()>());
        let mut verdicts: Vec<Verdict> = answers.iter().map(|rulings| Verdict::new(rulings, market)).collect();
        if verdicts.is_empty() {
            verdicts.push(Verdict::new(&[], market));
        }

        let kind = |(index, (shape, profile)): (usize, (&'a Shape, u32))| {
            let mut need = dimensions.amounts(&shape.requests);
            profiles[profile as usize].attachments.iter().for_each(|&dimension| need[dimension] += 1);
            Kind { shape, need, profile, verdict: verdict_of.get(index).copied().unwrap_or(0) }
        };
        let kinds = shapes.into_iter().zip(profile_of).enumerate().map(kind).collect();
        Self {
            snapshot,
            subjects,
            kind_of,
            kinds,
            profiles,
            verdicts,
            dimensions,
            market,
            fleet,
            topology,
            cells: CellCache::default(),
        }
    }

    pub fn profile(&self, kind: u32) -> &Profile<'a> {
        &self.profiles[self.kinds[kind as usize].profile as usize]
    }

    pub fn verdict(&self, kind: u32) -> &Verdict {
        &self.verdicts[self.kinds[kind as usize].verdict as usize]
    }
}
