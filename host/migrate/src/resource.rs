//! A converted resource, with the way back to the fields that its user wrote.

use serde_json::Value;
use tenon_crd::Reader;
use tenon_k8s::FieldError;

#[derive(Clone)]
pub struct Resource {
    pub value: Value,
    /// The index of the object that it was made from.
    pub source: usize,
    pub(crate) moves: Moves,
    /// Where each of a pool's requirements stood in the source.
    pub(crate) positions: Vec<usize>,
}

/// Starts of field paths, each with what it was in the source. The first that matches applies.
pub(crate) type Moves = &'static [(&'static str, &'static str)];

/// Oldest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Generation {
    Alpha,
    Beta,
    V1,
    Tenon,
}

impl Resource {
    pub(crate) fn new(value: Value, source: usize, moves: Moves) -> Self {
        Self { value, source, moves, positions: Vec::new() }
    }

    /// Refuses what Tenon would refuse.
    pub(crate) fn checked(self) -> Result<Self, FieldError> {
        match Reader::default().read(&self.value) {
            Ok(_) => Ok(self),
            Err(error) => Err(self.in_source(error)),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.value["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// The same complaint, about the field that the user wrote.
    pub fn in_source(&self, error: FieldError) -> FieldError {
        let renumbered = error.field.split_once("requirements[").and_then(|(start, rest)| {
            let (index, rest) = rest.split_once(']')?;
            Some(format!("{start}requirements[{}]{rest}", self.positions.get(index.parse::<usize>().ok()?)?))
        });
        FieldError::new(source_field(self.moves, &renumbered.unwrap_or(error.field)), error.message)
    }
}

pub(crate) fn source_field(moves: Moves, field: &str) -> String {
    let moved = moves.iter().find_map(|(new, old)| Some(format!("{old}{}", field.strip_prefix(new)?)));
    moved.unwrap_or_else(|| field.to_owned())
}
