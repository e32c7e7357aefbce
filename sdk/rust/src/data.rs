//! Outside data.

use std::collections::BTreeMap;

/// The entries of a policy's `dataFrom` ConfigMaps, as text by key.
pub type Data<'a> = BTreeMap<&'a str, &'a str>;
