//! From paths to the JSON values of the objects in them, each with its place.

mod batch;
mod locate;
mod placeholder;
pub(crate) mod traps;
mod yaml;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) use self::batch::Batch;
pub use self::batch::{MigratedFiles, migrate_files, migrate_source};
use crate::error::{FieldError, InputError, typed};

/// A dump of 150,000 pods in YAML is about a quarter of this.
const MOST_BYTES: u64 = 4 << 30;

/// One file's text.
pub struct Source {
    pub name: String,
    /// What `file:` modules are relative to.
    pub folder: PathBuf,
    pub text: String,
}

/// Where an object is.
#[derive(Clone)]
pub struct Origin {
    pub source: Arc<Source>,
    /// The part of the text to look in, and which of its documents.
    bytes: std::ops::Range<usize>,
    document: usize,
    /// The way from the document to the object, such as `items[3].`.
    prefix: String,
}

impl Source {
    pub fn from_text(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.into(), folder: PathBuf::new(), text: text.into() }
    }

    /// Reads a file, or standard input for `-`, in any encoding that editors and shells write.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let is_stdin = path == Path::new("-");
        let name = name_of(path);
        let fault = |message: String| InputError { file: name.clone(), line: None, message };
        let mut bytes = Vec::new();
        let read = match is_stdin {
            true => std::io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes),
            false => std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)),
        };
        if read.map_err(|error| fault(format!("cannot read it ({error}); check the path")))? as u64 > MOST_BYTES {
            return Err(fault("it is larger than 4 GiB; split it into several files".into()));
        }
        let text = decode(bytes).map_err(|line| InputError {
            line,
            ..fault("this is not UTF-8 or UTF-16 text; save it as UTF-8".into())
        })?;
        Ok(Self { name, folder: path.parent().map(Path::to_owned).unwrap_or_default(), text })
    }

    pub(crate) fn error(&self, line: usize, message: impl Into<String>) -> InputError {
        let (mut message, text) = (message.into(), self.text.lines().nth(line.saturating_sub(1)).unwrap_or_default());
        // What pasting leaves behind parses as something else, so the complaint alone would mislead.
        if text.contains(":\u{A0}") || text.trim_start_matches(' ').starts_with('\u{A0}') {
            message += " (the line has a no-break space; replace it with a plain one)";
        } else if text.starts_with("```") {
            message += " (the line is a Markdown fence; remove it)";
        } else if text.trim_start().starts_with("//") {
            message += " (// starts no comment in JSON or YAML; remove the line)";
        }
        InputError { file: self.name.clone(), line: Some(line), message }
    }
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "(standard input)".to_owned() } else { path.display().to_string() }
}

/// The error is the line of the first bad byte, where that is known.
fn decode(bytes: Vec<u8>) -> Result<String, Option<usize>> {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>()).map_err(|_| None)
    };
    let mut text = match bytes[..] {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => wide(u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => wide(u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            Some(1 + error.as_bytes()[..error.utf8_error().valid_up_to()].iter().filter(|&&byte| byte == b'\n').count())
        })?,
    };
    // Files joined with `cat` carry a byte-order mark at the start of each part.
    if text.contains('\u{FEFF}') {
        text = text.trim_start_matches('\u{FEFF}').replace("\n\u{FEFF}", "\n");
    }
    // DOS tools end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches(['\u{1A}', '\0']).len());
    Ok(text)
}

impl Origin {
    pub fn error(&self, subject: &str, error: &FieldError) -> InputError {
        let text = &self.source.text;
        let lines_before = text[..self.bytes.start].matches('\n').count();
        let line =
            locate::line_of(&text[self.bytes.clone()], self.document, &format!("{}{}", self.prefix, error.field));
        let parts = [subject, error.field.trim_matches('.'), &placeholder::explain(&error.message)];
        self.source.error(
            lines_before + line,
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "),
        )
    }

    /// Without a line, which takes a second parse of the file to find.
    pub(crate) fn warning(&self, subject: &str, field: &str, message: &str) -> String {
        let parts = [&self.source.name, subject, field, message];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }

    /// Where an object is that stands in a field of this one.
    pub(crate) fn within(&self, field: &str) -> Self {
        Self { prefix: format!("{}{field}.", self.prefix), ..self.clone() }
    }

    fn item(&self, index: usize) -> Self {
        Self { prefix: format!("{}items[{index}].", self.prefix), ..self.clone() }
    }
}

/// An object's kind and name, for messages.
pub(crate) fn subject(value: &Value) -> String {
    let text = |value: &'_ Value| value.as_str().map(|text| text.escape_debug().to_string());
    let name: Vec<String> = ["namespace", "name"].iter().filter_map(|key| text(&value["metadata"][key])).collect();
    format!("{} {}", text(&value["kind"]).unwrap_or_default(), name.join("/")).trim().to_owned()
}

/// Opens files, folders, and standard input for `-`. `sink` is told whether a file was found in a folder.
pub(crate) fn for_each_source(
    paths: &[PathBuf],
    mut sink: impl FnMut(Source, bool) -> Result<(), InputError>,
) -> Result<(), InputError> {
    for path in paths {
        let mut files = Vec::new();
        manifest_paths(path, &mut files)?;
        if files.is_empty() {
            let message = "the folder has no .yaml, .yml or .json files; check the path".into();
            return Err(InputError { file: name_of(path), line: None, message });
        }
        files.iter().try_for_each(|file| sink(Source::open(file)?, file != path))?;
    }
    Ok(())
}

/// Returns a warning if the source had nothing to read, or something was skipped.
pub(crate) fn read_objects(source: Source, in_folder: bool, sink: &mut Sink<'_>) -> Result<Option<String>, InputError> {
    let (source, mut remark) = (Arc::new(source), Some("it holds no objects"));
    let mut skipped = None;
    for_each_object(&source, &mut |value, origin| {
        remark = None;
        // Folders also hold charts' values, kustomizations and the like.
        if in_folder && value.get("kind").is_none() && value.get("metadata").is_none() {
            skipped = Some("skipped, as it is not a Kubernetes object");
            return Ok(());
        }
        sink(value, origin)
    })?;
    Ok(remark.or(skipped).map(|remark| format!("{}: {remark}", source.name)))
}

/// The manifests that a path stands for: itself, or the YAML and JSON files below it, in order.
fn manifest_paths(path: &Path, found: &mut Vec<PathBuf>) -> Result<(), InputError> {
    if !path.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    let listed = std::fs::read_dir(path).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut entries = listed.map_err(|error| InputError {
        file: path.display().to_string(),
        line: None,
        message: format!("cannot list it ({error})"),
    })?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let is_manifest = entry
            .path()
            .extension()
            .is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)));
        // Links to folders are not followed, since they can form a loop.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) || (is_manifest && !entry.path().is_dir()) {
            manifest_paths(&entry.path(), found)?;
        }
    }
    Ok(())
}

type Sink<'a> = dyn FnMut(Value, &Origin) -> Result<(), InputError> + 'a;

/// Hands each object of the source to `sink`, one at a time, with lists opened and nulls dropped.
fn for_each_object(source: &Arc<Source>, sink: &mut Sink<'_>) -> Result<(), InputError> {
    let whole =
        |document| Origin { source: source.clone(), bytes: 0..source.text.len(), document, prefix: String::new() };
    // What is not JSON after all may be YAML in flow style.
    let as_json = source
        .text
        .trim_start()
        .starts_with(['{', '['])
        .then(|| serde_json::Deserializer::from_str(&source.text).into_iter().collect());
    if let Some::<Result<Vec<&RawValue>, _>>(Ok(documents)) = as_json {
        return documents.into_iter().try_for_each(|document| open_json(source, document, sink));
    }
    yaml::parse(source, true, &mut |document, item, value| match item {
        Some(index) => open_list(value, &whole(document).item(index), sink),
        None => open_list(value, &whole(document), sink),
    })
}

/// Reads a file that holds one document of a known type.
pub fn read_document<T: serde::de::DeserializeOwned>(source: Source) -> Result<(T, Origin), InputError> {
    let source = Arc::new(source);
    let mut documents = Vec::new();
    yaml::parse(&source, false, &mut |document, _, value| {
        documents.extend((!value.is_null()).then_some((document, value)));
        Ok(())
    })?;
    let [(document, value)] = &documents[..] else {
        return Err(source.error(1, format!("it holds {} documents; write one", documents.len())));
    };
    let origin = Origin { bytes: 0..source.text.len(), source, document: *document, prefix: String::new() };
    Ok((typed(value).map_err(|error| origin.error("", &error))?, origin))
}

/// Parses a list item by item, so that a large dump is never held as one tree.
fn open_json(source: &Arc<Source>, raw: &RawValue, sink: &mut Sink<'_>) -> Result<(), InputError> {
    #[derive(serde::Deserialize)]
    struct List<'a> {
        kind: String,
        #[serde(rename = "apiVersion")]
        api_version: Option<Value>,
        #[serde(borrow)]
        items: Vec<&'a RawValue>,
    }
    let parse = |raw: &RawValue| {
        let start = raw.get().as_ptr() as usize - source.text.as_ptr() as usize;
        let origin = Origin {
            source: source.clone(),
            bytes: start..start + raw.get().len(),
            document: 0,
            prefix: String::new(),
        };
        let mut value: Value = serde_json::from_str(raw.get())
            .map_err(|error| origin.error("", &FieldError::new("", format!("invalid JSON: {error}"))))?;
        drop_nulls(&mut value);
        Ok((value, origin))
    };
    match serde_json::from_str::<List<'_>>(raw.get()) {
        Ok(list) if list.kind.ends_with("List") => list.items.into_iter().try_for_each(|item| {
            let (mut value, origin) = parse(item)?;
            inherit_kind(&mut value, &list.kind, list.api_version.as_ref());
            open_list(value, &origin, sink)
        }),
        _ => parse(raw).and_then(|(value, origin)| open_list(value, &origin, sink)),
    }
}

fn open_list(mut value: Value, origin: &Origin, sink: &mut Sink<'_>) -> Result<(), InputError> {
    if let Value::Array(items) = value {
        let origin_of = |index| Origin { prefix: format!("{}[{index}].", origin.prefix), ..origin.clone() };
        return items.into_iter().enumerate().try_for_each(|(index, item)| open_list(item, &origin_of(index), sink));
    }
    let Some(kind) = value["kind"].as_str().filter(|kind| kind.ends_with("List")).map(str::to_owned) else {
        return if value.is_null() { Ok(()) } else { sink(value, origin) };
    };
    let Value::Array(items) = value["items"].take() else { return Ok(()) };
    items.into_iter().enumerate().try_for_each(|(index, mut item)| {
        inherit_kind(&mut item, &kind, value.get("apiVersion"));
        open_list(item, &origin.item(index), sink)
    })
}

/// The items of a typed list, such as a PodList, do not repeat their kind.
fn inherit_kind(item: &mut Value, list_kind: &str, api_version: Option<&Value>) {
    if let (Some(fields), Some(kind @ [_, ..])) =
        (item.as_object_mut(), list_kind.strip_suffix("List").map(str::as_bytes))
    {
        fields.entry("kind").or_insert_with(|| String::from_utf8_lossy(kind).into());
        fields.entry("apiVersion").or_insert_with(|| api_version.cloned().unwrap_or_default());
    }
}

/// To Kubernetes a null field is an absent one.
pub(crate) fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
