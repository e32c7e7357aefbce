//! What the search is given.

use crate::columns::Columns;
use crate::effort::Effort;
use crate::load::Load;
use crate::mask::Mask;

/// The pods to pack, and the offerings to pack them on.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub room: &'a Columns,
    pub prices: &'a [f64],
    pub open: &'a Mask,
    pub loads: &'a [Load],
    /// How many pods each of `loads` has.
    pub counts: &'a [u32],
    pub effort: Effort,
}
