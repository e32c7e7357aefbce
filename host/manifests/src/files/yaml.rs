//! Builds JSON values from the YAML parser's events, within limits, and one list item at a time.

use ahash::{AHashMap, AHashSet};
use granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag, options};
use serde_json::{Map, Value};

use super::scalar::{self, Field};
use super::source::Source;
use crate::error::InputError;

const MOST_DEPTH: usize = 100;
/// Aliases may copy this much memory in all, and more in proportion to the file's size.
const MOST_COPIED_BYTES: usize = 128 << 20;
const COPIED_PER_BYTE: usize = 64;
/// What a value, a key and a map take in memory, beside their text. A map allocates room for 11 entries at a time.
const VALUE_BYTES: usize = 64;
const KEY_BYTES: usize = 96;
const MAP_BYTES: usize = 640;

/// Takes a document's number, the index of an item that is handed over early, and the value.
type Emit<'a> = dyn FnMut(usize, Option<usize>, Value) -> Result<(), InputError> + 'a;

/// A key that a map has twice, with different values.
pub(super) struct RepeatedKey {
    pub line: usize,
    pub key: String,
}

struct Builder<'a, 'e> {
    source: &'a Source,
    parser: Parser<'a, StrInput<'a>>,
    emit: &'e mut Emit<'e>,
    stream_items: bool,
    document: usize,
    line: usize,
    /// Each anchor's value, its size and its height.
    anchors: AHashMap<usize, (Value, usize, usize)>,
    /// The size of all that has been built, and the part of that which aliases copied.
    built: usize,
    copied: usize,
    deepest: usize,
    repeated: Vec<RepeatedKey>,
}

/// With `stream_items`, objects in a document's top-level `items` are emitted as they end, and are
/// null in the document itself.
pub(super) fn parse<'e>(
    source: &Source,
    stream_items: bool,
    emit: &'e mut Emit<'e>,
) -> Result<Vec<RepeatedKey>, InputError> {
    let parser = Parser::new_from_str_with_options(&source.text, options! { emit_comments: false });
    let mut builder = Builder {
        source,
        parser,
        emit,
        stream_items,
        document: 0,
        line: 1,
        anchors: AHashMap::new(),
        built: 0,
        copied: 0,
        deepest: 0,
        repeated: Vec::new(),
    };
    loop {
        match builder.next()? {
            Event::StreamEnd => return Ok(builder.repeated),
            Event::DocumentStart(..) => {
                let first = builder.next()?;
                let value = builder.value(first, 0, Field::Unknown, false)?;
                (builder.emit)(builder.document, None, value)?;
                builder.anchors.clear();
                builder.document += 1;
            }
            _ => {}
        }
    }
}

impl<'a> Builder<'a, '_> {
    fn next(&mut self) -> Result<Event<'a>, InputError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                let line = error.marker().line();
                let text = self.source.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
                let remedy = if text.contains("{{") {
                    "render the template first"
                } else if text.contains(": !") || text.contains("[!") {
                    "put quotes around a value that starts with !"
                } else if text.contains('\t') {
                    "indent with spaces, not tabs"
                } else {
                    "check the indentation, quotes and brackets at or above this line"
                };
                Err(self.source.error(line, format!("malformed YAML: {}; {remedy}", error.info())))
            }
            None => Ok(Event::StreamEnd),
        }
    }

    fn fault<T>(&self, message: impl Into<String>) -> Result<T, InputError> {
        Err(self.source.error(self.line, message))
    }

    fn note_depth(&mut self, depth: usize) -> Result<(), InputError> {
        self.deepest = self.deepest.max(depth);
        if depth > MOST_DEPTH {
            self.fault(format!("values are nested more than {MOST_DEPTH} deep; flatten them"))
        } else {
            Ok(())
        }
    }

    fn value(&mut self, event: Event<'a>, depth: usize, field: Field, is_items: bool) -> Result<Value, InputError> {
        let (built_before, deepest_before) = (self.built, std::mem::take(&mut self.deepest));
        self.note_depth(depth)?;
        self.built += VALUE_BYTES;
        let (value, anchor) = match event {
            Event::Scalar(text, .., Some(tag)) if field == Field::FreeForm && is_negation(&tag, &text) => {
                return self.fault("YAML takes a leading ! for a tag, and drops it; put quotes around the value");
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.built += text.len();
                let is_typed = |tag: &Tag| matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null"));
                let is_text = tag.as_deref().map_or(style != ScalarStyle::Plain, |tag| !is_typed(tag));
                let text = text.into_owned();
                (if is_text { Value::String(text) } else { scalar::resolve(text, field) }, anchor)
            }
            Event::SequenceStart(_, anchor, _) => (self.sequence(depth, field, is_items && anchor == 0)?, anchor),
            Event::MappingStart(_, anchor, _) => (self.mapping(depth, field)?, anchor),
            Event::Alias(anchor) => {
                let Some(&(_, size, height)) = self.anchors.get(&anchor) else {
                    return self
                        .fault("this alias refers to no finished anchor of its document; define the anchor above it");
                };
                self.built += size;
                self.copy(size)?;
                self.note_depth(depth + height)?;
                (self.anchors[&anchor].0.clone(), 0)
            }
            _ => return self.fault("malformed YAML: the document ends early; check the brackets and quotes above"),
        };
        if anchor != 0 {
            self.copy(self.built - built_before)?;
            self.anchors.insert(anchor, (value.clone(), self.built - built_before, self.deepest - depth));
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(value)
    }

    fn copy(&mut self, size: usize) -> Result<(), InputError> {
        self.copied += size;
        if self.copied > MOST_COPIED_BYTES + COPIED_PER_BYTE * self.source.text.len() {
            self.fault(
                "aliases expand to more than 128 MiB, plus 64 times the file's size; use fewer aliases of aliases",
            )
        } else {
            Ok(())
        }
    }

    fn sequence(&mut self, depth: usize, field: Field, is_items: bool) -> Result<Value, InputError> {
        let mut items = Vec::new();
        loop {
            let mut item = match self.next()? {
                Event::SequenceEnd => return Ok(Value::Array(items)),
                event => self.value(event, depth + 1, field, false)?,
            };
            if is_items && item.get("kind").is_some() && item.get("apiVersion").is_some() {
                (self.emit)(self.document, Some(items.len()), item.take())?;
            }
            items.push(item);
        }
    }

    /// As in kubectl, a later value of a key wins, and so does a merge over the keys before it.
    fn mapping(&mut self, depth: usize, field: Field) -> Result<Value, InputError> {
        let (mut fields, mut merged) = (Map::new(), AHashSet::new());
        self.built += MAP_BYTES;
        loop {
            let event = self.next()?;
            let (line, merges) = (self.line, event.scalar() == Some(("<<", ScalarStyle::Plain)));
            let key = match event {
                Event::MappingEnd => break,
                event => self.key(event, depth + 1)?,
            };
            // A whole object would be lost.
            if depth == 0 && key == "kind" && fields.contains_key(&key) && !merged.contains(&key) {
                return self.fault(format!("the key {key:?} appears twice; remove one, or put --- between objects"));
            }
            let (event, is_items) = (self.next()?, self.stream_items && depth == 0 && key == "items");
            let value = self.value(event, depth + 1, field.within(&key), is_items)?;
            // In braces, `price: 12,50` is a price of 12, and a key 50 with no value.
            if value.is_null() && !fields.is_empty() && key.parse::<f64>().is_ok() {
                return self
                    .fault(format!("{key} stands alone after a comma; write a decimal point, and no separators"));
            }
            if merges {
                let entries = self.entries_to_merge(value)?;
                merged.extend(entries.keys().cloned());
                fields.extend(entries);
                continue;
            }
            let is_repeated = !merged.remove(&key) && fields.get(&key).is_some_and(|earlier| *earlier != value);
            if is_repeated {
                self.repeated.push(RepeatedKey { line, key: key.clone() });
            }
            fields.insert(key, value);
        }
        fields.retain(|_, value| !value.is_null());
        Ok(Value::Object(fields))
    }

    fn key(&mut self, event: Event<'a>, depth: usize) -> Result<String, InputError> {
        self.built += KEY_BYTES - VALUE_BYTES;
        let is_scalar = matches!(event, Event::Scalar(..) | Event::Alias(_));
        match is_scalar.then(|| self.value(event, depth, Field::Unknown, false)).transpose()? {
            Some(Value::String(key)) => Ok(key),
            Some(key @ (Value::Bool(_) | Value::Number(_))) => Ok(key.to_string()),
            _ => self.fault("a key must be plain text; if this is a template, render it first"),
        }
    }

    /// Of several maps, the first wins.
    fn entries_to_merge(&self, value: Value) -> Result<Map<String, Value>, InputError> {
        let maps = if let Value::Array(maps) = value { maps } else { vec![value] };
        let mut entries = Map::new();
        for map in maps.into_iter().rev() {
            let Value::Object(map) = map else { return self.fault("<< merges maps; give it an alias of one") };
            entries.extend(map);
        }
        Ok(entries)
    }
}

/// Whether it is a rule such as `!instance.metal`, and no tag such as that of `!Ref name`.
fn is_negation(tag: &Tag, text: &str) -> bool {
    let is_word = !tag.suffix().is_empty() && tag.suffix().chars().all(|it| it.is_ascii_alphanumeric());
    let is_expression = text.is_empty() || ["in ", "==", "!=", "&&", "||"].iter().any(|start| text.starts_with(start));
    tag.core_suffix().is_none() && (!is_word || is_expression)
}
