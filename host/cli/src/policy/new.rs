//! `tenon policy new`.

use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use crate::failure::Failure;
use crate::output;

/// One folder per language. Files end in `.in` where their real name would make Cargo or Git act on them.
static SCAFFOLD: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scaffold");

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Js,
    Go,
    C,
}

pub fn create(dir: &Path, language: Language) -> Result<(), Failure> {
    if dir.is_file() || dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Failure::Input(format!("{} exists and is not empty; choose a new folder", dir.display())));
    }
    let folder = ["rust", "python", "js", "go", "c"][language as usize];
    let template = SCAFFOLD.get_dir(folder).expect("every language has a scaffold");
    copy(template, folder, dir, &project_name(dir))
        .map_err(|error| Failure::Other(format!("cannot write {}: {error}", dir.display())))?;
    let dir = dir.display();
    output::note("created", &format!("{dir}; next, run `tenon policy build {dir}` and `tenon policy test {dir}`"));
    Ok(())
}

/// The folder's name, made valid for Kubernetes and for every language's packages.
fn project_name(dir: &Path) -> String {
    let absolute = std::path::absolute(dir).unwrap_or_default();
    let name = absolute.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let name = name
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name
    } else {
        format!("policy-{name}").trim_end_matches('-').into()
    }
}

fn copy(template: &Dir<'_>, root: &str, dir: &Path, name: &str) -> std::io::Result<()> {
    std::fs::create_dir_all(dir.join(template.path().strip_prefix(root).unwrap_or(template.path())))?;
    template.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(inner) => copy(inner, root, dir, name),
        DirEntry::File(file) => {
            let path = file.path().strip_prefix(root).unwrap_or(file.path()).to_string_lossy();
            std::fs::write(
                dir.join(path.strip_suffix(".in").unwrap_or(&path)),
                String::from_utf8_lossy(file.contents()).replace("{{name}}", name),
            )
        }
    })
}
