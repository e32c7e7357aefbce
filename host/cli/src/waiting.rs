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

/// Waits for a call to the kubeconfig's cluster.
pub fn on_cluster<T>(call: impl Future<Output = anyhow::Result<T>>) -> Result<T, crate::failure::Failure> {
    block_on(async { call.await.map_err(|error| format!("{error:#}")) }).map_err(crate::failure::Failure::Other)
}
