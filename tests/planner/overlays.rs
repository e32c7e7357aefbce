//! NodeOverlays' prices and resources.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

fn overlay(name: &str, spec: &str) -> Manifest {
    object("karpenter.sh/v1alpha1", "NodeOverlay", name, &format!("spec: {{{spec}}}"))
}

fn selecting(overlay: Manifest, key: &str, values: &str) -> Manifest {
    overlay.spec(&format!("requirements: [{}]", expression(key, "In", values)))
}

fn price_under(overlays: impl IntoIterator<Item = Manifest>) -> f64 {
    plan([pool("default", "m5.large"), pod("a", "1")].into_iter().chain(overlays)).launches[0].price_per_hour
}

#[test]
fn a_price_is_set_or_adjusted_either_way_and_never_falls_below_nothing() {
    for (spec, price) in [
        ("price: '0.5'", 0.5),
        ("priceAdjustment: '+25%'", 0.12),
        ("priceAdjustment: '-0.006'", 0.09),
        ("priceAdjustment: '+0.004'", 0.1),
        ("priceAdjustment: '-5'", 0.0),
    ] {
        assert_eq!(price_under([overlay("deal", spec)]), price, "{spec}");
    }
}

#[test]
fn adjustments_do_not_compound_and_the_heavier_overlay_wins_and_then_the_later_name() {
    let half = overlay("a", "priceAdjustment: '-50%', weight: 2");
    assert_eq!(price_under([half.clone(), overlay("b", "priceAdjustment: '+100%', weight: 1")]), 0.048);
    assert_eq!(price_under([overlay("b", "priceAdjustment: '+100%', weight: 2"), half.clone()]), 0.192);
    assert_eq!(price_under([half, overlay("b", "capacity: {example.com/fuse: 1}, weight: 9")]), 0.048);
}

#[test]
fn an_overlay_selects_by_zone_and_by_a_pools_own_label() {
    let in_c = selecting(overlay("deal", "priceAdjustment: '-1%'"), ZONE, C);
    assert_eq!(plan([m5_pool(), in_c, pod("a", "1")]).zones(), [C]);
    let of_team = selecting(overlay("fuse", "capacity: {example.com/fuse: 1}"), "team", "shop");
    let pools = [m5_pool(), pool("shop", "m5.xlarge").labels("team: shop")];
    let asking = pods("a", 2, "100m").container("resources: {limits: {example.com/fuse: 1}}");
    assert_eq!(plan(pools.into_iter().chain([of_team, asking])).pools(), ["shop", "shop"]);
}

#[test]
fn huge_pages_come_out_of_the_memory() {
    let pages = overlay("pages", "capacity: {hugepages-2Mi: 4Gi}");
    let hungry = pod("a", "1").requests("memory: 5Gi");
    assert_eq!(plan([m5_pool(), hungry.clone()]).launched(), ["m5.large"]);
    assert_eq!(plan([m5_pool(), hungry, pages]).launched(), ["m5.xlarge"]);
}
