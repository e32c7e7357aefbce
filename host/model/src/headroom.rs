//! Headroom: room that is kept free, by planning for pods that do not exist.

use std::sync::Arc;

use crate::{Pod, PodId, Shape};

/// No real pod's name has a colon.
const MARK: &str = "/headroom:";

/// They rank below every real pod, so a limit or spare room goes to those first.
pub fn headroom_pods(name: &str, shape: Shape, count: u32) -> Vec<Pod> {
    let shape = Arc::new(Shape { priority: i32::MIN, ..shape });
    let pod = |index| Pod::pending(format!("{}{MARK}{name}-{index}", shape.namespace).into(), shape.clone());
    (0..count).map(pod).collect()
}

pub fn is_headroom(pod: &PodId) -> bool {
    pod.as_str().contains(MARK)
}
