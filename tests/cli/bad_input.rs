//! Bad input ends with status 2, the place and the remedy.

use tenon_tests::manifests::*;

use super::support::{assert_has, example, run, stream};

#[track_caller]
fn assert_refused(input: &str, parts: &[&str]) {
    let ended = run(&["plan", "-f", "-"], input);
    assert_eq!((ended.status, &*ended.stdout), (Some(2), ""), "{}", ended.stderr);
    assert_has(&ended.stderr, parts);
}

#[track_caller]
fn assert_warned(manifests: impl IntoIterator<Item = Manifest>, parts: &[&str]) {
    let ended = run(&["plan", "-f", "-"], &stream(manifests));
    assert_has(&ended.stderr, parts);
    ended.success();
}

#[test]
fn malformed_yaml() {
    assert_refused("kind: Pod\nmetadata:\n  name: [a\nspec: {}\n", &["(standard input):4:"]);
    assert_refused("kind: Pod\nmetadata:\n\tname: a\n", &["(standard input):3:", "tab"]);
    assert_refused("just some words\n", &["(standard input):1:", "apiVersion"]);
}

#[test]
fn what_pasting_leaves_behind() {
    assert_refused("apiVersion:\u{A0}v1\nkind:\u{A0}Pod\n", &["no-break space"]);
    assert_refused("```yaml\nkind: Pod\n```\n", &["Markdown fence"]);
    assert_refused("// a pod\n{\"kind\": \"Pod\"}", &["starts no comment"]);
}

#[test]
fn a_catalog_with_markup_in_its_zones() {
    let catalog = "name,arch,vcpu,memory_mib,enis,ipv4_per_eni,zones,on_demand_usd_per_hour\n\
                   m5.large,amd64,2,8192,3,10,<b>us-east-1a</b>,0.096\n";
    let ended = run(&["plan", "-f", "examples/shop", "--catalog", "-"], catalog);
    assert_eq!(ended.status, Some(2));
    assert_has(&ended.stderr, &[":2:", "is no zone"]);
}

#[test]
fn a_bad_quantity() {
    let input = example("shop/storefront.yaml").replace("512Mi", "512MB");
    assert_refused(&input, &[":18:", "Deployment storefront/web", "requests.memory", "512MB", "Mi"]);
}

#[test]
fn an_unknown_instance_type() {
    assert_refused(&stream([pool("default", "m5.lrage")]), &["NodePool default", "values[0]", "did you mean m5.large"]);
}

#[test]
fn a_file_that_is_no_module() {
    let policy = team_policy("shop", "module: 'file:Cargo.toml'");
    assert_refused(&stream([policy]), &["TeamPolicy shop/rules", "spec.module", "WebAssembly"]);
}

#[test]
fn a_missing_path() {
    let ended = run(&["plan", "-f", "absent.yaml"], "");
    assert_eq!(ended.status, Some(2));
    assert_has(&ended.stderr, &["absent.yaml", "check the path"]);
}

#[test]
fn a_misspelt_field() {
    assert_refused(&stream([m5_pool().with("spec", "limit: {cpu: 1}")]), &["did you mean limits"]);
    assert_refused(&stream([class().with("spec.kubelet", "maxpods: 1")]), &["did you mean maxPods"]);
    assert_refused(&stream([team_policy("shop", "modul: x")]), &["did you mean module"]);
    assert_refused(
        &stream([open_pool("default").require("kubernetes.io/arhc", "In", "arm64")]),
        &["did you mean kubernetes.io/arch"],
    );
}

#[test]
fn a_decimal_comma_in_braces_and_a_rule_whose_first_word_is_negated() {
    let head = "apiVersion: tenon.dev/v1\nmetadata: {name: it}\nkind:";
    let plan = "type: ComputeSavingsPlan, discountPercent: 28, dollarsPerHour: 12,50";
    assert_refused(&format!("{head} Commitment\nspec: {{{plan}}}"), &["50 stands alone after a comma"]);
    let rule = "spec:\n  module: builtin:rules\n  config:\n    allow: !reason in ['Drifted']";
    assert_refused(&format!("{head} TeamPolicy\n{rule}"), &["put quotes around the value"]);
}

#[test]
fn what_would_silently_change_a_plan_gets_a_warning() {
    let input = stream([
        m5_pool(),
        class().with("spec.placementGroupSelector.name", "near"),
        commitment("plan", "type: ComputeSavingsPlan, dollarsPerHour: 1, discountPercent: 0.28"),
        object("vpcresources.k8s.aws/v1beta1", "SecurityGroupPolicy", "own", "spec: {podSelector: {}}"),
        pods("web", 1, "1").annotations("{tenon.dev/fargate: 'no', tenon.dev/fargat: 'false'}"),
    ]);
    let warnings =
        ["strategy and zone", "this is 0.28%", "pod-eni", "to keep pods off Fargate", "fargat has no effect"];
    assert_has(&run(&["plan", "-f", "-"], &input).stderr, &warnings);
}

#[test]
fn fargate_gets_no_pod_whose_volume_is_yet_to_be_made() {
    let volume = "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: gp3}}}}]";
    let input = stream(fargate("default").into_iter().chain([pods("web", 1, "1").spec(volume)]));
    assert_has(&run(&["plan", "-f", "-"], &input).stdout, &["mounts only EFS volumes that exist"]);
}

#[test]
fn an_unreadable_schedule() {
    let frozen =
        |schedule: &str| stream([m5_pool().with("spec.disruption.budgets", &format!("[{{nodes: '0', {schedule}}}]"))]);
    assert_refused(&frozen("schedule: 'at nine', duration: 8h"), &["budgets[0].schedule"]);
    assert_refused(&frozen("schedule: '0 9 * * *'"), &["budgets[0]", "duration"]);
    assert_refused(&frozen("schedule: '0 9 * * *', duration: 8h, timeZone: Mars/Base"), &["budgets[0].timeZone"]);
}

#[test]
fn a_placeholder_that_was_not_filled_in() {
    assert_refused(&stream([m5_pool().limits("cpu: '${CPU_LIMIT}'")]), &["${CPU_LIMIT}", "envsubst"]);
}

#[test]
fn input_that_is_too_large_is_refused_before_it_fills_the_memory() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::File::create(folder.path().join("sparse.yaml")).unwrap().set_len(5 << 30).unwrap();
    std::fs::write(folder.path().join("crowd.yaml"), stream([pods("a", 1_900_000, "1")])).unwrap();
    for (arguments, words) in [("plan -f sparse.yaml", "larger than 4 GiB"), ("simulate -f crowd.yaml", "default/a")] {
        let mut capped = std::process::Command::new("prlimit");
        capped.arg(format!("--data={}", 128 << 20)).arg(tenon_tests::binary::tenon_path()).args(arguments.split(' '));
        let ended = tenon_tests::binary::finish(capped.current_dir(folder.path()), "");
        assert!(ended.status == Some(2) && ended.stderr.contains(words), "{ended:?}");
    }
}

#[test]
fn input_beyond_the_limits() {
    assert_refused(&stream([pods("a", 2_000_001, "1")]), &["spec.replicas", "2000000"]);
    assert_refused(&format!("a: {}{}", "[".repeat(200), "]".repeat(200)), &["100"]);
    let levels =
        (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 10].join(",")));
    assert_refused(&format!("a0: &a0 text\n{}", levels.collect::<String>()), &["aliases"]);
}

#[test]
fn what_is_valid_but_rarely_meant_gets_a_warning() {
    assert_warned([pod("a", "1").requests("memory: 512m")], &["512Mi"]);
    assert_warned(
        [pod("a", "1").select("topology.kubernetes.io/zoen", A)],
        &["did you mean topology.kubernetes.io/zone"],
    );
    assert_warned(
        [pod("a", "1").annotations("karpenter.sh/do-not-disurpt: 'true'")],
        &["did you mean karpenter.sh/do-not-disrupt"],
    );
    let scheduled = "[{nodes: '0', schedule: '0 9 * * *', duration: 8h}]";
    assert_warned(
        [m5_pool().with("spec.disruption.budgets", scheduled)],
        &["outside the scheduled hours there is no limit"],
    );
}
