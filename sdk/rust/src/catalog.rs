//! Rows over the columnar catalog, and the ways to turn it into a [`Selection`].

use std::ops::Index;

use serde::Deserialize;

use crate::{Catalog, InstanceType, Selection};

/// An instance type in a zone with a capacity type.
#[derive(Clone, Copy, Debug)]
pub struct Offering<'a> {
    /// How answers name this offering.
    pub index: u32,
    pub instance_type: &'a InstanceType,
    pub zone: &'a str,
    pub capacity_type: &'a str,
    /// Dollars per hour.
    pub price: f64,
    type_index: usize,
}

/// One value per instance type, looked up by offering: `values[offering]`.
#[derive(Clone, Debug)]
pub struct PerType<T>(Vec<T>);

impl<T> Index<&Offering<'_>> for PerType<T> {
    type Output = T;

    fn index(&self, offering: &Offering) -> &T {
        &self.0[offering.type_index]
    }
}

impl Catalog {
    #[inline]
    pub fn offerings(&self) -> impl ExactSizeIterator<Item = Offering<'_>> {
        self.offering_prices.iter().enumerate().map(|(index, &price)| {
            let type_index = self.offering_types[index] as usize;
            Offering {
                index: index as u32,
                instance_type: &self.instance_types[type_index],
                zone: &self.zones[self.offering_zones[index] as usize],
                capacity_type: &self.capacity_types[self.offering_capacity_types[index] as usize],
                price,
                type_index,
            }
        })
    }

    /// Evaluates once per instance type. A type has about ten offerings, so do string matching here.
    pub fn per_type<T>(&self, evaluate: impl FnMut(&InstanceType) -> T) -> PerType<T> {
        PerType(self.instance_types.iter().map(evaluate).collect())
    }

    /// Keeps the offerings that pass, with no preference among them.
    pub fn keep(&self, mut passes: impl FnMut(&Offering) -> bool) -> Selection {
        self.rank(|offering| passes(offering).then_some(()))
    }

    /// Keeps every offering of the instance types that pass.
    pub fn keep_types(&self, mut passes: impl FnMut(&InstanceType) -> bool) -> Selection {
        self.rank_types(|instance_type| passes(instance_type).then_some(()))
    }

    /// Puts offerings of equal rank in one tier, the lowest rank first, and refuses those with none.
    pub fn rank<R: Ord>(&self, mut rank_of: impl FnMut(&Offering) -> Option<R>) -> Selection {
        let mut tiers: Vec<(R, Vec<u32>)> = Vec::new();
        for offering in self.offerings() {
            let Some(rank) = rank_of(&offering) else { continue };
            match tiers.binary_search_by(|(other, _)| other.cmp(&rank)) {
                Ok(position) => tiers[position].1.push(offering.index),
                Err(position) => tiers.insert(position, (rank, vec![offering.index])),
            }
        }
        Selection::new(tiers.into_iter().map(|(_, offerings)| offerings).collect())
    }

    /// [`rank`](Self::rank), evaluated once per instance type.
    pub fn rank_types<R: Ord + Copy>(&self, rank_of: impl FnMut(&InstanceType) -> Option<R>) -> Selection {
        let ranks = self.per_type(rank_of);
        self.rank(|offering| ranks[offering])
    }
}

impl InstanceType {
    /// `m7g` for `m7g.large`.
    pub fn family(&self) -> &str {
        self.name.split_once('.').map_or(&self.name, |(family, _)| family)
    }

    /// `large` for `m7g.large`; empty when the name has none.
    pub fn size(&self) -> &str {
        self.name.split_once('.').map_or("", |(_, size)| size)
    }
}

/// A capacity type in a config, where a misspelling must not pass for one that matches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CapacityType {
    OnDemand,
    Spot,
    Reserved,
}

impl CapacityType {
    #[inline]
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OnDemand => "on-demand",
            Self::Spot => "spot",
            Self::Reserved => "reserved",
        }
    }
}

/// A launcher in a config.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Launcher {
    Ec2,
    Outpost,
    Fargate,
}

impl Launcher {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ec2 => "ec2",
            Self::Outpost => "outpost",
            Self::Fargate => "fargate",
        }
    }
}
