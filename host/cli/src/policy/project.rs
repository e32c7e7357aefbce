//! The files that a project's module is built from, and `tenon policy test --watch`, which follows them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use tenon_policy::sources::FolderWatch;

use super::build::MODULE_FILE;
use crate::failure::Failure;
use crate::output;

const SOURCE_EXTENSIONS: [&str; 10] = ["rs", "py", "js", "mjs", "ts", "go", "c", "h", "wit", "toml"];
/// Toolchains write there.
const OUTPUT_FOLDERS: [&str; 5] = ["target", "node_modules", "__pycache__", "build", "bindings"];
/// An editor saves in several steps.
const SETTLE_TIME: Duration = Duration::from_millis(200);

/// Each with the time of its last change.
fn sources(dir: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut found = BTreeMap::new();
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') || OUTPUT_FOLDERS.contains(&&*name) {
            continue;
        }
        if entry.file_type().is_ok_and(|it| it.is_dir()) {
            found.append(&mut sources(&path));
        } else if path.extension().is_some_and(|it| SOURCE_EXTENSIONS.iter().any(|known| it == *known)) {
            found.extend(changed_at(&path).map(|at| (path, at)));
        }
    }
    found
}

fn changed_at(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

/// Refuses a project's module if a source has changed since it was built.
pub fn check_fresh(dir: &Path) -> Result<(), Failure> {
    let is_newer = |at: &SystemTime| changed_at(&dir.join(MODULE_FILE)).is_some_and(|built_at| *at > built_at);
    sources(dir).into_iter().find(|(_, at)| is_newer(at)).map_or(Ok(()), |(source, _)| {
        let (source, dir) = (source.display(), dir.display());
        Err(Failure::Input(format!(
            "{source} has changed since {MODULE_FILE} was built; run `tenon policy build {dir}`"
        )))
    })
}

/// Runs `round` now, and again whenever a source or the cases change. It returns only if the folder cannot be watched.
pub fn watch(dir: &Path, cases: &Path, round: impl Fn() -> Result<(), Failure>) -> Result<(), Failure> {
    let (notify, changes) = mpsc::channel();
    let cases_folder = cases.parent().filter(|folder| folder.is_dir() && !cases.starts_with(dir));
    let follow = |folder: &Path| {
        let notify = notify.clone();
        FolderWatch::new(folder, move || _ = notify.send(())).map_err(Failure::Other)
    };
    let _watches = (follow(dir)?, cases_folder.map(follow).transpose()?);
    let state = || (sources(dir), changed_at(cases));
    loop {
        let tested = state();
        _ = round().map_err(output::report);
        output::note("watching", &format!("{} for changes; stop with Ctrl-C", dir.display()));
        while state() == tested && changes.recv().is_ok() {
            std::thread::sleep(SETTLE_TIME);
            changes.try_iter().for_each(drop);
        }
    }
}
