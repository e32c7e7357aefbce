//! The kernels for NEON, as on Graviton.

use std::arch::aarch64::*;

use super::lanes::{Block, Contest, LANES, Lanes, winner};

#[target_feature(enable = "neon")]
pub fn fits(blocks: &[Block], need: &[i64], mut rows: u64) -> u64 {
    for (block, &need) in blocks.iter().zip(need) {
        let need = vdupq_n_s64(need);
        // NEON cannot gather comparison bits, so each lane carries the bit of its row.
        let mut row_bits = cast!([1, 2], [u64; 2] => uint64x2_t);
        let mut enough = vdupq_n_u64(0);
        for &room in block.as_chunks::<2>().0 {
            enough = vorrq_u64(enough, vandq_u64(vcgeq_s64(cast!(room, [i64; 2] => int64x2_t), need), row_bits));
            row_bits = vshlq_n_u64::<2>(row_bits);
        }
        rows &= vaddvq_u64(enough);
        if rows == 0 {
            break;
        }
    }
    rows
}

#[target_feature(enable = "neon")]
pub fn densest(contest: &Contest<'_>) -> Option<usize> {
    let mut best = [vdupq_n_f32(0.0); 4];
    let mut best_run = [vdupq_n_u32(0); 4];
    for (run, (&values, needs)) in contest.values.iter().zip(contest.needs.chunks(contest.room.len())).enumerate() {
        let mut fits = [vdupq_n_u32(u32::MAX); 4];
        let mut size = [vdupq_n_f32(contest.bias); 4];
        for ((&need, &room), &weight) in needs.iter().zip(contest.room).zip(contest.weights) {
            for (part, need) in cast!(need, Lanes => [float32x4_t; 4]).into_iter().enumerate() {
                fits[part] = vandq_u32(fits[part], vcleq_f32(need, vdupq_n_f32(room)));
                size[part] = vaddq_f32(size[part], vmulq_f32(need, vdupq_n_f32(weight)));
            }
        }
        for (part, values) in cast!(values, Lanes => [float32x4_t; 4]).into_iter().enumerate() {
            let density = vdivq_f32(values, size[part]);
            let better = vandq_u32(fits[part], vcgtq_f32(density, best[part]));
            best[part] = vbslq_f32(better, density, best[part]);
            best_run[part] = vbslq_u32(better, vdupq_n_u32(run as u32), best_run[part]);
        }
    }
    winner(&cast!(best, [float32x4_t; 4] => Lanes), &cast!(best_run, [uint32x4_t; 4] => [u32; LANES]))
}

#[target_feature(enable = "neon")]
pub fn subtract_scaled(target: &mut [[f64; 8]], source: &[[f64; 8]], factor: f64) {
    let factor = vdupq_n_f64(factor);
    for (target, &source) in target.iter_mut().zip(source) {
        let mut parts = cast!(*target, [f64; 8] => [float64x2_t; 4]);
        for (part, source) in parts.iter_mut().zip(cast!(source, [f64; 8] => [float64x2_t; 4])) {
            *part = vsubq_f64(*part, vmulq_f64(factor, source));
        }
        *target = cast!(parts, [float64x2_t; 4] => [f64; 8]);
    }
}
