//! Selecting offerings or nodes by their labels and taints. Every set is made once and numbered.

use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::IndexSet;
use tenon_model::{AnyOf, Requirement, SchedulingConstraints, Selector, Taint, Text};
use tenon_pack::Mask;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct MaskId(u32);

impl MaskId {
    pub const ALL: Self = Self(0);
}

/// One label's value in every row.
pub(crate) struct Column {
    pub values: Vec<Option<Text>>,
    /// For each row, an index into `values`. Empty if they all have the same, as for a label that none has.
    rows: Vec<u32>,
}

impl Column {
    /// The position of the row's value in `values`.
    pub fn value_of(&self, row: usize) -> u32 {
        self.rows.get(row).copied().unwrap_or(0)
    }
}

#[derive(Default)]
pub(crate) struct ColumnBuilder(IndexSet<Option<Text>, RandomState>);

impl ColumnBuilder {
    pub fn value(&mut self, value: Option<Text>) -> u32 {
        self.0.insert_full(value).0 as u32
    }

    pub fn finish(self, rows: impl Iterator<Item = u32>) -> Column {
        let rows = if self.0.len() > 1 { rows.collect() } else { Vec::new() };
        Column { values: self.0.into_iter().collect(), rows }
    }
}

/// A table whose rows have labels and taints.
pub(crate) trait Labelled {
    fn len(&self) -> usize;
    fn column(&self, key: &str) -> Column;
    /// The taints that will still be on a row when pods arrive.
    fn taints(&self, row: usize) -> &[Taint];
}

pub(crate) struct Rows<T> {
    pub table: T,
    masks: IndexSet<Arc<Mask>, RandomState>,
    intersections: AHashMap<(MaskId, MaskId), MaskId>,
    columns: AHashMap<Text, Arc<Column>>,
    requirements: AHashMap<Requirement, MaskId>,
    /// Each distinct taint, with the rows that have it.
    taints: Vec<(Taint, MaskId)>,
    /// By the rows of some taints, those that have none of them.
    untainted: AHashMap<Vec<MaskId>, MaskId>,
}

impl<T: Labelled> Rows<T> {
    pub fn new(table: T) -> Self {
        let mut bearers = std::collections::BTreeMap::<&Taint, Vec<u32>>::new();
        for row in 0..table.len() {
            table.taints(row).iter().for_each(|taint| bearers.entry(taint).or_default().push(row as u32));
        }
        let bearers: Vec<_> =
            bearers.into_iter().map(|(taint, rows)| (taint.clone(), Mask::sparse(table.len(), rows))).collect();
        let masks = IndexSet::from_iter([Arc::new(Mask::all(table.len()))]);
        let (intersections, columns, requirements, taints, untainted) = Default::default();
        let mut rows = Self { table, masks, intersections, columns, requirements, taints, untainted };
        rows.taints = bearers.into_iter().map(|(taint, mask)| (taint, rows.intern(mask))).collect();
        rows
    }

    /// How many sets have been made.
    pub fn sets(&self) -> usize {
        self.masks.len() + self.requirements.len() + self.untainted.len()
    }

    pub fn mask(&self, id: MaskId) -> &Arc<Mask> {
        &self.masks[id.0 as usize]
    }

    pub fn intern(&mut self, mask: Mask) -> MaskId {
        MaskId(self.masks.get_index_of(&mask).unwrap_or_else(|| self.masks.insert_full(Arc::new(mask.compacted())).0)
            as u32)
    }

    pub fn select(&mut self, holds: impl Fn(&T, usize) -> bool) -> MaskId {
        self.intern(Mask::from_fn(self.table.len(), |row| holds(&self.table, row)))
    }

    pub fn and(&mut self, a: MaskId, b: MaskId) -> MaskId {
        let (a, b) = (a.min(b), a.max(b));
        if a == MaskId::ALL || a == b {
            return b;
        }
        if let Some(&known) = self.intersections.get(&(a, b)) {
            return known;
        }
        let both = self.intern(self.mask(a).and(self.mask(b)));
        self.intersections.insert((a, b), both);
        both
    }

    pub fn all_of(&mut self, masks: impl IntoIterator<Item = MaskId>) -> MaskId {
        masks.into_iter().fold(MaskId::ALL, |all, mask| self.and(all, mask))
    }

    pub fn any_of(&mut self, masks: impl IntoIterator<Item = MaskId>) -> MaskId {
        let mut any = Mask::none(self.table.len());
        masks.into_iter().for_each(|mask| any.unite(self.mask(mask)));
        self.intern(any)
    }

    pub fn not(&mut self, mask: MaskId) -> MaskId {
        let mut rest = Mask::all(self.table.len());
        rest.subtract(self.mask(mask));
        self.intern(rest)
    }

    pub fn column(&mut self, key: &Text) -> Arc<Column> {
        self.columns.entry(key.clone()).or_insert_with(|| Arc::new(self.table.column(key))).clone()
    }

    pub fn meeting(&mut self, requirement: &Requirement) -> MaskId {
        if let Some(&known) = self.requirements.get(requirement) {
            return known;
        }
        let column = self.column(&requirement.key);
        let admitted: Vec<bool> = column.values.iter().map(|value| requirement.admits(value.as_deref())).collect();
        let mask = match admitted[..] {
            [true] => MaskId::ALL,
            [false] => self.not(MaskId::ALL),
            _ => self.select(|_, row| admitted[column.value_of(row) as usize]),
        };
        self.requirements.insert(requirement.clone(), mask);
        mask
    }

    pub fn having(&mut self, key: &Text) -> MaskId {
        self.meeting(&Requirement { key: key.clone(), condition: tenon_model::Condition::Exists })
    }

    pub fn matching(&mut self, selector: &Selector) -> MaskId {
        selector.0.iter().fold(MaskId::ALL, |all, requirement| {
            let meeting = self.meeting(requirement);
            self.and(all, meeting)
        })
    }

    pub fn matching_any(&mut self, terms: &AnyOf) -> MaskId {
        let masks: Vec<MaskId> = terms.0.iter().map(|term| self.matching(term)).collect();
        if let [only] = masks[..] { only } else { self.any_of(masks) }
    }

    /// The rows that the node selector and the required node affinity accept.
    pub fn selected_by(&mut self, constraints: &SchedulingConstraints) -> MaskId {
        let selected = self.matching(&constraints.node_selector);
        let affine = constraints.node_affinity.as_ref().map_or(MaskId::ALL, |terms| self.matching_any(terms));
        self.and(selected, affine)
    }

    /// The taints for which `bothers` holds, each with the rows that are free of it.
    pub fn taints_where(&mut self, bothers: impl Fn(&Taint) -> bool) -> Vec<(Taint, MaskId)> {
        let taints: Vec<_> = self.taints.iter().filter(|(taint, _)| bothers(taint)).cloned().collect();
        taints.into_iter().map(|(taint, bearers)| (taint, self.not(bearers))).collect()
    }

    pub fn free_of(&mut self, bothers: impl Fn(&Taint) -> bool) -> MaskId {
        let tainted: Vec<MaskId> = self.taints.iter().filter(|(taint, _)| bothers(taint)).map(|it| it.1).collect();
        if tainted.is_empty() {
            return MaskId::ALL;
        }
        if let Some(&known) = self.untainted.get(&tainted) {
            return known;
        }
        let mut free = Mask::all(self.table.len());
        tainted.iter().for_each(|&bearers| free.subtract(self.mask(bearers)));
        let free = self.intern(free);
        self.untainted.insert(tainted, free);
        free
    }

    /// The rows on which a pod with these constraints could run, as far as labels and taints go.
    pub fn open_to(&mut self, constraints: &SchedulingConstraints) -> MaskId {
        let (selected, tolerated) =
            (self.selected_by(constraints), self.free_of(|taint| taint.repels(&constraints.tolerations)));
        self.and(selected, tolerated)
    }
}
