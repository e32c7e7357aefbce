//! Modules in files.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::limits::{self, too_large};

pub fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error: std::io::Error| format!("cannot read {} ({error}); check the path", path.display());
    // Opening a pipe would block for good.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(format!("{} is not a file; point at the .wasm file", path.display()));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limits::MODULE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() > limits::MODULE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// The real path of `relative`, which must stay inside `root`, and for a team inside its namespace's folder.
pub fn confine(root: &Path, namespace: Option<&str>, relative: &str) -> Result<PathBuf, String> {
    let place =
        namespace.map_or("the policy folder".to_owned(), |namespace| format!("the policy folder's {namespace}/"));
    if !Path::new(relative).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(format!("{relative:?} leaves {place}; write a path inside it, without .. or a leading /"));
    }
    // One message for a missing file and for a link that leads out, so that neither shows what exists elsewhere.
    let resolve = || {
        let folder = root.join(namespace.unwrap_or_default()).canonicalize().ok()?;
        let real = folder.join(relative).canonicalize().ok()?;
        (real.starts_with(&folder) && real.starts_with(root.canonicalize().ok()?)).then_some(real)
    };
    resolve().ok_or_else(|| format!("{place} has no file {relative:?}; put the module there"))
}

/// Reports any change below a folder until it is dropped. Watching the whole folder rather than each
/// file catches editors' renames and the symlink swap of a mounted ConfigMap.
pub struct FolderWatch {
    _watcher: RecommendedWatcher,
}

impl FolderWatch {
    pub fn new(folder: &Path, on_change: impl Fn() + Send + 'static) -> Result<Self, String> {
        let handler = move |event: notify::Result<notify::Event>| {
            // Reading a module is an event too, and must not cause another read.
            if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
                on_change();
            }
        };
        let watching = notify::recommended_watcher(handler)
            .and_then(|mut watcher| watcher.watch(folder, RecursiveMode::Recursive).map(|()| watcher));
        watching
            .map(|_watcher| Self { _watcher })
            .map_err(|error| format!("cannot watch {} ({error}); check that the folder exists", folder.display()))
    }
}
