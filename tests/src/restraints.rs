//! Adds to a random cluster nodes that should go, and the budgets and holds that may keep them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::manifests::*;

/// The clusters are planned at noon on this day, a Wednesday.
const TODAY: &str = "2026-01-14";
const APPS: [&str; 4] = ["shop", "search", "ledger", "mail"];

struct Dice(Rng);

impl Dice {
    fn chance(&mut self, percent: u32) -> bool {
        self.0.u32(..100) < percent
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.0.usize(..items.len())]
    }

    /// The edited manifest, or by chance the same.
    fn maybe(&mut self, percent: u32, it: Manifest, edit: impl FnOnce(Manifest, &mut Self) -> Manifest) -> Manifest {
        if self.chance(percent) { edit(it, self) } else { it }
    }
}

/// The objects to add to [`crate::generator::cluster`] of the same seed, whose own draws they leave alone.
pub fn objects(seed: u64) -> Vec<Value> {
    let dice = &mut Dice(Rng::with_seed(!seed));
    let pools = &["left", "right"][..dice.0.usize(1..=2)];
    let mut objects: Vec<Manifest> = pools.iter().map(|name| pool_with_budgets(name, dice)).collect();
    for index in 0..dice.0.usize(2..=8) {
        let name = format!("old{index}");
        objects.push(aging_node(&name, dice.pick(pools), dice));
        objects.extend((0..dice.0.usize(0..=3)).map(|place| guarded_pod(&name, place, dice)));
    }
    for index in 0..dice.0.usize(0..=3) {
        let allowance = dice.pick(&["maxUnavailable: 0", "maxUnavailable: 1", "minAvailable: 1", "minAvailable: 70%"]);
        let spec = format!("{{selector: {{matchLabels: {{app: {}}}}}, {allowance}}}", dice.pick(&APPS));
        objects.push(pod_budget(&format!("budget{index}"), &spec));
    }
    if dice.chance(25) {
        let (hour, pace, forces) = (dice.pick(&[11, 11, 13]), dice.pick(&["1", "2", "50%"]), dice.chance(30));
        let spec = format!(
            "spec: {{deadline: '{TODAY}T{hour}:00:00Z', pace: '{pace}', overridePodDisruptionBudgets: {forces}, \
             nodeSelector: {{matchLabels: {{tenon.dev/nodepool: left}}}}}}"
        );
        objects.push(object("tenon.dev/v1", "NodeDeadline", "fix", &spec));
    }
    if dice.chance(8) {
        let spec = format!("spec: {{until: '{TODAY}T{}:00:00Z'}}", dice.pick(&[11, 13]));
        objects.push(object("tenon.dev/v1", "DisruptionPause", "sale", &spec));
    }
    objects.iter().map(|it| it.to_string().parse().expect("a manifest is JSON")).collect()
}

fn pool_with_budgets(name: &str, dice: &mut Dice) -> Manifest {
    let budgets: Vec<Value> = (0..dice.0.usize(1..=3)).map(|_| budget(dice)).collect();
    let disruption = json!({
        "consolidateAfter": "0s",
        "budgets": budgets,
        "maxHold": dice.pick(&["1h", "336h"]),
        "maxStaged": dice.pick(&["1", "100%"]),
    });
    // Its nodes are m5.xlarge, so without that type they have drifted.
    let pool =
        pool(name, dice.pick(&[M5, M5, "m5.large, m5.2xlarge"])).with("spec.disruption", &disruption.to_string());
    // Its taint keeps the rest of the cluster's pods from filling its nodes.
    let pool = pool.spec("expireAfter: 240h").taint("guarded", "NoSchedule");
    dice.maybe(10, pool, |it, _| it.spec("terminationGracePeriod: 1h"))
}

fn budget(dice: &mut Dice) -> Value {
    let mut budget = json!({ "nodes": dice.pick(&["0", "1", "2", "50%", "100%", "100%", "100%"]) });
    if dice.chance(40) {
        budget["reasons"] = json!([dice.pick(&["Empty", "Underutilized", "Drifted", "Expired"])]);
    }
    if dice.chance(30) {
        (budget["schedule"], budget["duration"]) = (dice.pick(&["0 9 * * *", "0 20 * * *"]).into(), "8h".into());
    }
    budget
}

fn aging_node(name: &str, pool: &str, dice: &mut Dice) -> Manifest {
    let born = format!("'2026-01-{}T00:00:00Z'", dice.pick(&["01", "10", "10"]));
    let node = node(name, A).member_of(pool).taint("guarded", "NoSchedule").with("metadata.creationTimestamp", &born);
    let node = dice.maybe(10, node, |it, _| it.annotations("karpenter.sh/do-not-disrupt: 'true'"));
    dice.maybe(6, node, |it, _| it.terminating())
}

fn guarded_pod(node: &str, place: usize, dice: &mut Dice) -> Manifest {
    let pod = running(&format!("{node}-{place}"), dice.pick(&["200m", "700m", "1200m"]), node);
    let pod = pod.labels(&format!("app: {}", dice.pick(&APPS))).spec("tolerations: [{key: guarded, operator: Exists}]");
    let pod = pod.with("status.startTime", &format!("'{TODAY}T09:00:00Z'"));
    let pod = dice.maybe(4, pod, |it, _| it.select("rack", "none"));
    dice.maybe(30, pod, |it, dice| {
        it.annotations(dice.pick(&[
            "karpenter.sh/do-not-disrupt: 'true'",
            "tenon.dev/do-not-disrupt: 1h",
            "tenon.dev/do-not-disrupt: 6h",
            "tenon.dev/do-not-disrupt-during: '08:00-18:00'",
            "tenon.dev/do-not-disrupt-during: '08:00-18:00'",
            "tenon.dev/do-not-disrupt-during: '20:00-23:00'",
        ]))
    })
}
