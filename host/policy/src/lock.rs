//! Locking that goes on after another thread's panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The data behind these locks is valid after every step, so another thread's panic is no reason to stop.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
