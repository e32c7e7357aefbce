//! Finds a field's line. It parses the text again, so that only errors pay for positions.

use granit_parser::{Event, Parser, options};

enum Level {
    /// The path to the map, and the key whose value comes next.
    Map(String, Option<String>),
    List(String, usize),
}

/// The line of `path`, such as `spec.containers[0].image`, or of its nearest ancestor that exists.
pub(super) fn line_of(text: &str, document: usize, path: &str) -> usize {
    let wanted = format!(".{}.", path.replace('[', ".[").trim_matches('.').replace("..", "."));
    let (mut documents, mut levels, mut best) = (0, Vec::new(), (0, 1));
    for (event, span) in
        Parser::new_from_str_with_options(text, options! { emit_comments: false }).map_while(Result::ok)
    {
        let here = match (&event, levels.last_mut()) {
            (Event::DocumentEnd, _) if documents == document => break,
            (Event::DocumentEnd, _) => {
                documents += 1;
                continue;
            }
            _ if documents < document => continue,
            (Event::StreamStart | Event::DocumentStart(..), _) => continue,
            (Event::MappingEnd | Event::SequenceEnd, _) => {
                levels.pop();
                continue;
            }
            (Event::Scalar(key, ..), Some(Level::Map(parent, pending @ None))) => {
                pending.insert(format!("{parent}{key}.")).clone()
            }
            (_, Some(Level::Map(_, pending))) => pending.take().unwrap_or_default(),
            (_, Some(Level::List(parent, next))) => format!("{parent}[{}].", std::mem::replace(next, *next + 1)),
            (_, None) => ".".to_owned(),
        };
        if here.len() > best.0 && wanted.starts_with(&here) {
            best = (here.len(), span.start.line());
        }
        match event {
            Event::MappingStart(..) => levels.push(Level::Map(here, None)),
            Event::SequenceStart(..) => levels.push(Level::List(here, 0)),
            _ => {}
        }
    }
    best.1
}
