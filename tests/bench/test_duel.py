"""Tests of the duel's load and of its counting. None needs a control plane."""

import hashlib
import json
import unittest

from tenon_bench import CATALOG, Json, kwok
from tenon_bench.catalog import read_catalog
from tenon_bench.demand import Load, count_pods, wanted_at
from tenon_bench.duel import in_duel_terms, rows
from tenon_bench.duel_load import ARRIVED, FALL, DuelLoad
from tenon_bench.manifests import of_kind
from tenon_bench.tally import INSTANCE_TYPE, Tally


def node(name: str, instance_type: str) -> Json:
    return {"metadata": {"name": name, "labels": {INSTANCE_TYPE: instance_type}}}


def pod(uid: str, bound: bool = False, evicted: bool = False, namespace: str = "shop") -> Json:
    return {
        "metadata": {"uid": uid, "namespace": namespace},
        "spec": {"nodeName": "a"} if bound else {},
        "status": {"conditions": [{"type": "DisruptionTarget" if evicted else "Ready"}]},
    }


class TheLoad(unittest.TestCase):
    def test_published_loads_do_not_change(self) -> None:
        for kind, seed, digest in [
            ("services", 1, "ce2a3ad9cc1f2eb6d9d4a00b08370016c199dfa18b016c782dba8d88165e6934"),
            ("guarded", 3, "54e66e1cd9ece0b62366dd3159fc78d50079d736c11512061656209cd836ebcc"),
        ]:
            events = DuelLoad.draw(kind, 500, seed, 600).for_simulator()[-1]["spec"]["events"]
            self.assertEqual(hashlib.sha256(json.dumps(events).encode()).hexdigest(), digest, kind)

    def test_it_arrives_and_then_falls_to_about_half(self) -> None:
        load = DuelLoad.draw("services", 500, 1, 600)
        self.assertEqual(count_pods(load.before(ARRIVED)), 500)
        self.assertAlmostEqual(count_pods(load.before(load.seconds)), 250, delta=50)

    def test_the_simulator_gets_the_same_pods_as_the_cluster(self) -> None:
        load = DuelLoad.draw("guarded", 200, 2, 600)
        *items, scenario = load.for_simulator()
        self.assertTrue(of_kind("PodDisruptionBudget", items))
        for moment in (ARRIVED + 0.5, 150.5, FALL - 0.5, FALL + 0.5):
            self.assertEqual(wanted_at(Load(items, scenario), moment), load.before(moment))


class Counting(unittest.TestCase):
    def test_a_node_is_paid_for_while_it_exists(self) -> None:
        tally = Tally({"small": 1, "large": 4})
        tally.node(0, "ADDED", node("a", "small"))
        tally.node(15, "ADDED", node("b", "large"))
        tally.node(20, "MODIFIED", node("b", "large"))
        tally.node(60, "DELETED", node("b", "large"))
        figures = tally.figures(90)
        self.assertEqual([figures[key] for key in ("meanPerHour", "endPerHour", "launched", "nodes")], [3, 1, 2, 1])
        self.assertEqual(figures["curve"], {0: 1, 30: 5, 60: 1})

    def test_a_pod_waits_until_it_is_bound_or_deleted_or_the_run_ends(self) -> None:
        tally = Tally({})
        for uid in ("bound", "deleted", "stuck"):
            tally.pod(10, "ADDED", pod(uid))
        tally.pod(12, "MODIFIED", pod("bound", bound=True))
        tally.pod(18, "DELETED", pod("deleted"))
        tally.pod(25, "MODIFIED", pod("bound", bound=True))
        figures = tally.figures(30)
        self.assertEqual(figures["waitSeconds"], {"mean": 10, "p99": 20, "max": 20})
        self.assertEqual((figures["pods"], figures["pendingAtEnd"]), (3, 1))

    def test_an_eviction_counts_once_and_daemons_do_not(self) -> None:
        tally = Tally({})
        for change, evicted in [("ADDED", False), ("MODIFIED", True), ("DELETED", True)]:
            tally.pod(0, change, pod("app", bound=True, evicted=evicted))
            tally.pod(0, change, pod("daemon", bound=True, evicted=evicted, namespace="kube-system"))
            tally.pod(0, change, pod("scaled-down", bound=True))
        self.assertEqual([tally.figures(30)[key] for key in ("evictions", "pods")], [1, 2])

    def test_the_table_compares_tenon_with_both_other_sides(self) -> None:
        run = {"pods": 90, "launches": 4, "pendingAtEnd": 0, "pendingSeconds": 300, "longestPendingSeconds": 9}
        simulator = in_duel_terms([run | {"cost": 2, "evictions": 8}, run | {"cost": 3, "evictions": 12}], 900)
        tenon = {"meanPerHour": 8, "evictions": 10, "waitSeconds": {"p99": 6}}
        karpenter = {"meanPerHour": 16, "evictions": 0, "waitSeconds": {"p99": 4}}
        self.assertEqual(
            rows(tenon, karpenter, simulator),
            [
                ["Mean $/hour", "8", "16", "0.50x", "10", "+25.0%"],
                ["Evictions", "10", "0", "n/a", "10", "+0.0%"],
                ["p99 wait s", "6", "4", "1.50x", "", ""],
            ],
        )


class KarpentersCatalog(unittest.TestCase):
    def test_it_has_the_pools_types_with_tenons_room_and_price(self) -> None:
        types = {entry["name"]: entry for entry in kwok.instance_types(read_catalog(CATALOG))}
        self.assertEqual([name in types for name in ("m5.large", "m6g.large", "t3.large")], [True, False, False])
        self.assertEqual(types["m5.large"]["resources"]["cpu"], "2030m")
        self.assertEqual([offering["Price"] for offering in types["m5.large"]["offerings"]], [0.096] * 3)
