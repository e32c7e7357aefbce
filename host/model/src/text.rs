//! The string type of the whole model.

/// A string that is cheap to clone.
pub type Text = std::sync::Arc<str>;

/// Text for a message, which ends in an ellipsis if it is longer than anyone would read.
pub fn abridged(text: impl ToString) -> String {
    const MOST_BYTES: usize = 1_000;
    let text = text.to_string();
    if text.len() <= MOST_BYTES { text } else { format!("{}…", &text[..text.floor_char_boundary(MOST_BYTES)]) }
}
