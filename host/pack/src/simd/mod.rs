//! The three hot loops, each with a scalar twin that defines its answer.
//!
//! Every backend gives bit-identical results: floating-point work is done lane by lane, in the same
//! order, and never fused.
#![allow(unsafe_code)]

/// Reinterprets an array of numbers as vectors of the same total size, or the reverse.
macro_rules! cast {
    ($value:expr, $from:ty => $to:ty) => {
        // SAFETY: both types are plain numbers, valid for any bits; `transmute` checks their sizes.
        unsafe { std::mem::transmute::<$from, $to>($value) }
    };
}

mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use self::lanes::{Block, Contest, LANES, Lanes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Backend {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// An instruction set that this processor has. [`Simd::available`] is the only source of vector ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(Backend);

macro_rules! dispatch {
    ($simd:expr, $kernel:ident($($argument:expr),*)) => {
        match $simd.0 {
            Backend::Scalar => scalar::$kernel($($argument),*),
            // SAFETY: `available` makes this backend only after detecting AVX2.
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2 => unsafe { x86::avx2::$kernel($($argument),*) },
            // SAFETY: `available` makes this backend only after detecting AVX-512F.
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512 => unsafe { x86::avx512::$kernel($($argument),*) },
            // SAFETY: `available` makes this backend only after detecting NEON.
            #[cfg(target_arch = "aarch64")]
            Backend::Neon => unsafe { neon::$kernel($($argument),*) },
        }
    };
}

impl Simd {
    /// The instruction sets of this processor, from scalar to the widest.
    pub fn available() -> Vec<Self> {
        let detected = [
            (Backend::Scalar, true),
            #[cfg(target_arch = "x86_64")]
            (Backend::Avx2, is_x86_feature_detected!("avx2")),
            #[cfg(target_arch = "x86_64")]
            (Backend::Avx512, is_x86_feature_detected!("avx512f")),
            #[cfg(target_arch = "aarch64")]
            (Backend::Neon, std::arch::is_aarch64_feature_detected!("neon")),
        ];
        detected.into_iter().filter(|&(_, present)| present).map(|(backend, _)| Self(backend)).collect()
    }

    pub fn widest() -> Self {
        Self::available().pop().unwrap_or(Self(Backend::Scalar))
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Backend::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512 => "avx512",
            #[cfg(target_arch = "aarch64")]
            Backend::Neon => "neon",
        }
    }

    /// The bits of `rows` whose row has at least `need` of every resource.
    #[inline]
    pub(crate) fn fits(self, blocks: &[Block], need: &[i64], rows: u64) -> u64 {
        dispatch!(self, fits(blocks, need, rows))
    }

    /// The first of the densest candidates that fit and have a value above zero.
    #[inline]
    pub(crate) fn densest(self, contest: &Contest<'_>) -> Option<usize> {
        dispatch!(self, densest(contest))
    }

    /// `target -= factor × source`, for a simplex pivot.
    #[inline]
    pub(crate) fn subtract_scaled(self, target: &mut [[f64; 8]], source: &[[f64; 8]], factor: f64) {
        dispatch!(self, subtract_scaled(target, source, factor));
    }
}
