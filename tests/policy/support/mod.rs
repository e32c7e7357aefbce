//! What these tests share.

pub mod cli;
pub mod guests;
pub mod objects;
pub mod scene;

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
