//! The misdeeds that take place during a call.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::Deserialize;
use tenon_sdk::bindings::tenon::policy::host;
use tenon_sdk::{Result, log};

use crate::system;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Misdeed {
    #[default]
    None,
    Error,
    Panic,
    Loop,
    Churn,
    Dawdle,
    Sleep,
    MemoryBomb,
    Recursion,
    LogFlood,
    PrintFlood,
    HandleFlood,
    Pry,
    Remember,
    Refuse,
    Reprice,
    LongReason,
    HugeAnswer,
    OutOfRange,
    MissingAnswer,
    ManyTiers,
}

static CALLS: AtomicU32 = AtomicU32::new(0);

impl Misdeed {
    pub fn commit(self) -> Result<()> {
        match self {
            Self::Error => return Err("failed on request".into()),
            Self::Panic => panic!("panicked on request"),
            Self::Loop => loop {
                black_box(());
            },
            // Filling memory costs a unit of fuel for each byte, so this runs dry long before the deadline.
            Self::Churn => loop {
                black_box(vec![1_u8; 1 << 14]);
            },
            // The host does the work, so fuel hardly drains.
            Self::Dawdle => {
                let zone = "x".repeat(1 << 20);
                loop {
                    black_box(host::to_civil(0, &zone).is_ok());
                }
            }
            Self::Sleep => system::sleep_for_an_hour(),
            Self::MemoryBomb => loop {
                std::mem::forget(black_box(Vec::<u8>::with_capacity(1 << 20)));
            },
            Self::Recursion => _ = descend(0),
            Self::LogFlood => loop {
                log::debug("");
            },
            Self::PrintFlood => loop {
                system::print(&"x\n".repeat(2048))?;
            },
            Self::HandleFlood => loop {
                system::leak_a_handle();
            },
            Self::Pry => system::findings().iter().for_each(log::info),
            Self::Remember => log::info(format!("call {}", CALLS.fetch_add(1, Ordering::Relaxed) + 1)),
            _ => {}
        }
        Ok(())
    }
}

/// It uses none of the stack in linear memory, which would run out before the real one.
#[inline(never)]
fn descend(depth: u32) -> u32 {
    if CALLS.load(Ordering::SeqCst) == u32::MAX {
        depth
    } else {
        descend(depth + 1).rotate_left(1) ^ descend(depth + 2)
    }
}
