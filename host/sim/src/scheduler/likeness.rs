//! Lets the scheduler deal with pods that are alike only once.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use tenon_model::Shape;

/// Equal for shapes that the filters cannot tell apart, such as those of many Jobs of one size.
#[derive(Clone)]
pub(super) struct Likeness(pub Arc<Shape>);

impl Likeness {
    fn traits(&self) -> impl Eq + Hash {
        let Shape { namespace, labels, requests, priority, constraints, owner: _, annotations: _ } = &*self.0;
        (Arc::as_ptr(constraints), labels.identity(), priority, namespace, requests)
    }
}

impl PartialEq for Likeness {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.traits() == other.traits()
    }
}

impl Eq for Likeness {}

impl Hash for Likeness {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.traits().hash(state);
    }
}
