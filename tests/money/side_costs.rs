//! A node's volumes and public address.

use tenon_tests::binary::{finish, tenon};
use tenon_tests::manifests::*;

use super::support::{DEFAULT_VOLUME, assert_dollars, plan, run, sorted};

fn disk(ebs: &str) -> Manifest {
    class().with("spec.blockDeviceMappings", &format!("[{{deviceName: /dev/xvda, ebs: {{{ebs}}}}}]"))
}

#[test]
fn the_bill_has_them_and_the_cost_does_not() {
    let in_public_subnet = class().with(
        "status",
        &format!(
            "{{conditions: [{{type: Ready, status: 'True', reason: Ready, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}}], \
             subnets: [{{id: s, zone: {A}, public: true}}], amis: [{{id: i, architecture: amd64}}]}}"
        ),
    );
    let of_another_region = "{gibPerMonth: {gp3: 0.096}, publicIPv4PerHour: 0.01}";
    let classes = [
        (class(), DEFAULT_VOLUME),
        (class().with("spec.amiFamily", "Bottlerocket"), 24.0 * 0.08 / 730.0),
        (disk("volumeSize: 100Gi, iops: 4000, throughput: 225"), (8.0 + 5.0 + 4.0) / 730.0),
        (disk("volumeSize: 100Gi, volumeType: io2, iops: 1000"), (12.5 + 65.0) / 730.0),
        (in_public_subnet.clone(), DEFAULT_VOLUME + 0.005),
        (in_public_subnet.with("spec.associatePublicIPAddress", "false"), DEFAULT_VOLUME),
        (
            class().with("spec.associatePublicIPAddress", "true").with("spec.rates", of_another_region),
            20.0 * 0.096 / 730.0 + 0.01,
        ),
    ];
    for (class, side_cost) in classes {
        let cluster = [class, pool("default", "m5.xlarge"), pods("web", 2, "3")];
        let plan = plan(&cluster);
        assert_dollars(&plan["costPerHour"]["after"], 0.384);
        assert_dollars(&plan["billPerHour"]["after"], 0.384 + 2.0 * side_cost);
        let run = run(&["simulate"], &[&cluster[..], &[scenario("{duration: 10h}")]].concat());
        let extra = run["bill"].as_f64().unwrap() - run["cost"].as_f64().unwrap();
        assert!((extra / (20.0 * side_cost) - 1.0).abs() < 0.01, "{extra}, not {side_cost} an hour");
    }
}

#[test]
fn a_large_disk_makes_one_dearer_node_beat_two_cheaper_ones() {
    let cluster = [pool("default", "c5.large, m5.xlarge"), pods("web", 2, "1500m")];
    let launched = |class| sorted(&plan(&[&[class], &cluster[..]].concat())["launches"], "instanceType").join(" ");
    assert_eq!(launched(class()), "c5.large c5.large");
    assert_eq!(launched(disk("volumeSize: 500Gi")), "m5.xlarge");
}

#[test]
fn a_rate_for_an_unknown_volume_type_is_refused() {
    let class = class().with("spec.rates.gibPerMonth", "{gp4: 0.1}");
    let finished = finish(tenon().args(["plan", "-f", "-"]), &class.to_string());
    assert!(finished.stderr.contains("spec.rates.gibPerMonth.gp4: this is no volume type"), "{}", finished.stderr);
}
