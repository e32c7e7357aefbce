"""Tests of the generators and the checker: python3 -m unittest discover -s tests/bench"""

import hashlib
import io
import random
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path

from tenon_bench import CATALOG, HOST, ZONE, Json, workloads
from tenon_bench.busy import busy
from tenon_bench.catalog import read_catalog
from tenon_bench.check import faults, order_dependent_rules
from tenon_bench.cluster import Cluster, load
from tenon_bench.manifests import GENERAL_PURPOSE, ZONES, affinity, pod, pod_spec, pool, spread, write_list

APP = {"app": "web"}


def text(items: Iterable[Json]) -> str:
    out = io.StringIO()
    write_list(items, out)
    return out.getvalue()


def cluster_of(items: Iterable[Json]) -> Cluster:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "workload.json"
        path.write_text(text(items))
        return load(path, CATALOG)


def pair(cpu_milli: int = 100, **constraints: object) -> Cluster:
    spec = pod_spec(cpu_milli, 100, 0, **constraints)
    return cluster_of([*pool(GENERAL_PURPOSE), pod("a", APP, spec), pod("b", APP, spec)])


def plan_of(cluster: Cluster, *nodes: tuple[int, str]) -> Json:
    """A plan that launches an m5.large for each zone index and string of one-letter pod names."""
    price = cluster.types["m5.large"].price
    launches = [
        {
            "name": f"new{index}",
            "nodePool": "default",
            "launcher": "ec2",
            "instanceType": "m5.large",
            "zone": ZONES[zone],
            "capacityType": "on-demand",
            "pricePerHour": price,
            "alternatives": [],
            "pods": [f"default/{name}" for name in names],
        }
        for index, (zone, names) in enumerate(nodes)
    ]
    cost = {"before": 0, "after": price * len(nodes)}
    return {"launches": launches, "placements": [], "unschedulable": [], "disruptions": [], "costPerHour": cost}


class Generators(unittest.TestCase):
    def test_published_workloads_do_not_change(self) -> None:
        for name, digest in [
            ("services", "1bc04d53ce4d58ed807fcf990792d20c92b310d54acad2796741c00e7bdbe901"),
            ("diverse", "b7539394f5c2883818f1ad3af4879bb1af43a5eb6b52608c40db25458bcf3261"),
        ]:
            printed = text(workloads.PENDING_ONLY[name](1000, random.Random(1)))
            self.assertEqual(hashlib.sha256(printed.encode()).hexdigest(), digest, name)

    def test_each_has_the_pods_asked_for_and_only_the_mix_depends_on_order(self) -> None:
        for name, generate in workloads.PENDING_ONLY.items():
            cluster = cluster_of(generate(503, random.Random(2)))
            self.assertEqual(len(cluster.pending), 503, name)
            self.assertEqual(bool(order_dependent_rules(cluster)), name == "karpenter-mix", name)

    def test_unique_pods_all_differ(self) -> None:
        cluster = cluster_of(workloads.unique(1000, random.Random(1)))
        self.assertEqual(len({pod.requests for pod in cluster.pending.values()}), 1000)

    def test_busy_cluster_obeys_its_own_rules(self) -> None:
        for nodes in (3, 4, 11, 32):
            cluster = cluster_of(busy(nodes, read_catalog(CATALOG), random.Random(nodes)))
            self.assertEqual([len(node.pods) for node in cluster.nodes.values()], [30] * nodes)
            self.assertEqual(len(cluster.pending), 1000)
            cluster.pending.clear()
            self.assertEqual(list(faults(plan_of(cluster), cluster)), [])


class Checker(unittest.TestCase):
    def test_tells_good_plans_from_bad(self) -> None:
        together, same_zone, two_zones = [(0, "ab")], [(0, "a"), (0, "b")], [(0, "a"), (1, "b")]
        for cluster, good, bad, fault in [
            (pair(), together, [(0, "a")], "missing"),
            (pair(), together, [(0, "ab"), (0, "b")], "listed twice"),
            (pair(966), same_zone, together, "room for 1930 cpu, not 1932"),
            (pair(100, **spread(APP, ZONE)), two_zones, same_zone, "spread"),
            (pair(100, **spread(APP, HOST)), same_zone, together, "spread"),
            (pair(100, **affinity("podAffinity", APP, ZONE)), same_zone, two_zones, "podAffinity"),
            (pair(100, **affinity("podAntiAffinity", APP, HOST)), same_zone, together, "podAntiAffinity"),
        ]:
            with self.subTest(fault):
                self.assertEqual(list(faults(plan_of(cluster, *good), cluster)), [])
                self.assertIn(fault, "".join(faults(plan_of(cluster, *bad), cluster)))

    def test_spread_against_other_pods_does_not_part_its_own(self) -> None:
        cluster = pair(100, **spread({"app": "other"}, HOST))
        self.assertEqual(list(faults(plan_of(cluster, (0, "ab")), cluster)), [])

    def test_placements_must_fit_running_nodes(self) -> None:
        cluster = cluster_of(busy(3, read_catalog(CATALOG), random.Random(1)))
        plan = plan_of(cluster) | {"placements": [{"pod": name, "node": "node0"} for name in cluster.pending]}
        self.assertIn("node0 has room for", "".join(faults(plan, cluster)))
