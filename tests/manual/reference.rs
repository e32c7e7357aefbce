//! Makes the reference from the binary's help and its CRDs.

use serde_json::Value;
use tenon_tests::binary::repository;
use tenon_tests::cluster::text;
use tenon_tests::surface::{definitions, fields, flags, helps};

const PAGE: &str = "docs/reference/flags-and-fields.md";

fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|").replace('*', "\\*")
}

fn row(path: &str, schema: &Value) -> String {
    let kind = match (&schema["enum"], &schema["type"]) {
        (Value::Array(values), _) => values.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        (_, Value::String(kind)) => kind.clone(),
        _ => "number or string".into(),
    };
    format!("| `{path}` | {kind} | {} |\n", cell(text(&schema["description"])))
}

fn reference() -> String {
    let mut page =
        "# Reference\n\nMade from the code by `TENON_BLESS=1 cargo test --workspace --test suites manual::reference`.\n"
            .to_owned();
    // A flag that several commands share is described once.
    let mut described = Vec::new();
    for (command, help) in helps().into_iter().skip(1) {
        page += &format!("\n## {command}\n\n{}.\n", help.lines().next().unwrap());
        let (old, new): (Vec<_>, Vec<_>) = flags(&help).into_iter().partition(|flag| described.contains(flag));
        if !new.is_empty() {
            page += "\n| Argument | Meaning |\n|---|---|\n";
            page.extend(new.iter().map(|(name, meaning)| format!("| `{name}` | {} |\n", cell(meaning))));
        }
        if !old.is_empty() {
            page += &format!(
                "\nAs above: {}.\n",
                old.iter().map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(", ")
            );
        }
        described.extend(new);
    }
    let mut regional = Vec::new();
    for definition in definitions() {
        let (kind, schema) = (
            text(&definition["spec"]["names"]["kind"]),
            &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"],
        );
        page +=
            &format!("\n## {kind}\n\n{} Scope: {}.", text(&schema["description"]), text(&definition["spec"]["scope"]));
        let mut rows: Vec<String> = fields(schema)
            .iter()
            .filter(|(path, _)| path.contains('.') && !path.contains("conditions[]"))
            .map(|(path, it)| row(path, it))
            .collect();
        match kind {
            "EC2NodeClass" => regional.clone_from(&rows),
            "OutpostNodeClass" => {
                rows.retain(|row| !regional.contains(row));
                page += " It also has EC2NodeClass's fields.";
            }
            _ => {}
        }
        page += &format!("\n\n| Field | Type | Meaning |\n|---|---|---|\n{}", rows.concat());
    }
    page
}

#[test]
fn the_reference_is_current() {
    let (path, current) = (repository().join(PAGE), reference());
    if std::env::var_os("TENON_BLESS").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == current, "run the command that heads {PAGE}");
}
