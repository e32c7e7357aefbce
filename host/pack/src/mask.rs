//! A set of offerings or nodes, one bit each.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

/// A shorter set is never worth [compacting](Mask::compacted).
const LEAST_WORDS_TO_COMPACT: usize = 256;

/// The rows are divided into runs of 64, each of which is one word.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    runs: usize,
    words: Vec<u64>,
    /// For a compact set: the run of each of `words`, in ascending order. The other runs have no members.
    places: Option<Box<[u32]>>,
}

impl Mask {
    pub fn none(len: usize) -> Self {
        let runs = len.div_ceil(64);
        Self { runs, words: vec![0; runs], places: None }
    }

    pub fn all(len: usize) -> Self {
        let mut words = vec![u64::MAX; len.div_ceil(64)];
        if let Some(last) = words.last_mut() {
            *last >>= (64 - len % 64) % 64;
        }
        Self { runs: words.len(), words, places: None }
    }

    pub fn from_fn(len: usize, mut holds: impl FnMut(usize) -> bool) -> Self {
        let mut mask = Self::none(len);
        for index in 0..len {
            mask.words[index / 64] |= u64::from(holds(index)) << (index % 64);
        }
        mask
    }

    pub fn of(len: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut mask = Self::none(len);
        members.into_iter().for_each(|index| mask.insert(index));
        mask
    }

    /// Of these members, and [compacted](Self::compacted).
    pub fn sparse(len: usize, members: Vec<u32>) -> Self {
        Self::of(len, members.into_iter().map(|index| index as usize)).compacted()
    }

    /// The same set, in less memory if it has few of many rows, such as one pool's among hundreds.
    #[must_use]
    pub fn compacted(self) -> Self {
        let used = || self.words_from(0).filter(|&(_, word)| word != 0);
        if self.runs < LEAST_WORDS_TO_COMPACT || used().count() > self.runs / 4 {
            return self;
        }
        let (places, mut words): (Vec<u32>, Vec<u64>) = used().map(|(run, word)| (run as u32, word)).unzip();
        words.shrink_to_fit();
        Self { runs: self.runs, words, places: Some(places.into()) }
    }

    /// Each run from `first` on that may have members, with its word.
    #[inline]
    pub(crate) fn words_from(&self, first: usize) -> impl Iterator<Item = (usize, u64)> + '_ {
        let start = self.places.as_ref().map_or(first, |places| places.partition_point(|&it| (it as usize) < first));
        (start..self.words.len()).map(|position| (self.run_at(position), self.words[position]))
    }

    #[inline]
    fn run_at(&self, position: usize) -> usize {
        self.places.as_ref().map_or(position, |places| places[position] as usize)
    }

    #[inline]
    fn position_of(&self, run: usize) -> Option<usize> {
        self.places.as_ref().map_or(Some(run), |places| places.binary_search(&(run as u32)).ok())
    }

    #[inline]
    fn word(&self, run: usize) -> u64 {
        self.position_of(run).map_or(0, |position| self.words[position])
    }

    /// A subset: `narrow` takes a run with its word, and returns the bits to keep.
    #[inline]
    pub(crate) fn narrowed(&self, mut narrow: impl FnMut(usize, u64) -> u64) -> Self {
        let words = self.words_from(0).map(|(run, word)| narrow(run, word)).collect();
        Self { runs: self.runs, words, places: self.places.clone() }
    }

    /// Gives every run its word again.
    #[inline]
    fn expand(&mut self) {
        if self.places.is_some() {
            let mut words = vec![0; self.runs];
            self.words_from(0).for_each(|(run, word)| words[run] = word);
            (self.words, self.places) = (words, None);
        }
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.word(index / 64) >> (index % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.expand();
        self.words[index / 64] |= 1 << (index % 64);
    }

    pub fn remove(&mut self, index: usize) {
        if let Some(position) = self.position_of(index / 64) {
            self.words[position] &= !(1 << (index % 64));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn unite(&mut self, other: &Self) {
        self.expand();
        other.words_from(0).for_each(|(run, word)| self.words[run] |= word);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.expand();
        other.words_from(0).for_each(|(run, word)| self.words[run] &= !word);
    }

    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        let (shorter, longer) = if self.words.len() <= other.words.len() { (self, other) } else { (other, self) };
        shorter.narrowed(|run, word| word & longer.word(run))
    }

    #[must_use]
    pub fn filter(&self, mut keeps: impl FnMut(usize) -> bool) -> Self {
        self.narrowed(|run, word| bits(word).filter(|bit| keeps(run * 64 + bit)).map(|bit| 1 << bit).sum())
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.words_from(0).all(|(run, word)| word & !other.word(run) == 0)
    }

    /// The members, in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.words_from(0).flat_map(|(run, word)| bits(word).map(move |bit| run * 64 + bit))
    }
}

/// Here and below, it does not matter whether a set is compact.
impl PartialEq for Mask {
    fn eq(&self, other: &Self) -> bool {
        match self.places == other.places {
            true => self.runs == other.runs && self.words == other.words,
            false => self.runs == other.runs && self.is_subset_of(other) && other.is_subset_of(self),
        }
    }
}

impl Eq for Mask {}

impl Hash for Mask {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.runs < LEAST_WORDS_TO_COMPACT {
            true => self.words.hash(state),
            false => self.words_from(0).filter(|&(_, word)| word != 0).for_each(|it| it.hash(state)),
        }
    }
}

impl Ord for Mask {
    fn cmp(&self, other: &Self) -> Ordering {
        (0..self.runs).map(|run| self.word(run)).cmp((0..other.runs).map(|run| other.word(run)))
    }
}

impl PartialOrd for Mask {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(crate) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const LEN: usize = 64 * LEAST_WORDS_TO_COMPACT + 5;

    #[test]
    fn a_compact_set_behaves_as_a_plain_one() {
        let hasher = ahash::RandomState::new();
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut draw = || BTreeSet::from_iter((0..rng.usize(..30)).map(|_| rng.usize(..40).pow(3) % LEN));
            let (a, b) = (draw(), draw());
            let forms = |set: &BTreeSet<usize>| {
                let plain = Mask::of(LEN, set.iter().copied());
                [plain.clone().compacted(), plain]
            };
            let [compact, plain] = forms(&a);
            assert!(compact.places.is_some() && compact == plain);
            assert_eq!(hasher.hash_one(&compact), hasher.hash_one(&plain));
            for (first, second) in forms(&a).iter().flat_map(|first| forms(&b).map(|second| (first, second))) {
                let members = |mask: &Mask| BTreeSet::from_iter(mask.iter());
                let (mut united, mut rest, mut edited) = (first.clone(), first.clone(), first.clone());
                united.unite(&second);
                rest.subtract(&second);
                b.iter().for_each(|&it| if a.contains(&it) { edited.remove(it) } else { edited.insert(it) });
                assert_eq!([&united, &rest, &edited].map(members), [&a | &b, &a - &b, &a ^ &b], "seed {seed}");
                assert_eq!(members(&first.and(&second)), &a & &b, "seed {seed}");
                assert_eq!(first.filter(|it| second.contains(it)), first.and(&second), "seed {seed}");
                assert_eq!((first.is_subset_of(&second), *first == second), (a.is_subset(&b), a == b), "seed {seed}");
                assert_eq!(first.cmp(&second), plain.cmp(&forms(&b)[1]), "seed {seed}");
            }
        }
    }
}
