//! Helpers that many files need.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What these locks guard is whole between any two statements.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Names a resource after its contents.
pub(crate) fn digest(contents: &serde_json::Value, length: usize) -> String {
    use sha2::Digest;
    let hash = sha2::Sha256::digest(contents.to_string());
    hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>()[..length].into()
}

pub(crate) fn number(value: Option<u32>) -> Option<i32> {
    value.map(|value| i32::try_from(value).unwrap_or(i32::MAX))
}

pub(crate) fn timestamp(time: &aws_sdk_ec2::primitives::DateTime) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_second(time.secs()).ok()
}
