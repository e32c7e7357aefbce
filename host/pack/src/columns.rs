//! The room of many offerings or nodes, one column per resource, for vector scans.

use crate::load::Amounts;
use crate::mask::{Mask, bits};
use crate::simd::{Block, Simd};

#[derive(Clone, Debug)]
pub struct Columns {
    simd: Simd,
    dimensions: usize,
    len: usize,
    /// For each run of 64 rows, one block per resource. Padding is negative, so nothing fits it.
    blocks: Vec<Block>,
    /// The largest amount in each block, by which a search passes over most runs unread.
    most: Vec<i64>,
}

impl Columns {
    pub fn new(simd: Simd, dimensions: usize) -> Self {
        assert!(dimensions > 0, "room is measured in at least one resource");
        Self { simd, dimensions, len: 0, blocks: Vec::new(), most: Vec::new() }
    }

    /// So many rows, each of which holds nothing until it is [set](Self::set).
    pub fn empty_rows(simd: Simd, dimensions: usize, len: usize) -> Self {
        let blocks = len.div_ceil(64) * dimensions;
        Self { len, blocks: vec![[-1; 64]; blocks], most: vec![-1; blocks], ..Self::new(simd, dimensions) }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn simd(&self) -> Simd {
        self.simd
    }

    pub fn push(&mut self, room: &[i64]) {
        if self.len.is_multiple_of(64) {
            self.blocks.extend(std::iter::repeat_n([-1; 64], self.dimensions));
            self.most.resize(self.blocks.len(), -1);
        }
        self.len += 1;
        self.set(self.len - 1, room);
    }

    pub fn set(&mut self, row: usize, room: &[i64]) {
        for (dimension, &amount) in room.iter().enumerate() {
            self.put(row, dimension, amount);
        }
    }

    pub fn add(&mut self, row: usize, amounts: &[i64], times: i64) {
        for (dimension, &amount) in amounts.iter().enumerate() {
            self.put(row, dimension, self.get(row, dimension) + amount * times);
        }
    }

    #[inline]
    fn put(&mut self, row: usize, dimension: usize, amount: i64) {
        let position = row / 64 * self.dimensions + dimension;
        let (block, most) = (&mut self.blocks[position], &mut self.most[position]);
        let before = std::mem::replace(&mut block[row % 64], amount);
        if amount >= *most {
            *most = amount;
        } else if before == *most {
            *most = block.iter().copied().fold(amount, i64::max);
        }
    }

    #[inline]
    pub fn get(&self, row: usize, dimension: usize) -> i64 {
        self.blocks[row / 64 * self.dimensions + dimension][row % 64]
    }

    pub fn row(&self, row: usize) -> Amounts {
        (0..self.dimensions).map(|dimension| self.get(row, dimension)).collect()
    }

    #[inline]
    pub fn holds(&self, row: usize, need: &[i64]) -> bool {
        need.iter().enumerate().all(|(dimension, &amount)| amount <= self.get(row, dimension))
    }

    /// The rows of `within` that have room for `need`.
    pub fn fits(&self, need: &[i64], within: &Mask) -> Mask {
        within.narrowed(|run, word| self.fit_word(run, need, word))
    }

    /// The rows of `within` that have room for `need`, found lazily, from row `from` on.
    pub fn fitting<'a>(&'a self, need: &'a [i64], within: &'a Mask, from: usize) -> impl Iterator<Item = usize> + 'a {
        within.words_from(from / 64).flat_map(move |(run, word)| {
            let word = if run == from / 64 { word & (u64::MAX << (from % 64)) } else { word };
            bits(self.fit_word(run, need, word)).map(move |bit| run * 64 + bit)
        })
    }

    pub fn first_fit(&self, need: &[i64], within: &Mask) -> Option<usize> {
        self.fitting(need, within, 0).next()
    }

    #[inline]
    fn fit_word(&self, run: usize, need: &[i64], word: u64) -> u64 {
        let span = run * self.dimensions..(run + 1) * self.dimensions;
        let may_fit = |most: &[i64]| word != 0 && most.iter().zip(need).all(|(most, need)| need <= most);
        if self.most.get(span.clone()).is_some_and(may_fit) {
            self.simd.fits(&self.blocks[span], need, word)
        } else {
            0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_exactly_the_rows_that_hold_the_need_as_their_room_changes() {
        for seed in 0..50 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (rows, mut columns) = (rng.usize(1..200), Columns::new(Simd::widest(), 2));
            (0..rows).for_each(|_| columns.push(&[rng.i64(0..20), rng.i64(0..20)]));
            for _ in 0..300 {
                columns.add(rng.usize(..rows), &[rng.i64(0..9), rng.i64(0..9)], rng.i64(-1..=1));
                let need = [rng.i64(0..35), rng.i64(0..35)];
                let holding = Vec::from_iter((0..rows).filter(|&row| columns.holds(row, &need)));
                assert_eq!(Vec::from_iter(columns.fitting(&need, &Mask::all(rows), 0)), holding, "seed {seed}");
            }
        }
    }
}
