//! What users see of the binary: its help and its CRDs.

use std::collections::BTreeMap;

use serde_json::Value;
use tenon_manifests::{Source, read_document};

use crate::binary::{finish, tenon};

/// Each command, such as `tenon policy new`, with its help.
pub fn helps() -> Vec<(String, String)> {
    fn visit(command: String, found: &mut Vec<(String, String)>) {
        let help = finish(tenon().args(command.split(' ').skip(1)).arg("-h").env_clear(), "").success();
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names: Vec<String> = listed.filter_map(|line| line.split_whitespace().next()).map(String::from).collect();
        found.push((command.clone(), help));
        names.iter().filter(|name| *name != "help").for_each(|name| visit(format!("{command} {name}"), found));
    }
    let mut found = Vec::new();
    visit("tenon".into(), &mut found);
    found
}

/// Each argument and option of a help, with its description.
pub fn flags(help: &str) -> Vec<(String, String)> {
    let mut flags: Vec<(String, String)> = Vec::new();
    for line in help.lines().filter(|line| line.starts_with("  ")) {
        let (is_far_in, line) = (line.starts_with(&" ".repeat(8)), line.trim());
        if !is_far_in && line.starts_with(['-', '<', '[']) {
            let (name, meaning) = line.split_once("  ").unwrap_or((line, ""));
            flags.push((name.into(), meaning.trim().into()));
        } else if let Some((_, meaning)) = flags.last_mut() {
            meaning.push_str(line);
        }
    }
    flags.retain(|(name, _)| !name.contains("--help"));
    flags
}

pub fn documents(yaml: &str) -> Vec<Value> {
    let documents = yaml.split("---\n").filter(|text| !text.trim().is_empty());
    documents.map(|text| read_document(Source::from_text("a document", text)).expect("it is YAML").0).collect()
}

pub fn definitions() -> Vec<Value> {
    documents(&finish(tenon().arg("crds"), "").success())
}

/// Every schema within one, by a path such as `spec.taints[].key`.
pub fn fields(schema: &Value) -> BTreeMap<String, &Value> {
    fn visit<'a>(path: &str, schema: &'a Value, found: &mut BTreeMap<String, &'a Value>) {
        for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            found.insert(path[1..].into(), inner);
            visit(&path, inner, found);
            visit(&format!("{path}[]"), &inner["items"], found);
        }
    }
    let mut found = BTreeMap::new();
    visit("", schema, &mut found);
    found
}
