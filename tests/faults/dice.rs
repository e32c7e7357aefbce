//! A random stream for each kind of fault and each object, so that one more command shifts no other fault.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;

pub struct Dice {
    seed: u64,
    streams: HashMap<u64, Rng>,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, streams: HashMap::new() }
    }

    pub fn stream(&mut self, fault: &str, object: impl Hash) -> &mut Rng {
        let mut hasher = DefaultHasher::new();
        (self.seed, fault, object).hash(&mut hasher);
        let key = hasher.finish();
        self.streams.entry(key).or_insert_with(|| Rng::with_seed(key))
    }
}

pub fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

#[test]
fn a_draw_shifts_no_stream_but_its_own() {
    let draws = |extra: Option<(&str, &str)>| {
        let mut dice = Dice::new(1);
        extra.into_iter().for_each(|(fault, object)| _ = dice.stream(fault, object).u64(..));
        [(); 3].map(|()| dice.stream("throttle", "a").u64(..))
    };
    assert_eq!(draws(Some(("throttle", "b"))), draws(None));
    assert_eq!(draws(Some(("crash", "a"))), draws(None));
    assert_eq!(draws(Some(("throttle", "a")))[..2], draws(None)[1..]);
}
