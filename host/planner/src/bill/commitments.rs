//! The commitments in force, in the order in which AWS applies them, and the usage that each can cover.
//!
//! Usage that is alike to every commitment is summed in one *line*, so the work of billing does not grow with the fleet.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{Catalog, Commitment, CommitmentTerms, InstanceType, Text};

/// A regional Reserved Instance of these families covers only its own size. To assume so wrongly only leaves a saving unused.
const INFLEXIBLE_FAMILIES: [&str; 13] =
    ["g4ad", "g4dn", "g5", "g5g", "g6", "g6e", "g6f", "gr6", "gr6f", "hpc7a", "inf1", "inf2", "p5"];

#[derive(Debug, Default)]
pub(crate) struct Commitments {
    pub all: Vec<Applied>,
    /// By family, instance type and zone. What no commitment tells apart is empty.
    lines: BTreeMap<Line, usize>,
    /// For each family and type that a commitment names, its lines by zone. The one for any other zone has an empty name.
    by_name: AHashMap<Text, Vec<(Text, usize)>>,
}

#[derive(Debug)]
pub(crate) struct Applied {
    pub name: Text,
    pub dollars_per_hour: f64,
    /// From 0 for a zonal Reserved Instance to 3 for a Compute plan.
    pub flexibility: i32,
    /// In size units for Reserved Instances, and in dollars for a Savings Plan.
    pub capacity: f64,
    /// The lines that it covers, in order, each with the capacity that one instance takes, or for a plan one dollar at list price.
    pub rates: Vec<(usize, f64)>,
    /// The most that it can cover, in dollars at list prices.
    pub list_value: f64,
    pub problem: Option<Text>,
}

impl Applied {
    pub fn is_plan(&self) -> bool {
        self.flexibility >= 2
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    family: Text,
    instance_type: Text,
    zone: Text,
}

fn family_of(instance_type: &str) -> &str {
    instance_type.split_once('.').map_or(instance_type, |(family, _)| family)
}

fn flexibility(terms: &CommitmentTerms) -> i32 {
    match terms {
        CommitmentTerms::ReservedInstance { zone, .. } => i32::from(zone.is_none()),
        CommitmentTerms::SavingsPlan { family, .. } => 2 + i32::from(family.is_none()),
    }
}

impl Commitments {
    pub fn new(stated: &BTreeMap<Text, Commitment>, catalog: &Catalog, now: Timestamp) -> Self {
        let mut in_force: Vec<_> = stated.iter().filter(|(_, it)| !it.has_ended(now)).collect();
        // Of two plans, AWS spends the one with the higher discount first.
        let discount = |it: &Commitment| match it.terms {
            CommitmentTerms::SavingsPlan { discount, .. } => discount,
            CommitmentTerms::ReservedInstance { .. } => 0.0,
        };
        in_force.sort_by(|(_, a), (_, b)| {
            flexibility(&a.terms).cmp(&flexibility(&b.terms)).then(discount(b).total_cmp(&discount(a)))
        });
        let mut new = Self::default();
        in_force.iter().for_each(|(_, it)| new.add_lines(&it.terms, catalog));
        new.all = in_force.into_iter().map(|(name, it)| new.applied(name, it, catalog)).collect();
        new
    }

    fn add_lines(&mut self, terms: &CommitmentTerms, catalog: &Catalog) {
        match terms {
            CommitmentTerms::ReservedInstance { instance_type, zone: Some(zone), .. } => {
                self.add_line(family_of(instance_type), instance_type, zone);
            }
            CommitmentTerms::ReservedInstance { instance_type, .. } => {
                let family = family_of(instance_type);
                catalog
                    .types
                    .iter()
                    .filter(|it| it.family() == family)
                    .for_each(|it| self.add_line(family, &it.name, ""));
            }
            CommitmentTerms::SavingsPlan { family, family_discounts, .. } => {
                self.add_line(family.as_deref().unwrap_or_default(), "", "");
                family_discounts.keys().for_each(|family| self.add_line(family, "", ""));
            }
        }
    }

    fn add_line(&mut self, family: &str, instance_type: &str, zone: &str) {
        let (line, next) =
            (Line { family: family.into(), instance_type: instance_type.into(), zone: zone.into() }, self.lines.len());
        if *self.lines.entry(line).or_insert(next) == next {
            let name = if instance_type.is_empty() { family } else { instance_type };
            self.by_name.entry(name.into()).or_default().push((zone.into(), next));
        }
    }

    fn applied(&self, name: &Text, it: &Commitment, catalog: &Catalog) -> Applied {
        let lines = || self.lines.iter().map(|(line, &index)| (line, index));
        let (capacity, list_value, rates) = match &it.terms {
            CommitmentTerms::ReservedInstance { instance_type, count, zone } => {
                let is_flexible = zone.is_none() && !INFLEXIBLE_FAMILIES.contains(&family_of(instance_type));
                let covers = |line: &Line| {
                    let is_alike = line.instance_type == *instance_type
                        || (is_flexible && *line.family == *family_of(instance_type));
                    is_alike && zone.as_ref().is_none_or(|zone| line.zone == *zone)
                };
                let units = |name: &str| catalog.get(name).map(|it| size_units(it, catalog));
                let covered = lines().filter(|(line, _)| covers(line));
                let rates: Vec<_> =
                    covered.filter_map(|(line, index)| Some((index, units(&line.instance_type)?))).collect();
                let price = catalog.get(instance_type).map_or(0.0, |it| it.on_demand_price);
                (f64::from(*count) * units(instance_type).unwrap_or_default(), f64::from(*count) * price, rates)
            }
            CommitmentTerms::SavingsPlan { family, discount, family_discounts } => {
                let covered = lines().filter(|(line, _)| family.as_ref().is_none_or(|family| line.family == *family));
                let rates: Vec<_> = covered
                    .map(|(line, index)| (index, 1.0 - family_discounts.get(&line.family).unwrap_or(discount)))
                    .collect();
                let lowest = rates.iter().map(|(_, rate)| *rate).fold(1.0, f64::min);
                (it.dollars_per_hour, it.dollars_per_hour / lowest, rates)
            }
        };
        let mut applied = Applied {
            name: name.clone(),
            dollars_per_hour: it.dollars_per_hour,
            flexibility: flexibility(&it.terms),
            capacity,
            rates,
            list_value,
            problem: it.terms.problem(catalog).map(Text::from),
        };
        // The smallest size goes first, or the highest discount.
        applied.rates.sort_by(|a, b| a.1.total_cmp(&b.1));
        applied
    }

    pub fn lines(&self) -> usize {
        self.lines.len()
    }

    /// For an instance that Reserved Instances may cover. Without a zone, zonal ones do not.
    pub fn line_of_type(&self, instance_type: &str, zone: Option<&str>) -> Option<usize> {
        let named = || self.by_name.get(instance_type).into_iter().flatten();
        let in_zone = |wanted: &str| named().find(|(zone, _)| **zone == *wanted).map(|(_, line)| *line);
        zone.and_then(in_zone).or_else(|| in_zone("")).or_else(|| self.line_of_dedicated(instance_type))
    }

    /// For an instance that only Savings Plans cover.
    pub fn line_of_dedicated(&self, instance_type: &str) -> Option<usize> {
        self.line_of_family(family_of(instance_type))
    }

    pub fn line_of_family(&self, family: &str) -> Option<usize> {
        self.by_name.get(family).or_else(|| self.by_name.get("")).map(|lines| lines[0].1)
    }
}

/// AWS's normalization factor. A metal size counts as the virtual one of its price.
fn size_units(instance: &InstanceType, catalog: &Catalog) -> f64 {
    let size = instance.name.split_once('.').map_or("", |(_, size)| size);
    let named = ["nano", "micro", "small", "medium", "large", "xlarge"].iter().position(|it| *it == size);
    let by_name = named.map(|step| 0.25 * f64::from(1_u8 << step));
    let by_multiple = || Some(8.0 * size.strip_suffix("xlarge")?.parse::<f64>().ok()?);
    let by_price = || {
        let xlarge = catalog.get(&format!("{}.xlarge", instance.family())).filter(|it| it.on_demand_price > 0.0)?;
        Some((instance.on_demand_price / xlarge.on_demand_price).round().max(1.0) * 8.0)
    };
    by_name.or_else(by_multiple).or_else(by_price).unwrap_or(f64::from(instance.cpu_millis.max(500)) / 500.0)
}
