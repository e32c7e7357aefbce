//! How to compute a plan.

use tenon_pack::Simd;

/// How to compute. Nothing here changes the plan.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub simd: Simd,
    pub threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { simd: Simd::widest(), threads: 1 }
    }
}
