//! What the first release gave its users, in `v1/`, still works. Add to the product, and never edit those files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};
use tenon_crd as crd;
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::cluster::text;
use tenon_tests::surface::{definitions, documents, fields, flags, helps};

fn path(name: &str) -> PathBuf {
    repository().join("tests/surface/v1").join(name)
}

fn frozen(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

/// What `new` has lost of `old`. It may have more fields.
fn losses(path: &str, old: &Value, new: &Value) -> Vec<String> {
    match (old, new) {
        (Value::Object(old), _) => {
            old.iter().flat_map(|(key, old)| losses(&format!("{path}.{key}"), old, &new[key])).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).flat_map(|(old, new)| losses(&format!("{path}[]"), old, new)).collect()
        }
        // A quantity may be written either way.
        (Value::Number(old), Value::String(new)) if path.contains(".spec.") && old.to_string() == *new => Vec::new(),
        _ if old == new || (old.is_number() && old.as_f64() == new.as_f64()) => Vec::new(),
        _ => vec![format!("{path}: {old} is now {new}")],
    }
}

fn schema_breaks(old: &Value, new: &Value) -> Vec<String> {
    let schema = |definition: &'_ Value| definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"].clone();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let names = |it: &Value| {
        json!([
            it["spec"]["names"],
            it["spec"]["scope"],
            it["spec"]["versions"][0]["name"],
            it["spec"]["versions"][0]["subresources"]
        ])
    };
    let (mut breaks, schemas) = (losses("names", &names(old), &names(new)), [schema(old), schema(new)]);
    let now = fields(&schemas[1]);
    for (path, old) in fields(&schemas[0]) {
        let new = now.get(&path).copied().unwrap_or(&Value::Null);
        for (old, new) in [(old, new), (&old["items"], &new["items"])] {
            let is_alike = |key: &&str| old[*key] == new[*key];
            // A limit may be lifted, and one that is moved needs a second look.
            let is_no_tighter = |key: &&str| new[*key].is_null() || is_alike(key);
            let holds = ["type", "default", "x-kubernetes-int-or-string"].iter().all(is_alike)
                && ["pattern", "minimum", "maximum", "minItems", "maxItems", "maxLength", "x-kubernetes-validations"]
                    .iter()
                    .all(is_no_tighter)
                && list(&new["required"]).iter().all(|name| list(&old["required"]).contains(name))
                && (new["enum"].is_null()
                    || (old["enum"].is_array() && list(&old["enum"]).iter().all(|it| list(&new["enum"]).contains(it))));
            breaks.extend((!holds).then(|| path.clone()));
        }
    }
    breaks
}

#[test]
fn each_resource_still_takes_what_it_took() {
    let current = definitions();
    for old in documents(&frozen("crds.yaml")) {
        let new = current
            .iter()
            .find(|it| it["metadata"]["name"] == old["metadata"]["name"])
            .expect("the CRD is still there");
        assert_eq!(schema_breaks(&old, new), [""; 0], "{}", old["metadata"]["name"]);
    }
}

#[test]
fn a_removed_field_a_new_required_one_and_a_lost_value_are_breaks() {
    let pool = &documents(&frozen("crds.yaml"))[0];
    let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    for (at, value) in [
        ("/properties/weight", Value::Null),
        ("/required", json!(["template", "limits"])),
        ("/properties/disruption/properties/consolidationPolicy/enum", json!(["WhenEmpty"])),
    ] {
        let mut edited = pool.clone();
        *edited.pointer_mut(&format!("{spec}{at}")).unwrap() = value;
        assert_eq!(schema_breaks(pool, &edited).len(), 1, "{at}");
    }
}

#[test]
fn stored_objects_open_whole() {
    fn reopened<T: serde::Serialize + serde::de::DeserializeOwned>(object: &Value) -> Value {
        json!(serde_json::from_value::<T>(object.clone()).unwrap())
    }
    let objects = documents(&frozen("objects.yaml")).remove(0)["items"].take();
    let mut kinds = BTreeMap::new();
    for object in objects.as_array().unwrap() {
        let reopen = match text(&object["kind"]) {
            "NodePool" => reopened::<crd::NodePool>,
            "EC2NodeClass" => reopened::<crd::EC2NodeClass>,
            "OutpostNodeClass" => reopened::<crd::OutpostNodeClass>,
            "FargateNodeClass" => reopened::<crd::FargateNodeClass>,
            "NodeClaim" => reopened::<crd::NodeClaim>,
            "TeamPolicy" => reopened::<crd::TeamPolicy>,
            "PlatformPolicy" => reopened::<crd::PlatformPolicy>,
            "NodeDeadline" => reopened::<crd::NodeDeadline>,
            "DisruptionPause" => reopened::<crd::DisruptionPause>,
            "Headroom" => reopened::<crd::Headroom>,
            other => panic!("{other}"),
        };
        assert_eq!(losses(text(&object["kind"]), object, &reopen(object)), [""; 0]);
        kinds.insert(
            text(&object["kind"]),
            tenon_crd::Reader::default().read_watched(object.clone()).fault.map(|it| it.to_string()),
        );
        assert_eq!(kinds[text(&object["kind"])], None);
    }
    assert_eq!(kinds.len(), documents(&frozen("crds.yaml")).len());
}

/// No node that has a claim has drifted, so this also holds the digests that NodeClaims store. Its policy is a compiled one.
#[test]
fn a_snapshot_gives_the_same_plan() {
    let mut command = tenon();
    command.args(["plan", "-ojson", "-f"]).arg(path("snapshot.json")).arg(path("additions.yaml"));
    let (mut old, new): (Value, Value) =
        (frozen("plan.json").parse().unwrap(), finish(&mut command, "").success().parse().unwrap());
    assert!(old["timings"].take().as_object().unwrap().keys().all(|key| new["timings"][key].is_number()));
    old["timings"] = json!({});
    assert_eq!(losses("plan", &old, &new), [""; 0]);
}

#[test]
fn each_command_keeps_its_flags_their_variables_and_their_values() {
    let current: BTreeMap<String, String> = helps().into_iter().collect();
    for (command, help) in frozen("help.txt").split("$ ").skip(1).filter_map(|part| part.split_once(" -h\n")) {
        let now: BTreeMap<String, String> = flags(&current[command]).into_iter().collect();
        for (name, meaning) in flags(help) {
            let now = now.get(&name).unwrap_or_else(|| panic!("{command} has lost {name}"));
            let notes = ["[env: ", "[possible values: "]
                .iter()
                .filter_map(|note| meaning.split_once(note)?.1.split(']').next());
            notes
                .flat_map(|note| note.split(", "))
                .for_each(|word| assert!(now.contains(word), "{command} {name} has lost {word}"));
        }
    }
}
