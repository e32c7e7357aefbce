//! How hard a packing is searched for.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    Full,
    /// For a packing of which only some nodes will be kept, so that the last gains would mostly be thrown away.
    Draft,
    /// Several times quicker, and a little dearer.
    Quick,
}

impl Effort {
    /// The rows of a linear programme. A pivot costs the square of this, and with many more the search stalls before it
    /// has found as cheap a mix.
    pub(crate) fn most_classes(self) -> usize {
        match self {
            Self::Full | Self::Draft => 72,
            Self::Quick => 24,
        }
    }

    /// A relaxation stops after a sweep that lowers its cost by less than this share.
    pub(crate) fn stall(self) -> f64 {
        match self {
            Self::Full => 1e-3,
            Self::Draft => 3e-3,
            Self::Quick => 1e-2,
        }
    }

    /// How much of the remaining cost a round tries to fix. More means fewer rounds.
    pub(crate) fn share_per_round(self) -> f64 {
        match self {
            Self::Full | Self::Draft => 0.7,
            Self::Quick => 0.45,
        }
    }

    /// How often the least efficient nodes are packed again.
    pub(crate) fn polishes(self) -> usize {
        match self {
            Self::Full => 3,
            Self::Draft => 0,
            Self::Quick => 1,
        }
    }
}
