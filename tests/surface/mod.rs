//! What each release gave its users, in `v1/` and `v1.1/`, still works.
//! Add to the product, and never edit those files.

mod keys;
mod plan;
mod release;
mod reports;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tenon_crd as crd;
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::text;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::process::{holds, wait_for};
use tenon_tests::surface::{definitions, documents, fields, flags, helps};

use self::release::{Release, test_each_release};

const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

test_each_release!(
    each_resource_still_takes_what_it_took,
    a_removed_field_a_moved_limit_a_new_required_field_and_a_lost_value_are_breaks,
    a_new_rule_is_a_break_only_if_it_refuses_a_stored_object,
    stored_objects_open_whole,
    each_command_keeps_its_flags_their_variables_and_their_values,
);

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
        // An amount has no type, so comparing types would not show its loss.
        let Some(&new) = now.get(&path) else {
            breaks.push(path);
            continue;
        };
        for (old, new) in [(old, new), (&old["items"], &new["items"])] {
            let is_alike = |key: &&str| old[*key] == new[*key];
            // A rule may be added or lifted. One that is moved needs a second look.
            let is_unmoved = |key: &&str| old[*key].is_null() || new[*key].is_null() || is_alike(key);
            let holds = ["type", "default", "x-kubernetes-int-or-string"].iter().all(is_alike)
                && ["pattern", "minimum", "maximum", "minItems", "maxItems", "maxLength"].iter().all(is_unmoved)
                && list(&new["required"]).iter().all(|name| list(&old["required"]).contains(name))
                && (new["enum"].is_null() || list(&old["enum"]).iter().all(|it| list(&new["enum"]).contains(it)));
            breaks.extend((!holds).then(|| path.clone()));
        }
    }
    breaks
}

fn each_resource_still_takes_what_it_took(release: Release) {
    let current = definitions();
    for old in documents(&release.frozen("crds.yaml")) {
        let new = current
            .iter()
            .find(|it| it["metadata"]["name"] == old["metadata"]["name"])
            .expect("the CRD is still there");
        assert_eq!(schema_breaks(&old, new), [""; 0], "{}", old["metadata"]["name"]);
    }
}

fn a_removed_field_a_moved_limit_a_new_required_field_and_a_lost_value_are_breaks(release: Release) {
    let pool = &documents(&release.frozen("crds.yaml"))[0];
    for (at, value) in [
        ("/properties/weight", Value::Null),
        ("/properties/weight/maximum", json!(50)),
        ("/required", json!(["template", "limits"])),
        ("/properties/disruption/properties/consolidationPolicy/enum", json!(["WhenEmpty"])),
    ] {
        let mut edited = pool.clone();
        *edited.pointer_mut(&format!("{SPEC}{at}")).unwrap() = value;
        assert_eq!(schema_breaks(pool, &edited).len(), 1, "{at}");
    }
}

fn stored_objects(release: Release) -> Vec<Value> {
    serde_json::from_value(documents(&release.frozen("objects.yaml")).remove(0)["items"].take()).unwrap()
}

/// Why the API server refuses the object's spec or its status, if it does.
fn refusal(plane: &ControlPlane, object: &Value) -> Option<String> {
    let mut object = object.clone();
    object["metadata"] = json!({ "name": object["metadata"]["name"] });
    let parts = [None, Some("--subresource=status")].into_iter().take(if object["status"].is_null() { 1 } else { 2 });
    let apply = |part: Option<&str>| {
        let arguments = Vec::from_iter(["apply", "--server-side", "-f-"].into_iter().chain(part));
        plane.try_kubectl(&arguments, &object.to_string())
    };
    parts.map(apply).find(|ran| ran.status != Some(0)).map(|ran| ran.stderr)
}

/// A CRD may gain rules, but only such as refuse what Tenon could never read. A schema cannot show that, so the API
/// server judges the stored objects.
fn a_new_rule_is_a_break_only_if_it_refuses_a_stored_object(release: Release) {
    let plane = ControlPlane::without_controllers();
    plane.apply(&finish(tenon().arg("crds"), "").success());
    plane.await_definitions();
    let objects = stored_objects(release);
    for object in &objects {
        assert_eq!(refusal(&plane, object), None, "{} {}", object["kind"], object["metadata"]["name"]);
    }

    let released = &documents(&release.frozen("crds.yaml"))[0];
    let mut ruled = released.clone();
    ruled.pointer_mut(SPEC).unwrap()["x-kubernetes-validations"] = json!([{ "rule": "false", "message": "planted" }]);
    assert_eq!(schema_breaks(released, &ruled), [""; 0]);
    plane.apply(&ruled.to_string());
    let mut pool = objects.into_iter().find(|it| it["kind"] == "NodePool").unwrap();
    wait_for("the planted rule to refuse a stored pool", || {
        // An object that does not change is not judged again.
        pool["metadata"]["name"] = json!(format!("pool-{}", fastrand::u32(..)));
        let refusal = refusal(&plane, &pool);
        holds(refusal.as_ref().is_some_and(|why| why.contains("planted")), refusal)
    });
}

fn assert_opens_whole(object: &Value) {
    fn reopened<T: serde::Serialize + serde::de::DeserializeOwned>(object: &Value) -> Value {
        json!(serde_json::from_value::<T>(object.clone()).unwrap())
    }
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
        "NodeOverlay" => reopened::<crd::NodeOverlay>,
        "Commitment" => reopened::<crd::Commitment>,
        "Decision" => reopened::<crd::Decision>,
        "TeamQuery" => reopened::<crd::TeamQuery>,
        other => panic!("{other}"),
    };
    assert_eq!(losses(text(&object["kind"]), object, &reopen(object)), [""; 0]);
    assert_eq!(tenon_crd::Reader::default().read_watched(object.clone()).fault.map(|it| it.to_string()), None);
}

fn stored_objects_open_whole(release: Release) {
    let objects = stored_objects(release);
    objects.iter().for_each(assert_opens_whole);
    let kinds: BTreeSet<&str> = objects.iter().map(|it| text(&it["kind"])).collect();
    assert_eq!(kinds.len(), documents(&release.frozen("crds.yaml")).len());
}

fn each_command_keeps_its_flags_their_variables_and_their_values(release: Release) {
    let current: BTreeMap<String, String> = helps().into_iter().collect();
    for (command, help) in release.frozen("help.txt").split("$ ").skip(1).filter_map(|part| part.split_once(" -h\n")) {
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
