//! The real kube-scheduler as the judge of plans.
//!
//! The planned nodes are created as they will be once they have joined. The pods follow in the plan's
//! witness order, each preferring its planned node. That preference is the only score, so a pod lands
//! elsewhere only if one of kube-scheduler's filters refuses the plan.

mod claims;
mod evictions;
mod volumes;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_k8s::resource_list;
use tenon_manifests::{Input, Source};
use tenon_model::{NoPolicies, Plan, PlanInput, keys};
use tenon_planner::{Options, plan_launches};
use tenon_tests::checker::{Host, hosts_before_binding, pending_bindings};
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::process::{holds, wait_for};
use tenon_tests::{generator, manifests};

#[test]
fn kube_scheduler_accepts_the_plans_for_generated_clusters() {
    let plane = ControlPlane::without_controllers();
    let mut judged = 0;
    for seed in generator::seeds(0..25) {
        let (placed, refusals) = judge(&plane, &generator::cluster(seed, false), |_| ());
        assert!(refusals.is_empty(), "TENON_SEEDS={seed}: {refusals:#?}");
        judged += placed;
    }
    assert!(judged > 0);
    println!("kube-scheduler accepted {judged} placements");
}

#[test]
fn kube_scheduler_accepts_the_plan_for_pods_that_follow_a_volume() {
    let pair = |name| manifests::pod(name, "1").labels("app: pair").namespace("default").near(manifests::ZONE, "pair");
    let [volume, claim] = manifests::volume("data", manifests::C);
    let volume =
        volume.with("spec", "{accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {volumeHandle: v}}");
    let claim = claim.with("spec", "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}");
    let objects = [manifests::m5_pool(), volume, claim, pair("api"), pair("db").claim("data")];
    let objects = objects.map(|it| it.to_string().parse().unwrap());
    assert_eq!(judge(&ControlPlane::without_controllers(), &objects, |_| ()), (2, Vec::new()));
}

#[test]
fn kube_scheduler_refuses_a_plan_that_was_tampered_with() {
    let hermit =
        |name| manifests::pod(name, "100m").labels("app: hermit").namespace("default").apart(manifests::HOST, "hermit");
    let objects = [manifests::m5_pool(), hermit("a"), hermit("b")].map(|it| it.to_string().parse().unwrap());
    let crowd = |plan: &mut Plan| {
        let pods = std::mem::take(&mut plan.launches[1].pods);
        plan.launches[0].pods.extend(pods);
    };
    assert_eq!(judge(&ControlPlane::without_controllers(), &objects, crowd).1.len(), 1);
}

/// Returns how many pods the plan placed, and what became of those that did not land where it says.
fn judge(plane: &ControlPlane, objects: &[Value], edit: impl FnOnce(&mut Plan)) -> (usize, Vec<String>) {
    let mut input = Input::new(tenon_manifests::embedded_catalog());
    objects.iter().for_each(|object| input.read(Source::from_text("cluster", object.to_string())).unwrap());
    let cluster = input.cluster();
    let plan_input = cluster.plan_input();
    let mut plan = plan_launches(&plan_input, &NoPolicies, jiff::Timestamp::UNIX_EPOCH, Options::default());
    edit(&mut plan);
    build(plane, objects, &plan_input, &plan);

    let scores = json!({ "disabled": [{ "name": "*" }], "enabled": [{ "name": "NodeAffinity" }] });
    let _scheduler = plane.scheduler(&json!({ "schedulerName": "default-scheduler", "plugins": { "score": scores } }));
    let claims_devices = objects.iter().any(|it| it["kind"] == "DeviceClass");
    let _claims = claims_devices.then(|| plane.controller_manager("resourceclaim-controller"));
    // Pods that exist before it starts are taken by name, so the others wait until it has tried this one.
    create(plane, &[manifests::pod("first", "9999").to_string().parse().unwrap()]);
    outcomes(plane);

    let bindings = pending_bindings(&plan);
    let pods = bindings.iter().map(|binding| {
        let mut pod = pod_manifest(objects, binding.pod.as_str());
        let term = json!({ "matchFields": [{ "key": "metadata.name", "operator": "In", "values": [binding.node] }] });
        let preferences = json!([{ "weight": 100, "preference": term }]);
        pod["spec"]["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] = preferences;
        pod
    });
    create(plane, &pods.collect::<Vec<_>>());
    let outcomes = outcomes(plane);
    let strays = bindings.iter().filter(|binding| outcomes[binding.pod.as_str()] != binding.node.as_str());
    (
        bindings.len(),
        strays.map(|it| format!("{} was meant for {}: {}", it.pod, it.node, outcomes[it.pod.as_str()])).collect(),
    )
}

/// Replaces what the API server holds with the cluster just before the pending pods are bound.
fn build(plane: &ControlPlane, objects: &[Value], plan_input: &PlanInput<'_>, plan: &Plan) {
    let pods = generator::NAMESPACES.iter().chain(&["default"]).map(|it| format!("/api/v1/namespaces/{it}/pods"));
    for collection in pods.chain(["/api/v1/nodes".into(), "/apis/storage.k8s.io/v1/csinodes".into()]) {
        plane.delete(&format!("{collection}?gracePeriodSeconds=0"));
    }
    claims::release_all(plane);
    ["namespaces/default/resourceclaims", "namespaces/default/resourceclaimtemplates", "resourceslices"]
        .into_iter()
        .for_each(|collection| plane.delete(&format!("/apis/resource.k8s.io/v1/{collection}")));
    let of_kinds =
        |kinds: &[&str]| objects.iter().filter(|it| kinds.iter().any(|kind| it["kind"] == *kind)).cloned().collect();
    let constants: Vec<Value> = of_kinds(&["Namespace", "LimitRange", "RuntimeClass", "DeviceClass"]);
    if !constants.is_empty() {
        plane.apply(&list(&constants));
    }
    let mut made: Vec<Value> =
        of_kinds(&["PersistentVolume", "PersistentVolumeClaim", "ResourceClaim", "ResourceClaimTemplate"]);
    for claim in made.iter_mut().filter(|it| it["kind"] == "PersistentVolumeClaim") {
        claim["metadata"]["annotations"] = json!({ "pv.kubernetes.io/bind-completed": "yes" });
    }
    let hosts = hosts_before_binding(plan_input, plan).unwrap();
    for host in &hosts {
        made.extend(node_manifests(host));
        made.extend(claims::slices(host));
        made.extend(host.guests.iter().map(|guest| {
            let mut pod = match guest.pod {
                Some(pod) => pod_manifest(objects, pod.id.as_str()),
                None => daemon_pod(objects, guest.shape.owner.as_deref().unwrap(), host.name.as_str()),
            };
            pod["spec"]["nodeName"] = json!(host.name);
            pod
        }));
    }
    create(plane, &made);
    // With no kubelet to end them, they stay terminating.
    for pod in plan_input.bound.iter().filter(|pod| pod.terminating) {
        plane.delete(&format!("/api/v1/namespaces/{}/pods/{}", pod.shape.namespace, pod.id.name()));
    }
}

fn node_manifests(host: &Host<'_>) -> [Value; 2] {
    let labels: BTreeMap<_, _> = host.labels.iter().collect();
    let taints =
        host.taints.iter().map(|it| json!({ "key": it.key, "value": it.value, "effect": format!("{:?}", it.effect) }));
    let room = resource_list(&host.allocatable);
    let drivers = host
        .attach_limits
        .iter()
        .map(|(name, count)| json!({ "name": name, "nodeID": "id", "allocatable": { "count": count } }));
    [
        json!({
            "apiVersion": "v1", "kind": "Node", "metadata": { "name": host.name, "labels": labels },
            "spec": {
                "taints": taints.collect::<Vec<_>>(),
                "unschedulable": host.taints.iter().any(|taint| &*taint.key == keys::CORDON_TAINT),
            },
            "status": { "capacity": room, "allocatable": room },
        }),
        json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": { "name": host.name },
            "spec": { "drivers": drivers.collect::<Vec<_>>() },
        }),
    ]
}

fn id(object: &Value) -> String {
    let part = |key: &str| object["metadata"][key].as_str().unwrap_or_default();
    format!("{}/{}", part("namespace"), part("name"))
}

/// Without its priority, which would change the order and bring preemption in.
fn pod_manifest(objects: &[Value], pod: &str) -> Value {
    let mut pod = objects.iter().find(|it| it["kind"] == "Pod" && id(it) == pod).unwrap().clone();
    pod["spec"]["priority"].take();
    pod["metadata"]["ownerReferences"].take();
    pod["metadata"]["deletionTimestamp"].take();
    pod
}

fn daemon_pod(objects: &[Value], owner: &str, node: &str) -> Value {
    let name = owner.trim_start_matches("DaemonSet/");
    let daemon = objects.iter().find(|it| it["kind"] == "DaemonSet" && it["metadata"]["name"] == name).unwrap();
    let mut pod = daemon["spec"]["template"].clone();
    (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
    pod["metadata"]["name"] = format!("{name}-{node}").into();
    pod["metadata"]["namespace"] = daemon["metadata"]["namespace"].clone();
    pod
}

fn list(objects: &[Value]) -> String {
    json!({ "apiVersion": "v1", "kind": "List", "items": objects }).to_string()
}

/// One after another.
fn create(plane: &ControlPlane, objects: &[Value]) {
    if !objects.is_empty() {
        plane.try_kubectl(&["create", "--validate=false", "-f", "-"], &list(objects)).success();
    }
}

/// Each pod's node, or why it has none, once kube-scheduler has tried them all.
fn outcomes(plane: &ControlPlane) -> BTreeMap<String, String> {
    wait_for("kube-scheduler", || {
        let outcome = |pod: &Value| {
            let outcome = pod["spec"]["nodeName"].as_str().or(pod["status"]["conditions"][0]["message"].as_str());
            (id(pod), outcome.unwrap_or_default().to_owned())
        };
        let outcomes: BTreeMap<_, _> = plane.list("pods").iter().map(outcome).collect();
        // A pod is tried again once the claim that it shares is stored.
        let is_final = |it: &String| !it.is_empty() && !it.contains("is in the process of being allocated");
        holds(outcomes.values().all(is_final), &outcomes).map(|()| outcomes)
    })
}
