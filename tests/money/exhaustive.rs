//! Small random clusters with commitments, against a search of every fleet. Its bill shares no code with the planner's.

use std::ops::RangeInclusive;

use tenon_tests::generator::seeds;
use tenon_tests::manifests::*;

use super::support::DEFAULT_VOLUME;
use crate::planner::fixture::plan;

/// Name, list price, and the CPUs that pods can have. None of these pods is short of memory.
const TYPES: [(&str, f64, f64); 5] = [
    ("m5.large", 0.096, 1.93),
    ("m5.xlarge", 0.192, 3.92),
    ("m5.2xlarge", 0.384, 7.91),
    ("m6a.xlarge", 0.1728, 3.92),
    ("c5.large", 0.085, 1.93),
];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Node {
    kind: usize,
    zone: &'static str,
    is_spot: bool,
}

#[derive(Debug, Default)]
struct Terms {
    /// Each has a type and a count. The zonal ones are in zone b.
    zonal: Option<(usize, u32)>,
    regional: Option<(usize, u32)>,
    /// Dollars. The first takes 40% off m5, and the second 25% off anything.
    family_plan: f64,
    compute_plan: f64,
}

fn family(kind: usize) -> &'static str {
    TYPES[kind].0.split('.').next().unwrap()
}

impl Terms {
    fn price_of((kind, count): (usize, u32)) -> f64 {
        TYPES[kind].1 * 0.6 * f64::from(count)
    }

    /// Instance by instance. Within these families, size units are in proportion to list prices.
    fn bill(&self, fleet: &[Node]) -> f64 {
        let mut due: Vec<(Node, f64)> =
            fleet.iter().filter(|it| !it.is_spot).map(|&it| (it, TYPES[it.kind].1)).collect();
        let mut cover = |mut dollars: f64, applies: &dyn Fn(Node) -> bool| {
            for (_, left) in due.iter_mut().filter(|(node, _)| applies(*node)) {
                let taken = dollars.min(*left);
                (dollars, *left) = (dollars - taken, *left - taken);
            }
        };
        if let Some((kind, count)) = self.zonal {
            cover(TYPES[kind].1 * f64::from(count), &|node| node.kind == kind && node.zone == B);
        }
        if let Some((kind, count)) = self.regional {
            cover(TYPES[kind].1 * f64::from(count), &|node| family(node.kind) == family(kind));
        }
        cover(self.family_plan / 0.6, &|node| family(node.kind) == "m5");
        cover(self.compute_plan / 0.75, &|_| true);
        let spot: f64 = fleet.iter().filter(|it| it.is_spot).map(|it| TYPES[it.kind].1 * 0.4).sum();
        let reserved: f64 = self.zonal.into_iter().chain(self.regional).map(Self::price_of).sum();
        let volumes = fleet.len() as f64 * DEFAULT_VOLUME;
        volumes + reserved + self.family_plan + self.compute_plan + spot + due.iter().map(|(_, left)| left).sum::<f64>()
    }

    fn manifests(&self) -> Vec<Manifest> {
        let reserved = |name, it: (usize, u32)| {
            let (instance_type, count, dollars) = (TYPES[it.0].0, it.1, Self::price_of(it));
            commitment(
                name,
                &format!(
                    "type: ReservedInstance, instanceType: {instance_type}, count: {count}, dollarsPerHour: {dollars}"
                ),
            )
        };
        let plans = [
            commitment(
                "family",
                &format!(
                    "type: InstanceSavingsPlan, family: m5, discountPercent: 40, dollarsPerHour: {}",
                    self.family_plan
                ),
            ),
            commitment(
                "compute",
                &format!("type: ComputeSavingsPlan, discountPercent: 25, dollarsPerHour: {}", self.compute_plan),
            ),
        ];
        let zonal = self.zonal.map(|it| reserved("zonal", it).with("spec.zone", B));
        zonal.into_iter().chain(self.regional.map(|it| reserved("regional", it))).chain(plans).collect()
    }
}

/// Two Deployments. The first may not use spot.
#[derive(Debug)]
struct Search {
    terms: Terms,
    cpus: [f64; 2],
    counts: [usize; 2],
    allows_spot: bool,
}

impl Search {
    fn new(seed: u64, replicas: RangeInclusive<usize>) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut reserved = || random.bool().then(|| (random.usize(..TYPES.len()), random.u32(1..4)));
        let (zonal, regional) = (reserved(), reserved());
        let [family_plan, compute_plan] =
            [(); 2].map(|()| if random.bool() { f64::from(random.u32(3..40)) / 100.0 } else { 0.0 });
        Self {
            terms: Terms { zonal, regional, family_plan, compute_plan },
            cpus: [(); 2].map(|()| [0.9, 1.2, 1.8, 2.5, 3.5][random.usize(..5)]),
            counts: [(); 2].map(|()| random.usize(replicas.clone())),
            allows_spot: random.bool(),
        }
    }

    /// The least bill below `bound` of the fleets that add nodes from `choices` to `fleet`. For each number of the first
    /// Deployment's pods, `holds` has the most of the second's that the fleet can hold beside them.
    fn least(&self, fleet: &mut Vec<Node>, holds: &[Option<usize>], choices: &[Node], mut bound: f64) -> f64 {
        let bill = self.terms.bill(fleet);
        if bill >= bound - 1e-9 || holds[self.counts[0]] == Some(self.counts[1]) {
            return bound.min(bill);
        }
        for (position, &node) in choices.iter().enumerate() {
            let room = TYPES[node.kind].2;
            let most = if node.is_spot { 0 } else { (room / self.cpus[0]) as usize };
            let beside = |first: usize| ((room - first as f64 * self.cpus[0]) / self.cpus[1]) as usize;
            let with_it = |total: usize| {
                (0..=most.min(total))
                    .filter_map(|first| Some((holds[total - first]? + beside(first)).min(self.counts[1])))
                    .max()
            };
            let grown = Vec::from_iter((0..holds.len()).map(with_it));
            if grown != holds {
                fleet.push(node);
                bound = self.least(fleet, &grown, &choices[position..], bound);
                fleet.pop();
            }
        }
        bound
    }

    /// How far the plan's bill is above the best, as a share of that.
    fn excess(&self) -> f64 {
        let types = TYPES.map(|it| it.0).join(", ");
        let pool = open_pool("default").require(TYPE, "In", &types).require(ZONE, "In", &format!("{A}, {B}"));
        let pool = pool.require(CAPACITY, "In", if self.allows_spot { "spot, on-demand" } else { "on-demand" });
        let app = |name, it: usize| pods(name, self.counts[it] as u32, &self.cpus[it].to_string());
        let cluster = [class(), pool, app("steady", 0).select(CAPACITY, "on-demand"), app("any", 1)];
        let plan = plan(cluster.into_iter().chain(self.terms.manifests()));
        let node = |it: &tenon_model::Launch| Node {
            kind: TYPES.iter().position(|known| known.0 == &*it.instance_type).unwrap(),
            zone: if it.zone.as_deref() == Some(B) { B } else { A },
            is_spot: &*it.capacity_type == "spot",
        };
        let bill = self.terms.bill(&Vec::from_iter(plan.launches.iter().map(node)));
        assert!(
            plan.unschedulable.is_empty() && (bill - plan.bill_per_hour.after).abs() < 1e-6,
            "{bill}: {self:?} {plan:#?}"
        );

        // No node is dearer in zone b.
        let choices = (0..TYPES.len()).flat_map(|kind| [false, true].map(|is_spot| Node { kind, zone: B, is_spot }));
        let choices = Vec::from_iter(choices.filter(|it| self.allows_spot || !it.is_spot));
        let nothing = Vec::from_iter((0..=self.counts[0]).map(|first| (first == 0).then_some(0)));
        let best = self.least(&mut Vec::new(), &nothing, &choices, bill + 1e-3);
        assert!(best <= bill + 1e-6, "the search missed the plan's own fleet: {self:?}");
        if bill > best * 1.02 {
            println!("{self:?}: {bill} and not {best}, by {:?}", Vec::from_iter(plan.launches.iter().map(node)));
        }
        bill / best - 1.0
    }
}

/// By seed.
fn excesses(replicas: RangeInclusive<usize>, clusters: u64) -> Vec<(u64, f64)> {
    let all = Vec::from_iter(seeds(0..clusters).map(|seed| (seed, Search::new(seed, replicas.clone()).excess())));
    let above = Vec::from_iter(all.iter().filter(|it| it.1 > 0.02));
    println!("{replicas:?} replicas: {:.2}% above the best on average; over 2%: {above:.3?}", mean(&all) * 100.0);
    all
}

fn mean(excesses: &[(u64, f64)]) -> f64 {
    excesses.iter().map(|it| it.1).sum::<f64>() / excesses.len() as f64
}

#[test]
fn a_small_clusters_bill_is_within_two_percent_of_the_best() {
    assert_eq!(Vec::from_iter(excesses(1..=8, 200).into_iter().filter(|it| it.1 > 0.02)), []);
}

/// These have too many pods for the planner's exact search.
#[test]
#[ignore = "it takes minutes without optimisation"]
fn a_larger_ones_is_so_on_average() {
    assert!(mean(&excesses(16..=18, 40)) <= 0.02);
}
