//! The page that `tenon simulate --report` writes.

use std::process::Command;

use serde_json::json;
use tenon_tests::binary::finish;
use tenon_tests::manifests::*;

use super::simulate::{simulate, thrifty};
use super::support::{assert_has, run, stream};

/// What is printed, and the page.
fn report(arguments: &[&str], input: &str) -> [String; 2] {
    let page = tempfile::NamedTempFile::new().unwrap();
    let printed = run(&[&["simulate", "--report", page.path().to_str().unwrap()], arguments].concat(), input).success();
    [printed, std::fs::read_to_string(&page).unwrap()]
}

/// The page as Chromium has it, with the value of the expression as its title.
pub fn in_a_browser(page: &str, expression: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.html");
    // The page has no script and allows none, so a copy gets one.
    let probe = format!("<script>document.title = JSON.stringify({expression})</script>");
    std::fs::write(&file, page.replace("default-src 'none'", "img-src 'none'") + &probe).unwrap();
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]);
    // Chromium does not start as root with its sandbox.
    browser.args((finish(Command::new("id").arg("-u"), "").success().trim() == "0").then_some("--no-sandbox"));
    browser.args(["--disable-quic", "--disable-sync", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    // Its narrowest window.
    browser.args(["--window-size=500,800", "--dump-dom"]);
    browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    finish(browser.arg(format!("file://{}", file.display())), "").success()
}

#[test]
fn the_report_renders_in_a_narrow_browser_and_users_names_stay_text() {
    const NAME: &str = "<img src=x onerror=document.title=1>";
    let team = format!("'{NAME}'");
    let policy = team_policy(&team, "{module: 'builtin:maintenance-window', config: {allow: ['02:00-03:00']}}");
    let upgrade = scenario("{duration: 4h, events: [{after: 1h, upgrade: default}]}");
    let [_, page] = report(&["-f", "-"], &stream([m5_pool(), pods("web", 1, "1").namespace(&team), policy, upgrade]));
    assert!(!page.contains("http:") && !page.contains("https:") && page.contains("default-src 'none'"));

    let probe = "[document.images.length, \
        [...document.querySelectorAll('polyline, rect.protected, line.upgrade')].map(it => it.getBoundingClientRect().width + it.getBoundingClientRect().height > 10), \
        document.querySelector('text.team title').textContent.length, \
        document.querySelector('text.scale').getBoundingClientRect().height > 10, \
        document.documentElement.scrollWidth > innerWidth]";
    let laid_out = format!("<title>[0,[true,true,true,true,true,true,true],{},true,false]</title>", NAME.len());
    assert_has(&in_a_browser(&page, probe), &[&laid_out]);
}

#[test]
fn it_gives_the_fleet_and_a_holds_cost_and_times_in_the_scenarios_zone() {
    let spec =
        "{start: '2026-01-14T00:00:00Z', duration: 10h, timeZone: Asia/Tokyo, events: [{after: 9h, upgrade: default}]}";
    let held = running("a", "1", "n").annotations("tenon.dev/do-not-disrupt: 'true'");
    let [printed, page] = report(&["-f", "-"], &stream([thrifty(M5), member("n"), held, scenario(spec)]));
    let verdict = "The bill is $1.92, which is 100.0% above the ideal of $0.96.";
    assert_has(&printed, &[verdict, "Wed 2026-01-14 18:00 JST", "Other holds", "tenon.dev/do-not-disrupt on pods"]);
    assert_has(&page, &[verdict, "Wed 14 Jan 2026, 09:00", "Asia/Tokyo", ">18:00<", "What each hold cost"]);
    assert_has(&page, &["<td>m5.xlarge</td><td>on-demand</td>", "25.5%", "On spot", "Lost: ", "Rollout: "]);
}

#[test]
fn a_comparison_says_what_differed_and_what_it_saves() {
    let file = |manifests: &[Manifest]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, stream(manifests)).unwrap();
        file
    };
    let given = file(&[pool("default", "m5.large"), pods("web", 4, "1500m"), scenario("duration: 25h")]);
    let changes = file(&[pool("default", "m5.large"), pods("web", 1, "1500m"), namespace("blue")]);
    let arguments = ["-f", given.path().to_str().unwrap(), "--compare", changes.path().to_str().unwrap()];
    for output in report(&arguments, "") {
        assert_has(&output, &["The changes save $7.20, or 75.0% of the bill.", "30 days goes from $276.4"]);
        assert_has(&output, &["web is changed: spec.replicas goes from 4 to 1.", "Namespace blue is added."]);
        assert!(!output.contains("NodePool default is"), "{output}");
    }
    let fields = &simulate(&arguments, "")["differences"][0]["fields"];
    assert_eq!(*fields, json!([{"path": "spec.replicas", "before": 4, "after": 1}]));
}

#[test]
fn a_run_with_no_pods_says_so() {
    for output in report(&["-f", "-"], &stream([m5_pool()])) {
        assert!(output.contains("there is no bill") && !output.contains("NaN") && !output.contains("inf"), "{output}");
    }
}

#[test]
fn many_events_and_upgrades_do_not_flood_the_page() {
    let events: Vec<String> = (1..=12).map(|hour| format!("{{after: {hour}h, upgrade: default}}")).collect();
    let input = stream([m5_pool(), pods("web", 1, "1"), scenario(&format!("events: [{}]", events.join(", ")))]);
    let [_, page] = report(&["-f", "-"], &input);
    assert_has(&page, &["are 12 events</summary>", "Of 9 more upgrades, the longest took"]);
    assert!(page.matches("The upgrade of").count() == 3 && !page.contains("<text class=\"milestone"), "{page}");
}
