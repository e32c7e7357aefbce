//! Gives each pool its class, splitting a class whose pools had different kubelet settings.

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;
use serde_json::json;

use crate::edit::{new_resource, put};
use crate::pool::Pool;
use crate::remarks::Remarks;
use crate::resource::{Generation, Resource};

pub(super) const CLASS_NAME: &str = "/spec/template/spec/nodeClassRef/name";

type Classes = IndexMap<String, Resource>;

/// Returns the classes and the pools.
pub(super) fn link(classes: Vec<Resource>, pools: Vec<Pool>, remarks: &mut Remarks) -> (Vec<Resource>, Vec<Resource>) {
    let mut classes = by_name(classes, |class| class, remarks);
    let mut pools: Vec<Pool> = by_name(pools, |pool| &pool.resource, remarks).into_values().collect();
    // A new class must not take a name that another pool refers to.
    let referring = pools.iter().filter(|pool| pool.inline_class.is_none());
    let referred: AHashSet<String> =
        referring.filter_map(|pool| Some(pool.resource.value.pointer(CLASS_NAME)?.as_str()?.to_owned())).collect();
    for pool in &mut pools {
        if let Some(class) = pool.inline_class.take() {
            let name = free_name(pool.resource.name(), &classes, &referred);
            add(&mut classes, &name, class);
            remarks.about(pool.resource.source).note("spec.provider", format!("it became the EC2NodeClass {name}"));
            put(&mut pool.resource.value, CLASS_NAME, name);
        }
    }
    compare_with_karpenter(&pools, remarks);

    let mut users = IndexMap::<String, Vec<&mut Pool>>::new();
    for pool in &mut pools {
        let reference = &pool.resource.value["spec"]["template"]["spec"]["nodeClassRef"];
        if let (Some("EC2NodeClass"), Some(name)) = (reference["kind"].as_str(), reference["name"].as_str()) {
            users.entry(name.to_owned()).or_default().push(pool);
        }
    }
    for (name, pools) in users {
        move_kubelets(&name, pools, &mut classes, &referred, remarks);
    }
    (classes.into_values().collect(), pools.into_iter().map(|pool| pool.resource).collect())
}

/// Of two with one name the later wins, as with `kubectl apply`.
fn by_name<T>(all: Vec<T>, resource: fn(&T) -> &Resource, remarks: &mut Remarks) -> IndexMap<String, T> {
    let mut named = IndexMap::new();
    for item in all {
        let (name, source) = (resource(&item).name().to_owned(), resource(&item).source);
        if named.insert(name, item).is_some() {
            remarks.about(source).lost("", "the name appears again; this one replaces the earlier");
        }
    }
    named
}

fn free_name(wanted: &str, classes: &Classes, referred: &AHashSet<String>) -> String {
    numbered(wanted, |name| classes.contains_key(name) || referred.contains(name))
}

/// The wanted name, with a number after it if it is taken.
pub(super) fn numbered(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut name, mut number) = (wanted.to_owned(), 1);
    while is_taken(&name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}

fn add(classes: &mut Classes, name: &str, mut class: Resource) {
    put(&mut class.value, "/metadata/name", name);
    classes.insert(name.to_owned(), class);
}

fn move_kubelets(
    name: &str,
    pools: Vec<&mut Pool>,
    classes: &mut Classes,
    referred: &AHashSet<String>,
    remarks: &mut Remarks,
) {
    let original = classes.get(name).cloned();
    let agree = pools.windows(2).all(|pair| pair[0].kubelet == pair[1].kubelet);
    let mut homes = AHashMap::<String, String>::new();
    for Pool { resource: pool, kubelet, generation, .. } in pools {
        let remarks = remarks.about(pool.source);
        let Some(kubelet) = kubelet.take() else {
            if original.is_none() && *generation != Generation::Tenon {
                remarks.check("", format!("its class {name} is not in the input; migrate that too"));
            }
            continue;
        };
        let home = homes.entry(kubelet.to_string()).or_insert_with(|| {
            let home = match original {
                Some(_) if agree => name.to_owned(),
                _ => free_name(&format!("{name}-{}", pool.name()), classes, referred),
            };
            let bare = || Resource::new(new_resource("EC2NodeClass", name, json!({})), pool.source, &[]);
            let mut class = original.clone().unwrap_or_else(bare);
            put(&mut class.value, "/spec/kubelet", kubelet);
            add(classes, &home, class);
            home
        });
        match original {
            Some(_) => remarks.note("", format!("its kubelet settings moved to the EC2NodeClass {home}")),
            None => remarks.lost(
                "",
                format!("its class {name} is not in the input, so the new EC2NodeClass {home} has the pool's kubelet settings and nothing else; give both together"),
            ),
        }
        put(&mut pool.value, CLASS_NAME, home.as_str());
    }
}

/// Says where the same fields act differently in Tenon.
fn compare_with_karpenter(pools: &[Pool], remarks: &mut Remarks) {
    let mut by_weight = AHashMap::<u64, &str>::new();
    for Pool { resource: pool, generation, .. } in pools.iter().filter(|pool| pool.generation != Generation::Tenon) {
        let (spec, remarks) = (&pool.value["spec"], remarks.about(pool.source));
        if let Some(other) = by_weight.insert(spec["weight"].as_u64().unwrap_or(0), pool.name()) {
            remarks.note("", format!("it has the weight of {other}; Tenon picks between them by price, not by name"));
        }
        if *generation == Generation::V1 && spec["template"]["spec"]["expireAfter"] != "Never" {
            remarks
                .note("", "expiry is not forced: it waits for budgets, and for teams' hours up to disruption.maxHold");
        }
        let disruption = &spec["disruption"];
        if disruption["consolidationPolicy"] != "WhenEmpty" && disruption["consolidateAfter"] != "Never" {
            remarks
                .note("", "a consolidation must save 10% by default; set disruption.minSavings: 0% to take any saving");
        }
    }
}
