//! Files as people have them give the plan that a clean file gives.

use serde_json::{Value, json};
use tenon_tests::binary::repository;
use tenon_tests::manifests::*;

use super::support::{example, plan, plan_at, stream};

fn clean() -> String {
    format!("{}---\n{}", example("shop/platform.yaml"), example("shop/storefront.yaml"))
}

fn plan_of_bytes(bytes: &[u8]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    plan_at(file.path().to_str().unwrap(), &[], "")
}

#[test]
fn encodings_and_line_ends() {
    let (expected, windows) = (plan(&clean()), format!("\u{FEFF}{}", clean().replace('\n', "\r\n")));
    assert_eq!(plan_of_bytes(windows.as_bytes()), expected);
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(plan_of_bytes(&windows.encode_utf16().flat_map(unit).collect::<Vec<u8>>()), expected);
    }
}

#[test]
fn helm_output_with_empty_documents_and_other_kinds() {
    let noise =
        "---\n# Source: chart/empty.yaml\n---\n\n---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\n---\n";
    assert_eq!(plan(&format!("{noise}{}{noise}", clean())), plan(&clean()));
}

#[test]
fn lists_and_typed_lists() {
    let objects = [m5_pool(), pod("a", "1"), pod("b", "3")];
    let values = objects.clone().map(|object| object.to_string().parse::<Value>().unwrap());
    let list = json!({ "apiVersion": "v1", "kind": "List", "items": values });
    assert_eq!(plan(&list.to_string()), plan(&stream(&objects)));

    let bare = values[1..].iter().map(|pod| json!({ "metadata": pod["metadata"], "spec": pod["spec"] }));
    let typed = json!({ "apiVersion": "v1", "kind": "PodList", "items": bare.collect::<Vec<_>>() });
    assert_eq!(plan(&stream([&values[0], &typed])), plan(&stream(&objects)));
}

#[test]
fn anchors_and_merge_keys() {
    let merged = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  \
                  - &first {name: one, resources: {requests: {cpu: 1500m}}}\n  - {<<: *first, name: two}\n";
    assert_eq!(plan(&format!("{merged}{}", stream([m5_pool()]))), plan(&stream([pod("a", "3"), m5_pool()])));
}

#[test]
fn nested_folders_with_other_files() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("teams/shop")).unwrap();
    let files = [
        ("platform.yml", example("shop/platform.yaml")),
        ("teams/shop/web.YAML", example("shop/storefront.yaml")),
        ("teams/values.yaml", "replicas: 3".into()),
        ("notes.txt", "not a manifest: [".into()),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    assert_eq!(plan_at(folder.path().to_str().unwrap(), &[], ""), plan(&clean()));
}

#[test]
fn a_catalog_saved_from_a_spreadsheet() {
    let original = std::fs::read_to_string(repository().join("host/manifests/data/ec2-us-east-1.csv")).unwrap();
    let mut lines = original.lines().filter(|line| !line.starts_with('#'));
    let header = lines.next().unwrap().replace(',', ";").to_uppercase();
    let cell = |cell: &str| if cell.parse::<f64>().is_ok() { cell.replace('.', ",") } else { cell.into() };
    let rows = lines.map(|line| line.split(',').map(cell).collect::<Vec<String>>().join(";") + "\r\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{FEFF}Prices;;\r\n;;\r\n{header}\r\n{};;\r\n", rows.collect::<String>())).unwrap();
    assert_eq!(plan_at("-", &["--catalog", file.path().to_str().unwrap()], &clean()), plan(&clean()));
}
