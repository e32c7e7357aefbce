//! Builds JSON values from the YAML parser's events, within limits, and one list item at a time.

use ahash::AHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Value};

use super::source::Source;
use crate::error::InputError;

const MOST_DEPTH: usize = 100;
/// Aliases may copy this much in all, counting a value as its text plus 32 bytes.
const MOST_COPIED_BYTES: usize = 256 << 20;

/// Takes a document's number, the index of an item that is handed over early, and the value.
type Emit<'a> = dyn FnMut(usize, Option<usize>, Value) -> Result<(), InputError> + 'a;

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
}

/// With `stream_items`, objects in a document's top-level `items` are emitted as they end, and are
/// null in the document itself.
pub(super) fn parse<'e>(source: &Source, stream_items: bool, emit: &'e mut Emit<'e>) -> Result<(), InputError> {
    let parser = Parser::new_from_str(&source.text);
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
    };
    loop {
        match builder.next()? {
            Event::StreamEnd => return Ok(()),
            Event::DocumentStart(_) => {
                let first = builder.next()?;
                let value = builder.value(first, 0, false)?;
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

    fn value(&mut self, event: Event<'a>, depth: usize, is_items: bool) -> Result<Value, InputError> {
        let (built_before, deepest_before) = (self.built, std::mem::take(&mut self.deepest));
        self.note_depth(depth)?;
        self.built += 32;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.built += text.len();
                let is_text = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                (if is_text { Value::String(text.into_owned()) } else { plain_scalar(text.into_owned()) }, anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(depth, is_items && anchor == 0)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth)?, anchor),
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
        if self.copied > MOST_COPIED_BYTES {
            self.fault("aliases expand to more than 256 MiB; use fewer aliases of aliases")
        } else {
            Ok(())
        }
    }

    fn sequence(&mut self, depth: usize, is_items: bool) -> Result<Value, InputError> {
        let mut items = Vec::new();
        loop {
            let mut item = match self.next()? {
                Event::SequenceEnd => return Ok(Value::Array(items)),
                event => self.value(event, depth + 1, false)?,
            };
            if is_items && item.get("kind").is_some() && item.get("apiVersion").is_some() {
                (self.emit)(self.document, Some(items.len()), item.take())?;
            }
            items.push(item);
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, InputError> {
        let (mut fields, mut merged) = (Map::new(), Vec::new());
        loop {
            let (key, merges) = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, style, ..) => (key.to_string(), style == ScalarStyle::Plain && key == "<<"),
                _ => return self.fault("a key must be plain text; if this is a template, render it first"),
            };
            if fields.contains_key(&key) {
                return self.fault(format!("the key {key:?} appears twice; remove one, or put --- between objects"));
            }
            self.built += key.len();
            let event = self.next()?;
            match self.value(event, depth + 1, self.stream_items && depth == 0 && key == "items")? {
                Value::Array(maps) if merges => merged.extend(maps),
                value if merges => merged.push(value),
                value => drop(fields.insert(key, value)),
            }
        }
        for defaults in merged {
            let Value::Object(defaults) = defaults else {
                return self.fault("<< merges maps; give it an alias of one");
            };
            for (key, value) in defaults {
                fields.entry(key).or_insert(value);
            }
        }
        fields.retain(|_, value| !value.is_null());
        Ok(Value::Object(fields))
    }
}

fn plain_scalar(text: String) -> Value {
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        // JSON's grammar leaves an account number with leading zeros as text.
        _ if text.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
            text.parse().map_or(Value::String(text), Value::Number)
        }
        _ => Value::String(text),
    }
}
