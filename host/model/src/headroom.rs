//! Headroom: room that is kept free, by planning for pods that do not exist.

use std::sync::Arc;

use crate::{Pod, PodId, Shape};

/// No real pod's name has a colon.
const MARK: &str = "/headroom:";
const BOOKED_MARK: &str = "/headroom:booked:";

/// They rank below every real pod, so a limit or spare room goes to those first.
pub fn headroom_pods(name: &str, shape: Shape, count: u32) -> Vec<Pod> {
    let shape = Arc::new(Shape { priority: i32::MIN, ..shape });
    let pod = |index| Pod::pending(format!("{}{MARK}{name}-{index}", shape.namespace).into(), shape.clone());
    (0..count).map(pod).collect()
}

/// Stands for a pod of the job that a ProvisioningRequest is for.
pub(crate) fn booked_pod(request: &str, index: usize, shape: Arc<Shape>) -> Pod {
    Pod::pending(format!("{}{BOOKED_MARK}{request}-{index}", shape.namespace).into(), shape)
}

pub fn is_booked(pod: &PodId) -> bool {
    pod.as_str().contains(BOOKED_MARK)
}

/// Booked room counts as headroom too.
pub fn is_headroom(pod: &PodId) -> bool {
    pod.as_str().contains(MARK)
}
