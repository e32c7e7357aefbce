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
    /// The rows of a linear programme. A pivot costs the square of this.
    pub(crate) fn most_classes(self) -> usize {
        match self {
            Self::Full | Self::Draft => 160,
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

    /// How often the least efficient nodes are packed again.
    pub(crate) fn polishes(self) -> usize {
        match self {
            Self::Full => 3,
            Self::Draft => 0,
            Self::Quick => 1,
        }
    }
}
