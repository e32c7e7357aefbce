//! Durations in flags, and waiting for asynchronous work.

use std::time::Duration;

pub fn duration(text: &str) -> Result<Duration, String> {
    tenon_k8s::parse_duration(text).map(|duration| duration.unsigned_abs())
}

pub fn interval(text: &str) -> Result<Duration, String> {
    duration(text)
        .and_then(|it| if it.is_zero() { Err("write a duration above zero, such as 1m".into()) } else { Ok(it) })
}

pub fn block_on<T>(work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| error.to_string())?
        .block_on(work)
}
