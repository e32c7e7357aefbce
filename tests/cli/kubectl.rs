//! What kubectl reads, Tenon reads, with the same values.

use serde_json::Value;
use tenon_manifests::{Source, read_document};
use tenon_tests::control_plane::ControlPlane;

use super::support::{assert_has, run};

const SCALARS: &str = "yes No on OFF y n ~ 0644 0o17 0x1F 0b101 089 1_000 +5 -0x10 1e3 1.5e-3 3.0 .5 -.5 1. 1.10 1:30 \
    2026-01-14 2026-01-14T12:00:00Z 500m 1.2.3 0 -0 00 0_7 18446744073709551615 . +.5 1e 0x";

const CONFIGS: [&str; 16] = [
    "args: [\n      \"a\",\n    ]",
    "args: [\n\"a\", b\n]",
    "map: {\n    a: 1,\n  b: [2,\n 3]\n}",
    "text: \"one\n  two\nthree\"",
    "text: 'it''s\n\n  here'",
    "text: |\n      kept\n       as it is\n    other: >-\n      folded\n      lines",
    "text: |\n      no line feed at the end",
    "text: \"\\u00e9\\x41\\t\\_\\ \"",
    "text:\ttabbed\t# remark",
    "on: 1\n    0x10: 2\n    1.5: 3",
    "tags: [!!str 5, !!int \"7\", !!float 1, !!bool \"yes\", !Ref name, !!null '']",
    "base: &base {a: 1, b: 1}\n    before: {a: 2, <<: *base}\n    after: {<<: *base, a: 2}",
    "one: &one {a: 1}\n    two: &two {a: 2, b: 2}\n    both: {<<: [*one, *two]}",
    "word: &word key\n    *word : value\n    word2: &word again\n    last: *word",
    "? long\n    : key\n    url: http://example.com:80/a#b\n    flow: [a:b, {\"c\":d}]",
    "list:\n    - - 1\n      - 2\n    -\n      a: b",
];

#[test]
fn values_are_those_that_kubectl_would_send() {
    let plane = ControlPlane::without_controllers();
    let scalars = SCALARS.split_whitespace().map(|it| format!("- {it}")).collect::<Vec<_>>();
    let scalars = format!("scalars:\n    {}", scalars.join("\n    "));
    for config in CONFIGS.into_iter().chain([&*scalars]) {
        let head = "apiVersion: example.com/v1\nkind: Example\nmetadata: {name: a}\nspec:\n  config:\n    ";
        let text = format!("{head}{config}");
        let sent = plane.try_kubectl(&["label", "--local", "-f", "-", "a=b", "-o", "json"], &text).success();
        let (read, _): (Value, _) =
            read_document(Source::from_text("file", &text)).unwrap_or_else(|it| panic!("{it}\n{text}"));
        assert_eq!(read["spec"], sent.parse::<Value>().unwrap()["spec"], "{text}");
    }
}

#[test]
fn a_repeated_key_is_a_warning_unless_it_would_lose_an_object() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers: []\n  nodeSelector: {a: b}\n  nodeSelector: {}\n";
    let ended = run(&["plan", "-f", "-"], pod);
    assert_has(&ended.stderr, &[":7:", "\"nodeSelector\" appears twice"]);
    assert!(!ended.success().contains("a=b"));

    let ended = run(&["plan", "-f", "-"], &pod.repeat(2));
    assert_eq!(ended.status, Some(2));
    assert_has(&ended.stderr, &[":9:", "put --- between"]);
}

#[test]
fn a_label_keeps_its_spelling_where_kubectl_would_refuse_another_type() {
    let (read, _): (Value, _) =
        read_document(Source::from_text("file", "{labels: {a: no, b: 010}, value: on, owner: 012345670123}")).unwrap();
    assert_eq!(
        read,
        serde_json::json!({ "labels": { "a": "no", "b": "010" }, "value": "on", "owner": "012345670123" })
    );
}

#[test]
fn aliased_maps_are_refused_by_the_memory_that_they_take() {
    let level = |it: usize| format!("m{it}: &m{it} {{a: *m{0}, b: *m{0}}}\n", it - 1);
    let bomb = format!("m0: &m0 {{a: b}}\n{}", (1..18).map(level).collect::<String>());
    let ended = run(&["plan", "-f", "-"], &bomb);
    assert_eq!(ended.status, Some(2));
    assert_has(&ended.stderr, &["aliases expand to more than 128 MiB"]);
}
