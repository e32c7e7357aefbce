//! What workloads do over time. `likeness` has what can be shown at once on a real control plane.

use jiff::SignedDuration;
use tenon_control::Command;
use tenon_model::PodRecord;
use tenon_sim::{Action, Faultless, World};
use tenon_tests::manifests::*;

use super::support::{applying, pods_of, sized_node, wait, world};

/// On one large node, with pods that start and end at once.
fn instant(manifests: &[Manifest], profiles: &str) -> World {
    let spec = format!("{{instant: true, workloads: {{{profiles}}}}}");
    world(&[manifests, &[sized_node("a", A, "{cpu: 999, pods: 999}"), scenario(&spec)]].concat())
}

/// How many pods the app has after each of these waits.
fn counts<const N: usize>(world: &mut World, app: &str, waits: [i64; N]) -> [usize; N] {
    waits.map(|seconds| {
        wait(world, seconds);
        pods_of(world, app).iter().filter(|pod| !pod.terminating).count()
    })
}

fn evict(world: &mut World) {
    let PodRecord { pod, uid, .. } = world.pods.values().next().unwrap().clone();
    world.execute(Command::Evict { pod: pod.id, uid }, &mut Faultless);
}

#[test]
fn a_rollout_waits_for_min_ready_seconds_and_for_probes_and_hooks() {
    let one_by_one = "{minReadySeconds: 100, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}";
    let slow =
        "{readinessProbe: {initialDelaySeconds: 50}, lifecycle: {preStop: {exec: {command: [sh, -c, sleep 20]}}}}";
    let mut world = world(&[node("a", A), pods("web", 1, "1").with("spec", one_by_one).container(slow)]);
    wait(&mut world, 300);
    world.act(&Action::Rollout("default/web".into()));
    assert_eq!(counts(&mut world, "web", [159, 2]), [2, 1]);
    let waits = [23, 2].map(|seconds| {
        wait(&mut world, seconds);
        world.pods.len()
    });
    assert_eq!(waits, [2, 1]);
}

#[test]
fn a_spread_that_names_the_template_hash_counts_one_revision() {
    let web = pods("web", 1, "1").spread(HOST, "web", "matchLabelKeys: [pod-template-hash], minDomains: 2");
    let mut world = instant(&[web], "");
    world.act(&Action::Rollout("default/web".into()));
    wait(&mut world, 60);
    assert!(world.pods.len() == 1 && pods_of(&world, "web")[0].ready);
}

#[test]
fn a_daemon_set_is_updated_one_node_at_a_time() {
    let mut world = world(&[node("a", A), node("b", A), node("c", A), daemon("agent", "10m")]);
    wait(&mut world, 60);
    world.act(&applying(&daemon("agent", "20m")).unwrap());
    for _ in 0..90 {
        wait(&mut world, 1);
        assert!(world.pods.values().filter(|it| it.pod.ready).count() >= 2);
    }
    assert!(world.pods.values().all(|it| it.pod.ready && it.pod.shape.requests.get("cpu") == 20));
}

#[test]
fn a_job_runs_its_completions_at_its_parallelism_or_until_its_deadline() {
    let etl = |spec| instant(&[job("etl", "1").with("spec", spec)], "default/etl: {runTime: 100s}");
    assert_eq!(counts(&mut etl("{parallelism: 2, completions: 5}"), "etl", [50, 100, 100, 100]), [2, 2, 1, 0]);
    assert_eq!(counts(&mut etl("{parallelism: 3}"), "etl", [50, 100]), [3, 0]);
    assert_eq!(counts(&mut etl("{completions: 5, activeDeadlineSeconds: 130}"), "etl", [129, 2]), [1, 0]);
}

#[test]
fn an_evicted_job_starts_again_after_a_backoff_until_its_limit() {
    let etl = |spec| instant(&[job("etl", "1").with("spec", spec)], "default/etl: {runTime: 100s}");
    let mut world = etl("backoffLimit: 1");
    wait(&mut world, 90);
    evict(&mut world);
    assert_eq!(counts(&mut world, "etl", [9, 2, 90]), [0, 1, 1]);
    evict(&mut world);
    assert_eq!(counts(&mut world, "etl", [21, 600]), [0, 0]);

    let ignoring =
        "{backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}";
    let mut world = etl(ignoring);
    evict(&mut world);
    assert_eq!(counts(&mut world, "etl", [60, 60]), [1, 0]);
}

#[test]
fn a_cron_job_follows_its_schedule_and_its_concurrency_policy() {
    let runs = |spec: &str| {
        let mut world =
            instant(&[cron_job("report", "*/10 * * * *", "1").with("spec", spec)], "default/report: {runTime: 15m}");
        [12, 5, 10].map(|minutes| {
            wait(&mut world, 60 * minutes);
            let start = |pod: &tenon_model::Pod| pod.started_at.unwrap().as_second() / 60 % 60;
            pods_of(&world, "report").into_iter().map(start).collect::<Vec<_>>()
        })
    };
    assert_eq!(runs("concurrencyPolicy: Allow"), [vec![0, 10], vec![10], vec![20]]);
    assert_eq!(runs("concurrencyPolicy: Replace"), [[10], [10], [20]]);
    assert_eq!(runs("concurrencyPolicy: Forbid"), [[0], [15], [15]]);
    assert_eq!(runs("{concurrencyPolicy: Forbid, startingDeadlineSeconds: 60}"), [vec![0], vec![], vec![20]]);
    assert_eq!(runs("{schedule: '10 1 * * *', timeZone: Europe/Paris}"), [vec![10], vec![10], vec![]]);
}

fn under_load(autoscaler: Manifest, load: &str) -> World {
    instant(&[pods("web", 10, "10m"), autoscaler], &format!("default/web: {{load: {{{load}}}}}"))
}

#[test]
fn an_autoscaler_follows_its_load_within_its_bounds_and_its_tolerance() {
    let mut world = under_load(autoscaler("web", 4, 30), "0h: 10.9, 1h: 9.1, 61m: 100, 2h: 100, 121m: 0");
    assert_eq!(counts(&mut world, "web", [1800, 1800, 1800, 3600]), [10, 10, 30, 4]);

    let mut world = under_load(autoscaler("web", 1, 99), "'03:00': 5, '15:00': 65");
    let daily = counts(&mut world, "web", [3 * 3600, 6 * 3600, 6 * 3600, 12 * 3600]);
    assert!(daily.iter().zip([5, 35, 65, 5]).all(|(got, load)| got.abs_diff(load) <= 1 + load / 9), "{daily:?}");

    // It starts on a Monday.
    let mut world = under_load(autoscaler("web", 1, 99), "Fri 23:00: 20, Sat 00:00: 2, Sun 23:00: 2, Mon 00:00: 20");
    world.advance(SignedDuration::from_hours(4 * 24));
    assert_eq!(counts(&mut world, "web", [0, 2 * 86_400]), [20, 2]);
}

#[test]
fn an_autoscaler_waits_before_it_scales_down_and_keeps_to_its_policies() {
    let drop = "0s: 40, 600s: 40, 601s: 5";
    assert_eq!(counts(&mut under_load(autoscaler("web", 1, 99), drop), "web", [20, 15, 850, 30]), [20, 40, 40, 5]);

    let down = "{stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 4, periodSeconds: 60}]}";
    let gentle = autoscaler("web", 1, 99).with("spec.behavior.scaleDown", down);
    assert_eq!(counts(&mut under_load(gentle, drop), "web", [620, 60, 60]), [36, 32, 28]);
}
