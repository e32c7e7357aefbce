"""Tests of the loads that change over time, and of the figures that `bill` makes of them."""

import hashlib
import random
import tempfile
import unittest
from pathlib import Path
from statistics import mean

from tenon_bench import loads
from tenon_bench.bill import DEFAULT_PODS, Ideal, figures, shortfalls
from tenon_bench.demand import DAY, HOUR, MINUTE, Load, TracedPod, count_pods, on_curve, samples, wanted_at
from tenon_bench.manifests import as_list, of_kind, scenario, without
from tenon_bench.measure import StepError
from tenon_bench.traces import read_trace, traced, window, write_trace


def draw(name: str, seed: int = 1) -> Load:
    return loads.GENERATED[name](DEFAULT_PODS[name], random.Random(seed))


def pod_counts(load: Load) -> list[int]:
    return [count_pods(items) for items in samples(load)]


def traced_pod(name: str, created: float, deleted: float | None) -> TracedPod:
    return TracedPod(name, "default", 1000, 1024, 0, created, deleted)


class Loads(unittest.TestCase):
    def test_published_loads_do_not_change(self) -> None:
        for name, digest in [
            ("waves", "680be216f31f35b1fdd447c0a21b2a4fa65ad50f9a7ab28aed90f335bde85f54"),
            ("guarded", "5d2ba695f63b4770c2350889077e40f0a13bbfa8686437c7eced462ca3c29394"),
        ]:
            self.assertEqual(hashlib.sha256(as_list(draw(name).manifests()).encode()).hexdigest(), digest, name)

    def test_the_seed_decides_each_load(self) -> None:
        for name in loads.GENERATED:
            self.assertEqual(draw(name, 2), draw(name, 2), name)
            self.assertNotEqual(draw(name, 2), draw(name, 3), name)

    def test_each_starts_with_about_the_pods_asked_for(self) -> None:
        for name in loads.GENERATED:
            self.assertAlmostEqual(count_pods(draw(name).items) / DEFAULT_PODS[name], 1, delta=0.15, msg=name)

    def test_the_sawtooth_climbs_for_minutes_and_drops_at_once(self) -> None:
        counts = pod_counts(draw("sawtooth"))
        tooth = counts[: counts.index(counts[0], 1)]
        self.assertIn(len(tooth), range(8, 17))
        self.assertEqual(tooth, sorted(tooth))
        self.assertGreater(tooth[-1], 1.5 * tooth[0])

    def test_the_daily_wave_peaks_in_the_afternoon_and_has_an_autoscaler_for_each_curve(self) -> None:
        load = draw("daily")
        self.assertGreater(count_pods(wanted_at(load, DAY + 14 * HOUR)), 1.5 * count_pods(wanted_at(load, 2 * HOUR)))
        self.assertEqual(len(of_kind("HorizontalPodAutoscaler", load.items)), len(load.scenario["spec"]["workloads"]))

    def test_a_control_lacks_one_thing(self) -> None:
        shrink, upgrade = draw("shrink"), draw("upgrade")
        assert shrink.control and upgrade.control
        self.assertEqual(len(of_kind("PodDisruptionBudget", shrink.items)), len(of_kind("Deployment", shrink.items)))
        self.assertEqual(shrink.control[1].manifests(), without("PodDisruptionBudget", shrink.manifests()))
        self.assertEqual(upgrade.control[1].manifests(), [*upgrade.items, scenario("upgrade", "480h", [])])
        self.assertEqual([event["upgrade"] for event in upgrade.scenario["spec"]["events"]], ["default"])


class Demand(unittest.TestCase):
    def test_scaling_lasts_and_a_job_ends(self) -> None:
        rng = random.Random(1)
        app = loads.small_app("shop", "web", 10, rng)
        events = [(20, {"apply": loads.job("report", 5, rng)}), (10, loads.scale(app, 0.3)), (25, loads.scale(app, 2))]
        workloads = {"batch/report": {"runTime": "10m"}}
        load = Load([app], scenario("it", "1h", loads.in_order(events, "m"), workloads=workloads))
        counts = [count_pods(wanted_at(load, minute * MINUTE)) for minute in (9, 10, 20, 29, 30)]
        self.assertEqual(counts, [10, 3, 8, 25, 20])
        self.assertEqual(pod_counts(load), [3, 20])

    def test_a_curve_is_joined_by_lines_across_midnight(self) -> None:
        curve = {"23:00": 10.0, "00:00": 20.0, "01:00": 0.0}
        self.assertEqual([on_curve(curve, hours * HOUR) for hours in (23.5, 24, 48.25)], [15, 20, 15])


class Traces(unittest.TestCase):
    def test_a_window_keeps_the_pods_that_run_in_it(self) -> None:
        pods = [
            traced_pod("before", 0, DAY),
            traced_pod("through", 0, 9 * DAY),
            traced_pod("inside", 2 * DAY, 3 * DAY),
            traced_pod("instant", 2 * DAY, 2 * DAY),
            traced_pod("after", 4 * DAY, None),
        ]
        self.assertEqual(window(pods, DAY), [traced_pod("through", 0, None), traced_pod("inside", DAY, 2 * DAY)])

    def test_a_large_trace_is_thinned_and_a_small_one_kept(self) -> None:
        pods = [traced_pod(f"pod{index}", index * 600, index * 600 + DAY) for index in range(5000)]
        self.assertAlmostEqual(mean(pod_counts(traced(pods, 50, random.Random(1)))), 50, delta=10)
        self.assertEqual(max(pod_counts(traced(pods, 1000, random.Random(1)))), DAY // 600)

    def test_a_file_is_read_back_and_a_bad_one_says_where(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path, pods = Path(folder) / "pods.csv", [traced_pod("a", 0, None), traced_pod("b", 1.5, 7)]
            write_trace(pods, path)
            self.assertEqual(read_trace(path), pods)
            header = "name,cpu_milli,memory_mib,creation_time\n"
            for text, complaint in [
                (header, "has no pods"),
                (header + "a,1,1,0\nb,one,1,0\n", "line 3"),
                (header + "a,1\n", "line 2"),
                ("name,cpu\na,1\n", "needs a column 'cpu_milli'"),
            ]:
                path.write_text(text)
                with self.assertRaisesRegex(StepError, complaint):
                    read_trace(path)


class Figures(unittest.TestCase):
    def test_a_result_is_put_per_hour_and_per_pod(self) -> None:
        result = {"cost": 528, "evictions": 50, "pods": 400, "pendingSeconds": 1000, "cpuSeconds": 2, "pendingAtEnd": 3}
        ideal = Ideal(dollars_per_hour=10, pods=100)
        self.assertEqual(
            figures(result, ideal, 2 * DAY), ["11.00", "10.00", "+10.0%", "n/a", "0.25", "2.5", "n/a", "2.0"]
        )
        newer = figures(result | {"idealCost": 440, "p99PendingSeconds": 61}, ideal, 2 * DAY)
        self.assertEqual((newer[3], newer[6]), ("+20.0%", "61"))
        self.assertEqual(shortfalls(result), ["3 pods pending at the end"])
