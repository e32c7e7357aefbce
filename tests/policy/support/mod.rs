//! What these tests share.

pub mod cli;

pub mod objects;
pub mod offline;
pub mod scene;

pub use tenon_tests::guests;

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
