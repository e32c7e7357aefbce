//! The kernels for AVX2 and AVX-512.

use std::arch::x86_64::*;

use super::lanes::{Block, Contest, LANES, Lanes, winner};

pub(super) mod avx2 {
    use super::*;

    #[target_feature(enable = "avx2")]
    pub fn fits(blocks: &[Block], need: &[i64], mut rows: u64) -> u64 {
        for (block, &need) in blocks.iter().zip(need) {
            let need = _mm256_set1_epi64x(need);
            for (index, &room) in block.as_chunks::<4>().0.iter().enumerate() {
                let short = _mm256_cmpgt_epi64(need, cast!(room, [i64; 4] => __m256i));
                rows &= !((_mm256_movemask_pd(_mm256_castsi256_pd(short)) as u64) << (index * 4));
            }
            if rows == 0 {
                break;
            }
        }
        rows
    }

    #[target_feature(enable = "avx2")]
    pub fn densest(contest: &Contest<'_>) -> Option<usize> {
        let mut best = [_mm256_setzero_ps(); 2];
        let mut best_run = [_mm256_setzero_ps(); 2];
        for (run, (&values, needs)) in contest.values.iter().zip(contest.needs.chunks(contest.room.len())).enumerate() {
            let mut values = cast!(values, Lanes => [__m256; 2]);
            let mut size = [_mm256_set1_ps(contest.bias); 2];
            for ((&need, &room), &weight) in needs.iter().zip(contest.room).zip(contest.weights) {
                for (half, need) in cast!(need, Lanes => [__m256; 2]).into_iter().enumerate() {
                    values[half] = _mm256_and_ps(values[half], _mm256_cmp_ps::<_CMP_LE_OQ>(need, _mm256_set1_ps(room)));
                    size[half] = _mm256_add_ps(size[half], _mm256_mul_ps(need, _mm256_set1_ps(weight)));
                }
            }
            for half in 0..2 {
                let density = _mm256_div_ps(values[half], size[half]);
                let better = _mm256_cmp_ps::<_CMP_GT_OQ>(density, best[half]);
                best[half] = _mm256_blendv_ps(best[half], density, better);
                let run = _mm256_castsi256_ps(_mm256_set1_epi32(run as i32));
                best_run[half] = _mm256_blendv_ps(best_run[half], run, better);
            }
        }
        winner(&cast!(best, [__m256; 2] => Lanes), &cast!(best_run, [__m256; 2] => [u32; LANES]))
    }

    #[target_feature(enable = "avx2")]
    pub fn subtract_scaled(target: &mut [[f64; 8]], source: &[[f64; 8]], factor: f64) {
        let factor = _mm256_set1_pd(factor);
        for (target, &source) in target.iter_mut().zip(source) {
            let (old, source) = (cast!(*target, [f64; 8] => [__m256d; 2]), cast!(source, [f64; 8] => [__m256d; 2]));
            let low = _mm256_sub_pd(old[0], _mm256_mul_pd(factor, source[0]));
            let high = _mm256_sub_pd(old[1], _mm256_mul_pd(factor, source[1]));
            *target = cast!([low, high], [__m256d; 2] => [f64; 8]);
        }
    }
}

pub(super) mod avx512 {
    use super::*;

    #[target_feature(enable = "avx512f")]
    pub fn fits(blocks: &[Block], need: &[i64], mut rows: u64) -> u64 {
        for (block, &need) in blocks.iter().zip(need) {
            let need = _mm512_set1_epi64(need);
            for (index, &room) in block.as_chunks::<8>().0.iter().enumerate() {
                rows &= !(u64::from(_mm512_cmpgt_epi64_mask(need, cast!(room, [i64; 8] => __m512i))) << (index * 8));
            }
            if rows == 0 {
                break;
            }
        }
        rows
    }

    #[target_feature(enable = "avx512f")]
    pub fn densest(contest: &Contest<'_>) -> Option<usize> {
        let mut best = _mm512_setzero_ps();
        let mut best_first = _mm512_setzero_si512();
        for (run, (&values, needs)) in contest.values.iter().zip(contest.needs.chunks(contest.room.len())).enumerate() {
            let values = cast!(values, Lanes => __m512);
            let mut fits = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(values, _mm512_setzero_ps());
            let mut size = _mm512_set1_ps(contest.bias);
            for ((&need, &room), &weight) in needs.iter().zip(contest.room).zip(contest.weights) {
                let need = cast!(need, Lanes => __m512);
                fits = _mm512_mask_cmp_ps_mask::<_CMP_LE_OQ>(fits, need, _mm512_set1_ps(room));
                size = _mm512_add_ps(size, _mm512_mul_ps(need, _mm512_set1_ps(weight)));
            }
            let density = _mm512_div_ps(values, size);
            let better = _mm512_mask_cmp_ps_mask::<_CMP_GT_OQ>(fits, density, best);
            best = _mm512_mask_mov_ps(best, better, density);
            best_first = _mm512_mask_set1_epi32(best_first, better, (run * LANES) as i32);
        }
        let most = _mm512_reduce_max_ps(best);
        let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let ties = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(best, _mm512_set1_ps(most));
        (most > 0.0).then_some(_mm512_mask_reduce_min_epu32(ties, _mm512_add_epi32(best_first, lanes)) as usize)
    }

    #[target_feature(enable = "avx512f")]
    pub fn subtract_scaled(target: &mut [[f64; 8]], source: &[[f64; 8]], factor: f64) {
        let factor = _mm512_set1_pd(factor);
        for (target, &source) in target.iter_mut().zip(source) {
            let scaled = _mm512_mul_pd(factor, cast!(source, [f64; 8] => __m512d));
            let new = _mm512_sub_pd(cast!(*target, [f64; 8] => __m512d), scaled);
            *target = cast!(new, __m512d => [f64; 8]);
        }
    }
}
