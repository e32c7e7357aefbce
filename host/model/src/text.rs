//! The string type of the whole model.

/// A string that is cheap to clone.
pub type Text = std::sync::Arc<str>;
