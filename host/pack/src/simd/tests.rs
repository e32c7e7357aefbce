//! Each backend of this processor against the scalar twin, on seeded inputs.

use std::array::from_fn;

use fastrand::Rng;

use super::*;

fn for_each_case(check: impl Fn(Simd, &mut Rng, &str)) {
    for simd in Simd::available() {
        for seed in 0..2_000 {
            check(simd, &mut Rng::with_seed(seed), &format!("{} with seed {seed}", simd.name()));
        }
    }
}

/// `tests/neon` looks for this test by name.
#[cfg(target_arch = "aarch64")]
#[test]
fn neon_is_the_widest_on_aarch64() {
    assert_eq!(Simd::widest().name(), "neon");
}

#[test]
fn fits_matches_the_scalar_twin() {
    for_each_case(|simd, rng, case| {
        let amount = |rng: &mut Rng| match rng.u8(..12) {
            0 => i64::MAX,
            1 => i64::MIN,
            2 => rng.i64(..),
            _ => rng.i64(-1..5),
        };
        let dimensions = rng.usize(0..6);
        let blocks: Vec<Block> = (0..dimensions).map(|_| from_fn(|_| amount(rng))).collect();
        let need: Vec<i64> = (0..dimensions).map(|_| amount(rng)).collect();
        let rows = [0, u64::MAX, rng.u64(..), u64::MAX >> rng.u32(..64)][rng.usize(..4)];
        assert_eq!(simd.fits(&blocks, &need, rows), scalar::fits(&blocks, &need, rows), "{case}");
    });
}

#[test]
fn densest_matches_the_scalar_twin_and_breaks_ties_alike() {
    for_each_case(|simd, rng, case| {
        let whole = rng.bool();
        let figure = |rng: &mut Rng| if whole { f32::from(rng.u8(..4)) } else { rng.f32() * 4.0 };
        let (runs, dimensions) = (rng.usize(0..5), rng.usize(1..6));
        let values: Vec<Lanes> = (0..runs).map(|_| from_fn(|_| figure(rng) - 1.0)).collect();
        let needs: Vec<Lanes> = (0..runs * dimensions).map(|_| from_fn(|_| figure(rng))).collect();
        let room: Vec<f32> = (0..dimensions).map(|_| figure(rng)).collect();
        let weights: Vec<f32> = (0..dimensions).map(|_| figure(rng)).collect();
        let contest = Contest { values: &values, needs: &needs, room: &room, weights: &weights, bias: 0.5 };
        assert_eq!(simd.densest(&contest), scalar::densest(&contest), "{case}");
    });
}

#[test]
fn subtract_scaled_matches_the_scalar_twin_to_the_bit() {
    for_each_case(|simd, rng, case| {
        let len = rng.usize(0..6);
        let mut vector = || -> Vec<[f64; 8]> { (0..len).map(|_| from_fn(|_| rng.f64() * 1e3 - 500.0)).collect() };
        let (mut fast, source) = (vector(), vector());
        let (mut plain, factor) = (fast.clone(), rng.f64() - 0.5);
        simd.subtract_scaled(&mut fast, &source, factor);
        scalar::subtract_scaled(&mut plain, &source, factor);
        assert_eq!(fast, plain, "{case}");
    });
}
