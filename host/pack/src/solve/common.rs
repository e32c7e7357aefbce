//! What the parts of the search share.

/// Items, each with a number of pods.
pub(super) type Counts = Vec<(usize, u32)>;

/// Compares `(cost, nodes)`: the cheaper wins, and at equal cost the one with fewer nodes.
pub(super) fn is_better(new: (f64, usize), old: (f64, usize)) -> bool {
    let margin = new.0 * 1e-9;
    new.0 < old.0 - margin || (new.0 <= old.0 + margin && new.1 < old.1)
}
