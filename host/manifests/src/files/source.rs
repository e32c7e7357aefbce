//! From paths to the text of each file.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::InputError;

/// A dump of 150,000 pods in YAML is about a quarter of this.
pub(super) const MOST_BYTES: u64 = 4 << 30;

/// One file's text.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    /// What `file:` modules are relative to.
    pub folder: PathBuf,
    pub text: String,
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
        let too_large = || fault("it is larger than 4 GiB; split it into several files".into());
        if !is_stdin && path.metadata().is_ok_and(|it| it.len() > MOST_BYTES) {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        let read = match is_stdin {
            true => std::io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes),
            false => std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)),
        };
        if read.map_err(|error| fault(format!("cannot read it ({error}); check the path")))? as u64 > MOST_BYTES {
            return Err(too_large());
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

pub(super) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "(standard input)".to_owned() } else { path.display().to_string() }
}

/// The error is the line of the first bad byte, where that is known.
pub(super) fn decode(bytes: Vec<u8>) -> Result<String, Option<usize>> {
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

/// The manifests that a path stands for: itself, or the YAML and JSON files below it, in order.
pub(super) fn manifest_paths(path: &Path, found: &mut Vec<PathBuf>) -> Result<(), InputError> {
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
