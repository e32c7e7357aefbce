//! Where pods with one set of constraints may run, whatever their size.

use std::fmt;
use std::sync::Arc;

use tenon_model::{
    AnyOf, Attachment, Circumstances, Effect, PlanInput, Requirement, Shape, Taint, Text, TopologyConstraintKind,
    VolumeDemand, VolumeSupply, abridged, keys, quantity_text,
};
use tenon_pack::ConflictCounter;

use super::rows::{Labelled, MaskId, Rows};
use super::volumes::{FreeVolumes, Places, Reach, Want};
use super::{Dimensions, ExistingNodes, OfferingIndex, TopologyTerms};

#[derive(Clone)]
pub(crate) struct ConstraintSet<'a> {
    pub terms: TopologyTerms<'a>,
    pub circumstances: Circumstances,
    /// The offerings and the nodes that it may use.
    pub offerings: MaskId,
    pub nodes: MaskId,
    /// The offerings that meet each of its preferences, heaviest first.
    pub preferences: Vec<MaskId>,
    /// The nodes that meet all of them.
    pub preferred_nodes: MaskId,
    /// The dimension of each of its volumes.
    pub attachments: Vec<usize>,
    /// Its claims that each take one of the free volumes.
    pub wants: Vec<Want<'a>>,
    /// The offerings that pass each constraint which is not a matter of labels.
    supplied: Vec<(MaskId, Filter<'a>)>,
}

/// What a [`ConstraintSet`] is made from.
pub(super) struct Kind<'a> {
    pub shape: &'a Shape,
    pub circumstances: Circumstances,
    /// A resource that it requests, and that no offering or node has.
    pub lacking: Option<Text>,
}

/// Equal for shapes that share a [`ConstraintSet`].
pub(super) fn identity(shape: &Shape) -> (&str, usize, *const tenon_model::SchedulingConstraints) {
    (&shape.namespace, shape.labels.identity(), Arc::as_ptr(&shape.constraints))
}

/// One reason for which offerings are ruled out.
#[derive(Clone)]
pub(crate) enum Filter<'a> {
    Impossible(String),
    /// A resource that no offering or node has.
    Resource(Text),
    /// Why some offerings do not meet its claims on devices.
    Claims(String),
    VolumeSupply(VolumeDemand<'a>),
    NodeSelector(&'a Requirement),
    NodeAffinity(&'a AnyOf),
    Taint(Taint),
    Volume(&'a AnyOf),
    RegionalVolume,
    OnDemandFloor,
    TopologyKey(&'a Text),
    GangDomain,
    Daemon,
    Fargate(&'static str),
}

impl fmt::Display for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Impossible(why) | Self::Claims(why) => f.write_str(why),
            Self::Resource(name) => write!(f, "it needs {name}, which no offering or node has"),
            Self::VolumeSupply(VolumeDemand { class, supply: VolumeSupply::Static, .. }) => {
                write!(
                    f,
                    "its StorageClass {class} provisions nothing, and no offering reaches a free volume or has a spare disk"
                )
            }
            Self::VolumeSupply(VolumeDemand { class, bytes, .. }) => {
                let size = quantity_text(keys::MEMORY, *bytes);
                write!(f, "its StorageClass {class} has no capacity for a volume of {size} on any offering")
            }
            Self::NodeSelector(requirement) => {
                write!(f, "no offering meets its node selector {}", abridged(requirement))
            }
            Self::NodeAffinity(terms) => write!(f, "no offering meets its node affinity {}", abridged(terms)),
            Self::Taint(taint) => write!(f, "it does not tolerate the taint {taint}"),
            Self::Volume(node_affinity) => write!(f, "no offering can reach its volume, which needs {node_affinity}"),
            Self::RegionalVolume => f.write_str("its EBS volume is in the region, and an Outpost cannot attach it"),
            Self::OnDemandFloor => {
                f.write_str("a policy's on-demand floor keeps it off spot, and only spot is offered")
            }
            Self::TopologyKey(key) => write!(f, "no offering has the label {key}, which its spread or affinity needs"),
            Self::GangDomain => f.write_str("no offering is where the rest of its gang would go"),
            Self::Daemon => f.write_str("a DaemonSet's pod would clash with its host port or anti-affinity"),
            Self::Fargate(what) => write!(f, "Fargate cannot run it: {what}"),
        }
    }
}

impl<'a> ConstraintSet<'a> {
    pub(super) fn new(
        Kind { shape, circumstances, lacking }: Kind<'a>,
        terms: TopologyTerms<'a>,
        input: &PlanInput<'a>,
        dimensions: &Dimensions,
        volumes: &mut FreeVolumes<'a>,
        places: &mut Places<'_, 'a>,
    ) -> Self {
        let (mut supplied, mut supplied_nodes, mut wants) = (Vec::new(), Vec::new(), Vec::new());
        if let Some(name) = lacking {
            supplied.push((places.offerings.rows.not(MaskId::ALL), Filter::Resource(name)));
            supplied_nodes.push(places.existing.rows.not(MaskId::ALL));
        }
        let mut demands: Vec<_> = attachments(shape, circumstances, input).filter_map(|it| it.ok()?.demand).collect();
        demands.sort_by_key(|it| it.bytes);
        for demand in demands {
            let (reach, want) = volumes.look_up(demand, places);
            supplied.push((reach.offerings, Filter::VolumeSupply(demand)));
            supplied_nodes.push(reach.nodes);
            wants.extend(want);
        }

        let Places { offerings, existing, .. } = places;
        let filters = filters(shape, circumstances, &terms, input, offerings);
        let repels = |taint: &Taint| taint.repels(&shape.constraints.tolerations);
        let tolerated = offerings.rows.free_of(repels);
        let allowed =
            offerings.rows.all_of([tolerated].into_iter().chain(filters.iter().chain(&supplied).map(|it| it.0)));
        let mut masks = vec![existing.rows.free_of(repels)];
        masks.extend(label_filters(shape, circumstances, input, &mut existing.rows).into_iter().map(|(mask, _)| mask));
        let untried = circumstances.refused_at.map(|at| {
            existing.rows.select(|_, row| existing.nodes[row].node.created_at.is_some_and(|created| created >= at))
        });
        let nodes =
            existing.rows.all_of(masks.into_iter().chain(supplied_nodes).chain([existing.usable]).chain(untried));

        let mut preferences = preferences(shape, &mut offerings.rows);
        preferences.extend(terms.daemon_filters.iter().filter(|(_, weight)| weight.is_some()).map(|&(mask, _)| mask));
        preferences.extend(terms.node_affinities.iter().filter_map(|rule| rule.met_by_daemon));
        let preferred = self::preferences(shape, &mut existing.rows);
        let preferred_nodes = existing.rows.all_of(preferred.into_iter().chain([nodes]));

        let attached = attachments(shape, circumstances, input).filter_map(Result::ok);
        let attachments = attached.filter_map(|attachment| dimensions.of_driver(attachment.driver?)).collect();
        Self {
            terms,
            circumstances,
            offerings: allowed,
            nodes,
            preferences,
            preferred_nodes,
            attachments,
            wants,
            supplied,
        }
    }

    pub(super) fn restrict(
        &mut self,
        reach: Reach,
        filter: Filter<'a>,
        offerings: &mut OfferingIndex,
        existing: &mut ExistingNodes<'_>,
    ) {
        self.offerings = offerings.rows.and(self.offerings, reach.offerings);
        [self.nodes, self.preferred_nodes] =
            [self.nodes, self.preferred_nodes].map(|it| existing.rows.and(it, reach.nodes));
        self.supplied.push((reach.offerings, filter));
    }

    pub(super) fn add_conflict(&mut self, conflict: ConflictCounter) {
        self.terms.conflicts.insert(conflict);
        self.terms.preferred_conflicts.insert(conflict);
    }

    /// Each hard constraint of a shape that has this set, with the offerings that pass it.
    pub(super) fn filters(
        &self,
        shape: &'a Shape,
        input: &PlanInput<'a>,
        offerings: &mut OfferingIndex,
    ) -> Vec<(MaskId, Filter<'a>)> {
        let mut all = filters(shape, self.circumstances, &self.terms, input, offerings);
        let repelling = offerings.rows.taints_where(|taint| taint.repels(&shape.constraints.tolerations));
        let place = all.iter().take_while(|(_, filter)| matches!(filter, Filter::Impossible(_))).count();
        all.splice(place..place, repelling.into_iter().map(|(taint, mask)| (mask, Filter::Taint(taint))));
        all.extend(self.supplied.iter().cloned());
        all
    }
}

fn filters<'a>(
    shape: &'a Shape,
    circumstances: Circumstances,
    terms: &TopologyTerms<'_>,
    input: &PlanInput<'a>,
    offerings: &mut OfferingIndex,
) -> Vec<(MaskId, Filter<'a>)> {
    let mut filters = label_filters(shape, circumstances, input, &mut offerings.rows);
    filters.extend(
        terms.daemon_filters.iter().filter(|(_, weight)| weight.is_none()).map(|&(mask, _)| (mask, Filter::Daemon)),
    );
    if !offerings.rows.mask(offerings.fargate).is_empty() {
        let elsewhere = offerings.rows.not(offerings.fargate);
        let why = why_unfit_for_fargate(shape, input).or(input.why_unroutable(shape));
        filters.extend(why.map(|what| (elsewhere, Filter::Fargate(what))));
        let covered: Vec<bool> =
            offerings.pool_offerings.iter().map(|it| it.class.site.covers(&shape.namespace)).collect();
        let mask = offerings.rows.select(|listing, row| covered[listing.variant(row).pool_index]);
        filters.push((mask, Filter::Fargate("its namespace is not among the class's")));
    }
    filters
}

/// The constraints that apply alike to offerings and to nodes, but for taints.
fn label_filters<'a, T: Labelled>(
    shape: &'a Shape,
    circumstances: Circumstances,
    input: &PlanInput<'a>,
    rows: &mut Rows<T>,
) -> Vec<(MaskId, Filter<'a>)> {
    let constraints = &*shape.constraints;
    let mut filters = Vec::new();
    let impossible = |rows: &mut Rows<T>, why: String| (rows.not(MaskId::ALL), Filter::Impossible(why));
    filters.extend(constraints.unsupported.map(|why| impossible(rows, why.into())));
    let volume_affinities = attachments(shape, circumstances, input).map(|it| Ok(it?.node_affinity));
    let volume_affinities: Result<Vec<_>, String> = volume_affinities.collect();
    let volume_affinities = volume_affinities.unwrap_or_else(|why| {
        filters.push(impossible(rows, why));
        Vec::new()
    });
    filters.extend(constraints.node_selector.0.iter().map(|it| (rows.meeting(it), Filter::NodeSelector(it))));
    filters
        .extend(constraints.node_affinity.iter().map(|terms| (rows.matching_any(terms), Filter::NodeAffinity(terms))));
    filters.extend(
        volume_affinities
            .into_iter()
            .flatten()
            .map(|node_affinity| (rows.matching_any(node_affinity), Filter::Volume(node_affinity))),
    );
    if attachments(shape, circumstances, input).flatten().any(|it| it.is_regional) {
        let on_racks = [keys::OUTPOST, keys::EBS_OUTPOST].map(|key| rows.having(&key.into()));
        let on_racks = rows.any_of(on_racks);
        filters.extend((!rows.mask(on_racks).is_empty()).then(|| (rows.not(on_racks), Filter::RegionalVolume)));
    }
    if circumstances.needs_on_demand {
        let spot = keys::SPOT_LABELS.map(|(key, value)| rows.meeting(&Requirement::equals(key, value)));
        let spot = rows.any_of(spot);
        filters.push((rows.not(spot), Filter::OnDemandFloor));
    }
    let keyed = constraints
        .topology_constraints
        .iter()
        .filter(|rule| rule.weight.is_none() && rule.kind != TopologyConstraintKind::AntiAffinity);
    let keys = keyed.map(|rule| &rule.topology_key).filter(|key| &***key != keys::HOSTNAME);
    filters.extend(keys.map(|key| (rows.having(key), Filter::TopologyKey(key))));
    filters
}

fn attachments<'a>(
    shape: &'a Shape,
    circumstances: Circumstances,
    input: &PlanInput<'a>,
) -> impl Iterator<Item = Result<Attachment<'a>, String>> {
    let storage = input.storage;
    shape.constraints.volumes.iter().map(move |volume| match circumstances.renews_volumes {
        true => storage.attachment(&shape.namespace, &volume.of_successor()),
        false => storage.attachment(&shape.namespace, volume),
    })
}

fn preferences<T: Labelled>(shape: &Shape, rows: &mut Rows<T>) -> Vec<MaskId> {
    let constraints = &shape.constraints;
    // Which nodes are surplus is for this plan to say.
    let is_soft = |taint: &Taint| taint.effect == Effect::PreferNoSchedule && &*taint.key != keys::SURPLUS_TAINT;
    let discouraging = rows.free_of(|taint| is_soft(taint) && !taint.is_tolerated_by(&constraints.tolerations));
    let terms = constraints.node_preferences.iter().map(|(_, term)| rows.matching(term));
    [discouraging].into_iter().chain(terms).filter(|&mask| mask != MaskId::ALL).collect()
}

fn why_unfit_for_fargate(shape: &Shape, input: &PlanInput<'_>) -> Option<&'static str> {
    let constraints = &shape.constraints;
    let ruled = constraints.topology_constraints.iter().any(|rule| rule.weight.is_none());
    let is_beyond_it = |it: Attachment<'_>| it.claim.is_none() || it.driver.is_some_and(|it| &**it == keys::EBS_DRIVER);
    let lacks_volume = attachments(shape, Circumstances::default(), input).flatten().any(is_beyond_it);
    constraints
        .unfit_for_fargate
        .or(constraints.breaks_on_fargate)
        .or((!constraints.host_ports.is_empty()).then_some("it has a host port"))
        .or(lacks_volume
            .then_some("it needs an EBS volume or a new one, and Fargate mounts only EFS volumes that exist"))
        .or(ruled.then_some("Fargate ignores required affinity and spread"))
        .or_else(|| {
            input.is_under_a_network_policy(shape).then_some("a NetworkPolicy selects it, and Fargate enforces none")
        })
}
