//! The data that the kernels work on.

/// One resource of 64 rows.
pub(crate) type Block = [i64; 64];

/// One figure for each of 16 candidates.
pub(crate) type Lanes = [f32; LANES];

pub(crate) const LANES: usize = 16;

/// The question that filling a node asks at each step: which candidate is worth most for the room
/// that it takes? Its density is `value / (bias + Σ weights[d] × needs[d])`.
pub(crate) struct Contest<'a> {
    pub values: &'a [Lanes],
    /// For each run of candidates, one `Lanes` per resource.
    pub needs: &'a [Lanes],
    pub room: &'a [f32],
    pub weights: &'a [f32],
    /// Above zero.
    pub bias: f32,
}

/// Picks the winner from each lane's best density and the run in which the lane first saw it.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline]
pub(super) fn winner(densities: &Lanes, runs: &[u32; LANES]) -> Option<usize> {
    let best = densities.iter().fold(0.0_f32, |best, &density| if density > best { density } else { best });
    let candidate =
        |lane: usize| if densities[lane] == best { runs[lane] * LANES as u32 + lane as u32 } else { u32::MAX };
    (0..LANES).map(candidate).min().filter(|_| best > 0.0).map(|index| index as usize)
}
