//! Runs a rule over a catalog. A clause runs once for each combination of the fields that it reads, and not once for
//! each offering.

use std::collections::BTreeMap;

use cel::{Context, Value};
use tenon_sdk::{Catalog, Result};

use crate::rule::{Clause, Rule, all};
use crate::schema::column;
use crate::values::{Getter, Scalar, instance_field};

/// One clause's results so far.
pub struct Results<'a, T> {
    clause: &'a Clause,
    catalog: &'a Catalog,
    /// For each instance type, a number that it shares with those that the clause cannot tell from it.
    kinds: Vec<usize>,
    reads_zone: bool,
    reads_capacity_type: bool,
    reads_price: bool,
    /// By kind, zone and capacity type. Each holds for the price beside it.
    known: Vec<Option<(f64, T)>>,
}

impl<'a, T: Copy> Results<'a, T> {
    pub fn new(clause: &'a Clause, catalog: &'a Catalog) -> Self {
        let reads = |field| clause.columns.contains(&field);
        let getters: Vec<Getter> = clause.columns.iter().filter_map(|field| instance_field(field)).collect();
        let mut numbers = BTreeMap::<Vec<Scalar>, usize>::new();
        let kinds: Vec<usize> = if reads("pricePerHour") || reads("name") {
            (0..catalog.instance_types.len()).collect()
        } else {
            let kind = |instance_type| {
                let next = numbers.len();
                *numbers.entry(getters.iter().map(|get| get(instance_type)).collect()).or_insert(next)
            };
            catalog.instance_types.iter().map(kind).collect()
        };
        let count = kinds.iter().max().map_or(0, |last| last + 1);
        Self {
            clause,
            catalog,
            kinds,
            reads_zone: reads("zone"),
            reads_capacity_type: reads("capacityType"),
            reads_price: reads("pricePerHour"),
            known: vec![None; count * catalog.zones.len().max(1) * catalog.capacity_types.len()],
        }
    }

    pub fn get(
        &mut self,
        offering: usize,
        context: &Context,
        run: impl Fn(&Clause, &Context) -> Result<T>,
    ) -> Result<T> {
        let catalog = self.catalog;
        let kind = self.kinds[catalog.offering_types[offering] as usize];
        let zone = if self.reads_zone { catalog.offering_zones[offering] as usize } else { 0 };
        let by_capacity_type = self.reads_capacity_type || self.reads_price;
        let capacity_type = if by_capacity_type { catalog.offering_capacity_types[offering] as usize } else { 0 };
        let price = if self.reads_price { catalog.offering_prices[offering] } else { 0.0 };
        let slot = (kind * catalog.zones.len().max(1) + zone) * catalog.capacity_types.len() + capacity_type;
        if let Some((_, result)) = self.known[slot].filter(|(known, _)| *known == price) {
            return Ok(result);
        }
        let mut scope = context.new_inner_scope();
        for field in &self.clause.columns {
            scope.add_variable_from_value(column(field), value_of(field, catalog, offering));
        }
        let result = run(self.clause, &scope)?;
        self.known[slot] = Some((price, result));
        Ok(result)
    }
}

fn value_of(field: &str, catalog: &Catalog, offering: usize) -> Value {
    let named = |names: &[String], column: &[u32]| names.get(column[offering] as usize).map_or("", |it| it).into();
    match (field, instance_field(field)) {
        (_, Some(get)) => get(&catalog.instance_types[catalog.offering_types[offering] as usize]).into(),
        ("zone", _) => named(&catalog.zones, &catalog.offering_zones),
        ("capacityType", _) => named(&catalog.capacity_types, &catalog.offering_capacity_types),
        ("pool", _) => catalog.pool.as_str().into(),
        ("launcher", _) => catalog.launcher.as_str().into(),
        _ => catalog.offering_prices[offering].into(),
    }
}

/// A rule that is true or false of each offering.
pub struct Filter<'a> {
    rule: &'a Rule,
    clauses: Vec<Results<'a, bool>>,
}

impl<'a> Filter<'a> {
    pub fn new(rule: &'a Rule, catalog: &'a Catalog) -> Self {
        Self { rule, clauses: rule.clauses.iter().map(|clause| Results::new(clause, catalog)).collect() }
    }

    pub fn passes(&mut self, offering: usize, context: &Context) -> Result<bool> {
        let rule = self.rule;
        all(self.clauses.iter_mut().map(|it| it.get(offering, context, |clause, scope| rule.truth(clause, scope))))
    }
}
