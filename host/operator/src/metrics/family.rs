//! The kinds of metric that all groups use.

use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

pub(super) type Labelled<M> = Family<Vec<(&'static str, String)>, M>;
pub(super) type Amount = Gauge<f64, AtomicU64>;

pub(super) fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}
