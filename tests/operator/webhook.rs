//! The webhook that holds pods to their instance filter.

use serde_json::{Value, json};
use tenon_tests::cluster::{Cluster, NAMESPACE};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

const DISCOUNT: &str = "spec: {module: 'builtin:pricing', config: {discounts: [{percent: 28}]}}";
const OPT_OUT: &str = "tenon.dev/enforce-instances: 'false'";

/// The required node affinity that a new pod would get.
fn terms(cluster: &Cluster, pod: &Manifest) -> Value {
    let admitted =
        cluster.try_kubectl(&["create", "--dry-run=server", "-ojson", "-f", "-"], &pod.to_string()).success();
    let mut admitted: Value = admitted.parse().unwrap();
    admitted["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
        .take()
}

#[test]
fn a_standby_keeps_a_teams_pods_off_refused_types_and_its_absence_stops_no_pod() {
    let mut cluster = Cluster::installed("cloud=sim");
    let filter = |team| team_policy(team, "{module: 'builtin:instance-filter', config: {maxPricePerHour: 0.08}}");
    // Only at its discount is m5.large cheap enough.
    let discount = object("tenon.dev/v1", "PlatformPolicy", "deal", DISCOUNT);
    let pool = pool("default", "m5.large, m5.4xlarge, c5.4xlarge");
    cluster.put([class(), pool, namespace("shop"), namespace("lax").labels(OPT_OUT)]);
    cluster.put([filter("shop"), filter("kube-system"), filter("lax"), discount, pods("big", 1, "10")]);
    cluster.run(&[]);
    let roomy = cluster.await_running("big", 1);
    let standby = cluster.replica("standby", &[&cluster.point_webhooks_here()]);

    let refusals = [
        json!({ "key": "karpenter.k8s.aws/instance-family", "operator": "NotIn", "values": ["c5"] }),
        json!({ "key": TYPE, "operator": "NotIn", "values": ["m5.4xlarge"] }),
    ];
    let plain = pod("a", "1").namespace("shop");
    let await_refusals = || {
        wait_for("the webhook", || {
            holds(terms(&cluster, &plain) == json!([{ "matchExpressions": refusals }]), terms(&cluster, &plain))
        })
    };
    await_refusals();
    let scope = "-ojsonpath={.webhooks[?(@.name=='instances.tenon.dev')].namespaceSelector.matchExpressions[0].values}";
    // Until the platform's policy has loaded, it might filter every namespace.
    wait_for("the webhook's namespaces", || {
        let namespaces = cluster.kubectl(&["get", "mutatingwebhookconfigurations/0400-tenon", scope]);
        holds(namespaces == r#"["lax","shop"]"#, &namespaces)
    });
    let choosy = terms(&cluster, &plain.clone().node_term(ZONE, "In", A).node_term(ZONE, "In", B));
    assert_eq!(
        (&choosy[1]["matchExpressions"][0]["values"], &choosy[1]["matchExpressions"][2]),
        (&json!([B]), &refusals[1])
    );
    assert!(terms(&cluster, &plain.clone().labels("tenon.dev/fargate-profile: forged")).is_array());
    for spared in ["lax", "kube-system"] {
        assert_eq!(terms(&cluster, &pod("a", "1").namespace(spared)), Value::Null);
    }
    cluster.put([pods("web", 1, "1").namespace("shop"), pods("lax", 1, "1").namespace("lax")]);
    assert!(cluster.await_running("lax", 1).values().eq(roomy.values()));
    cluster.await_running("web", 1);
    assert_eq!(cluster.types_of("web"), ["m5.large".into()].into());

    let old = cluster.await_webhook_certificate();
    cluster.kubectl(&["delete", "secret", "tenon-webhook", "-n", NAMESPACE]);
    wait_for("a new certificate", || holds(cluster.await_webhook_certificate() != old, ()));
    await_refusals();
    drop(standby);
    assert_eq!(terms(&cluster, &plain), Value::Null);
}
