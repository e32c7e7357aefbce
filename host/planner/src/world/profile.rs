//! Where pods with one set of constraints may run, whatever their size.

use std::fmt;
use std::sync::Arc;

use tenon_model::{AnyOf, Effect, PodRuleKind, Requirement, Shape, Snapshot, Taint, Text, keys};

use super::rows::{Labelled, MaskId, Rows};
use super::{Dimensions, Fleet, Links, Market};

pub(crate) struct Profile<'a> {
    pub links: Links<'a>,
    /// The offerings and the nodes that it may use.
    pub offerings: MaskId,
    pub nodes: MaskId,
    /// The offerings that meet each of its preferences, heaviest first.
    pub preferences: Vec<MaskId>,
    /// The nodes that meet all of them.
    pub preferred_nodes: MaskId,
    /// The dimension of each of its volumes.
    pub attachments: Vec<usize>,
}

/// Equal for shapes that share a profile.
pub(super) fn identity(shape: &Shape) -> (&str, usize, *const tenon_model::Placement) {
    (&shape.namespace, shape.labels.identity(), Arc::as_ptr(&shape.placement))
}

/// One reason for which offerings are ruled out.
pub(crate) enum Filter<'a> {
    Impossible(String),
    NodeSelector(&'a Requirement),
    NodeAffinity(&'a AnyOf),
    Taint(Taint),
    Volume(&'a AnyOf),
    TopologyKey(&'a Text),
    Daemon,
    Fargate(&'static str),
}

impl fmt::Display for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Impossible(why) => f.write_str(why),
            Self::NodeSelector(requirement) => write!(f, "no offering meets its node selector {requirement}"),
            Self::NodeAffinity(terms) => write!(f, "no offering meets its node affinity {terms}"),
            Self::Taint(taint) => write!(f, "it does not tolerate the taint {taint}"),
            Self::Volume(reach) => write!(f, "no offering can reach its volume, which needs {reach}"),
            Self::TopologyKey(key) => write!(f, "no offering has the label {key}, which its spread or affinity needs"),
            Self::Daemon => f.write_str("a DaemonSet's pod would clash with its host port or anti-affinity"),
            Self::Fargate(what) => write!(f, "Fargate cannot run it: {what}"),
        }
    }
}

impl<'a> Profile<'a> {
    pub fn new(
        shape: &'a Shape,
        links: Links<'a>,
        snapshot: &Snapshot<'a>,
        dimensions: &Dimensions,
        market: &mut Market,
        fleet: &mut Fleet<'_>,
    ) -> Self {
        let masks: Vec<MaskId> = filters(shape, &links, snapshot, market).into_iter().map(|(mask, _)| mask).collect();
        let offerings = market.rows.all_of(masks);
        let masks: Vec<MaskId> =
            label_filters(shape, snapshot, &mut fleet.rows).into_iter().map(|(mask, _)| mask).collect();
        let nodes = fleet.rows.all_of(masks.into_iter().chain([fleet.usable]));

        let mut preferences = preferences(shape, &mut market.rows);
        preferences.extend(links.daemon_filters.iter().filter(|(_, weight)| weight.is_some()).map(|&(mask, _)| mask));
        preferences.extend(links.node_affinities.iter().filter_map(|rule| rule.met_by_daemon));
        let preferred = self::preferences(shape, &mut fleet.rows);
        let preferred_nodes = fleet.rows.all_of(preferred.into_iter().chain([nodes]));

        let attached = shape
            .placement
            .volumes
            .iter()
            .filter_map(|volume| snapshot.storage.attachment(&shape.namespace, volume).ok());
        let attachments = attached.filter_map(|attachment| dimensions.of_driver(attachment.driver?)).collect();
        Self { links, offerings, nodes, preferences, preferred_nodes, attachments }
    }
}

/// Each hard constraint of the shape, with the offerings that pass it.
pub(crate) fn filters<'a>(
    shape: &'a Shape,
    links: &Links<'_>,
    snapshot: &Snapshot<'a>,
    market: &mut Market,
) -> Vec<(MaskId, Filter<'a>)> {
    let mut filters = label_filters(shape, snapshot, &mut market.rows);
    filters.extend(
        links.daemon_filters.iter().filter(|(_, weight)| weight.is_none()).map(|&(mask, _)| (mask, Filter::Daemon)),
    );
    if !market.rows.mask(market.fargate).is_empty() {
        let elsewhere = market.rows.not(market.fargate);
        let obstacle = fargate_obstacle(shape).or(snapshot.route_obstacle(shape));
        filters.extend(obstacle.map(|what| (elsewhere, Filter::Fargate(what))));
        let covered: Vec<bool> = market.supplies.iter().map(|it| it.class.site.covers(&shape.namespace)).collect();
        let mask = market.rows.select(|listing, row| covered[listing.lane(row).supply_index]);
        filters.push((mask, Filter::Fargate("its namespace is not among the class's")));
    }
    filters
}

/// The constraints that apply alike to offerings and to nodes.
fn label_filters<'a, T: Labelled>(
    shape: &'a Shape,
    snapshot: &Snapshot<'a>,
    rows: &mut Rows<T>,
) -> Vec<(MaskId, Filter<'a>)> {
    let placement = &*shape.placement;
    let mut filters = Vec::new();
    let impossible = |rows: &mut Rows<T>, why: String| (rows.not(MaskId::ALL), Filter::Impossible(why));
    filters.extend(placement.unsupported.map(|why| impossible(rows, why.into())));
    let reaches =
        placement.volumes.iter().map(|volume| snapshot.storage.attachment(&shape.namespace, volume).map(|it| it.reach));
    let reaches: Result<Vec<_>, String> = reaches.collect();
    let reaches = reaches.unwrap_or_else(|why| {
        filters.push(impossible(rows, why));
        Vec::new()
    });
    let repelling = rows.taints_where(|taint| taint.repels(&placement.tolerations));
    filters.extend(repelling.into_iter().map(|(taint, mask)| (mask, Filter::Taint(taint))));
    filters.extend(placement.node_selector.0.iter().map(|it| (rows.meeting(it), Filter::NodeSelector(it))));
    filters.extend(placement.node_affinity.iter().map(|terms| (rows.matching_any(terms), Filter::NodeAffinity(terms))));
    filters.extend(reaches.into_iter().flatten().map(|reach| (rows.matching_any(reach), Filter::Volume(reach))));
    let keyed =
        placement.pod_rules.iter().filter(|rule| rule.weight.is_none() && rule.kind != PodRuleKind::AntiAffinity);
    let keys = keyed.map(|rule| &rule.topology_key).filter(|key| &***key != keys::HOSTNAME);
    filters.extend(keys.map(|key| (rows.having(key), Filter::TopologyKey(key))));
    filters
}

fn preferences<T: Labelled>(shape: &Shape, rows: &mut Rows<T>) -> Vec<MaskId> {
    let placement = &shape.placement;
    let discouraging = rows
        .free_of(|taint| taint.effect == Effect::PreferNoSchedule && !taint.is_tolerated_by(&placement.tolerations));
    let terms = placement.node_preferences.iter().map(|(_, term)| rows.matching(term));
    [discouraging].into_iter().chain(terms).filter(|&mask| mask != MaskId::ALL).collect()
}

fn fargate_obstacle(shape: &Shape) -> Option<&'static str> {
    let placement = &shape.placement;
    let ruled = placement.pod_rules.iter().any(|rule| rule.weight.is_none());
    placement
        .unfit_for_fargate
        .or((!placement.host_ports.is_empty()).then_some("it has a host port"))
        .or(ruled.then_some("Fargate ignores required affinity and spread"))
}
