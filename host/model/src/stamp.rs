//! What a node was made from, field by field, so that drift can be told from an edit that changes no node.

use std::collections::BTreeSet;

use crate::{Labels, Text};

/// The digest of each field of a resource that nodes are made from. A field at its default has none.
pub type FieldDigests = Labels;

/// The field of a class that selects its images.
pub const IMAGE_TERMS: &str = "amiSelectorTerms";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stamp {
    pub pool: FieldDigests,
    pub class: FieldDigests,
}

/// The fields that were added, removed or edited, in order of name.
pub fn changed_fields<'a>(then: &'a FieldDigests, now: &'a FieldDigests) -> BTreeSet<&'a Text> {
    if then == now {
        return BTreeSet::new();
    }
    let fields = then.iter().chain(now.iter()).map(|(field, _)| field);
    fields.filter(|field| then.get(field) != now.get(field)).collect()
}
