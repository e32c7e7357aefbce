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
}

impl Columns {
    pub fn new(simd: Simd, dimensions: usize) -> Self {
        assert!(dimensions > 0, "room is measured in at least one resource");
        Self { simd, dimensions, len: 0, blocks: Vec::new() }
    }

    /// So many rows, each of which holds nothing until it is [set](Self::set).
    pub fn empty_rows(simd: Simd, dimensions: usize, len: usize) -> Self {
        Self { len, blocks: vec![[-1; 64]; len.div_ceil(64) * dimensions], ..Self::new(simd, dimensions) }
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
        }
        self.len += 1;
        self.set(self.len - 1, room);
    }

    pub fn set(&mut self, row: usize, room: &[i64]) {
        for (dimension, &amount) in room.iter().enumerate() {
            self.blocks[row / 64 * self.dimensions + dimension][row % 64] = amount;
        }
    }

    pub fn add(&mut self, row: usize, amounts: &[i64], times: i64) {
        for (dimension, &amount) in amounts.iter().enumerate() {
            self.blocks[row / 64 * self.dimensions + dimension][row % 64] += amount * times;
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
        match self.blocks.get(run * self.dimensions..(run + 1) * self.dimensions) {
            Some(blocks) if word != 0 => self.simd.fits(blocks, need, word),
            _ => 0,
        }
    }
}
