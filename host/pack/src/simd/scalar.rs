//! The plain kernels, which define the right answers.

use super::lanes::{Block, Contest, LANES};
use crate::mask::bits;

pub(super) fn fits(blocks: &[Block], need: &[i64], rows: u64) -> u64 {
    let holds = |&row: &usize| blocks.iter().zip(need).all(|(block, &need)| block[row] >= need);
    bits(rows).filter(holds).fold(0, |word, row| word | 1 << row)
}

pub(super) fn densest(contest: &Contest<'_>) -> Option<usize> {
    let mut best = (0.0, None);
    for (run, (values, needs)) in contest.values.iter().zip(contest.needs.chunks(contest.room.len())).enumerate() {
        for lane in 0..LANES {
            if values[lane] > 0.0 && needs.iter().zip(contest.room).all(|(need, &room)| need[lane] <= room) {
                let size =
                    needs.iter().zip(contest.weights).fold(contest.bias, |size, (need, w)| size + need[lane] * w);
                let density = values[lane] / size;
                if density > best.0 {
                    best = (density, Some(run * LANES + lane));
                }
            }
        }
    }
    best.1
}

pub(super) fn subtract_scaled(target: &mut [[f64; 8]], source: &[[f64; 8]], factor: f64) {
    for (target, source) in target.as_flattened_mut().iter_mut().zip(source.as_flattened()) {
        *target -= factor * source;
    }
}
