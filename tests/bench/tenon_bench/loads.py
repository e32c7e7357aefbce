"""Seeded loads of different shapes, for `tenon simulate`. Published figures depend on the order of their draws."""

import math
import random
from collections.abc import Callable

from . import ZONE, Json
from .demand import HOUR, MINUTE, Load
from .manifests import (
    GENERAL_PURPOSE,
    controller,
    daemons,
    disruption_budget,
    full_name,
    of_kind,
    pod_spec,
    pool,
    scenario,
    services,
    spread,
)

Timed = list[tuple[int, Json]]


def in_order(events: Timed, unit: str) -> list[Json]:
    return [{"after": f"{at}{unit}", **event} for at, event in sorted(events, key=lambda pair: pair[0])]


def scale(deployment: Json, factor: float) -> Json:
    return {"scale": full_name(deployment), "replicas": max(1, round(deployment["spec"]["replicas"] * factor))}


def replicated(items: list[Json]) -> list[Json]:
    return [item for item in of_kind("Deployment", items) if item["spec"]["replicas"] > 1]


def budgets(deployments: list[Json], rng: random.Random) -> list[Json]:
    allowances: list[int | str] = [1, "25%"]
    return [disruption_budget(item, rng.choice(allowances)) for item in deployments]


def ordinary_services(count: int, rng: random.Random) -> list[Json]:
    """Most of the Deployments have a PodDisruptionBudget."""
    items = list(services(count, rng))
    return items + budgets([item for item in replicated(items) if rng.random() < 0.75], rng)


def small_app(namespace: str, name: str, replicas: int, rng: random.Random, across_zones: bool = False) -> Json:
    labels = {"app": name}
    rules = spread(labels, ZONE) if across_zones else {}
    spec = pod_spec(rng.choice([250, 500, 1000, 1500]), rng.choice([512, 1024, 2048, 4096]), **rules)
    return controller("Deployment", namespace, name, labels, spec, replicas=max(1, replicas))


def waves(count: int, rng: random.Random) -> Load:
    items, days = list(services(count, rng)), 3
    events: Timed = []
    for item in of_kind("Deployment", items):
        swing, peak_hour = rng.uniform(0.2, 0.6) * (rng.random() < 0.6), rng.gauss(15, 2)
        last = item["spec"]["replicas"]
        for minute in range(rng.randrange(1, 20), days * 24 * 60, 20):
            wave = math.cos((minute / 60 - peak_hour) * math.pi / 12) + rng.gauss(0, 0.15)
            event = scale(item, 1 + swing * wave)
            if abs(event["replicas"] - last) > 0.1 * last:  # An autoscaler's tolerance.
                events.append((minute, event))
                last = event["replicas"]
        for day in [day for day in range(days) if rng.random() < 0.5]:
            events.append((day * 24 * 60 + rng.randrange(9 * 60, 18 * 60), {"rollout": full_name(item)}))
    return Load(items, scenario("waves", f"{days * 24}h", in_order(events, "m")))


def guarded(count: int, rng: random.Random) -> Load:
    load = waves(count, rng)
    return Load(load.items + budgets(replicated(load.items)[::2], rng), load.scenario)


def sawtooth(count: int, rng: random.Random) -> Load:
    items, hours, step = list(services(count, rng)), 3, 30
    steps = rng.randint(8, 16)
    events: Timed = []
    for item in of_kind("Deployment", items):
        swing = rng.uniform(0.2, 0.6)
        for index, at in enumerate(range(0, hours * HOUR, step)):
            climbed = index % steps / (steps - 1)
            events.append((at, scale(item, 1 - swing + 2 * swing * climbed)))
    return Load(items, scenario("sawtooth", f"{hours}h", in_order(events, "s")), sample_seconds=step)


def autoscaler(deployment: Json, most_replicas: int) -> Json:
    target = {"type": "Utilization", "averageUtilization": 70}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": deployment["metadata"]["name"]},
        "minReplicas": 1,
        "maxReplicas": most_replicas,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    }
    kind = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler"}
    return {**kind, "metadata": deployment["metadata"], "spec": spec}


def daily(count: int, rng: random.Random) -> Load:
    items, workloads = ordinary_services(count, rng), {}
    for item in replicated(items):
        mean, swing, peak_hour = item["spec"]["replicas"], rng.uniform(0.3, 0.7), rng.gauss(14, 1.5)
        curve = {
            f"{hour:02}:00": round(mean * (1 + swing * math.cos((hour - peak_hour) * math.pi / 12)), 2)
            for hour in range(24)
        }
        workloads[full_name(item)] = {"load": curve}
        items.append(autoscaler(item, 2 * mean))
    return Load(items, scenario("daily", "72h", [], workloads=workloads))


def job(name: str, pods: int, rng: random.Random) -> Json:
    """It survives any number of evictions, so every run does the same work."""
    cpu = rng.choice([500, 1000, 2000, 4000])
    spec = {
        "parallelism": pods,
        "completions": pods,
        "podFailurePolicy": {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]},
        "template": {"spec": pod_spec(cpu, cpu * rng.choice([1, 2, 4]), restartPolicy="Never")},
    }
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "namespace": "batch"}, "spec": spec}


def jobs(count: int, rng: random.Random) -> Load:
    items, workloads = ordinary_services(count, rng), {}
    events: Timed = []
    burst = 0
    while (burst := burst + rng.randint(20, 160)) < 23 * 60:
        for _ in range(rng.randint(1, 4)):
            batch = job(f"job{len(events)}", math.ceil(count * rng.uniform(0.02, 0.2)), rng)
            workloads[full_name(batch)] = {"runTime": f"{rng.choice([3, 5, 10, 20, 45])}m"}
            events.append((burst + rng.randrange(5), {"apply": batch}))
    return Load(items, scenario("jobs", "24h", in_order(events, "m"), workloads=workloads), sample_seconds=MINUTE)


def rollouts(count: int, rng: random.Random) -> Load:
    items = ordinary_services(count, rng)
    events = [
        (hour * 60 + rng.randrange(10), {"rollout": full_name(item)})
        for hour in range(1, 24)
        for item in of_kind("Deployment", items)
        if rng.random() < 1 / 3
    ]
    return Load(items, scenario("rollouts", "24h", in_order(events, "m")))


def shrink(count: int, rng: random.Random) -> Load:
    shares = [rng.uniform(0.5, 1.5) for _ in range(rng.randint(3, 6))]
    apps = [
        small_app("default", f"web{index}", round(count * share / sum(shares)), rng)
        for index, share in enumerate(shares)
    ]
    fall = in_order([(1, scale(app, rng.uniform(0.05, 0.15))) for app in apps], "h")
    free = Load([*pool(GENERAL_PURPOSE), *daemons(), *apps], scenario("shrink", "168h", fall))
    return Load(free.items + [disruption_budget(app, 1) for app in apps], free.scenario, control=("no PDBs", free))


def maintenance_window(namespace: str, weekly: bool, rng: random.Random) -> Json:
    if weekly:
        day, start = rng.choice(["Mon", "Tue", "Wed", "Thu", "Sat"]), rng.choice([2, 5])
        hours = f"{day} {start:02}:00-{start + 4:02}:00"
    else:
        start = rng.randrange(0, 22, 2)
        hours = f"{start:02}:00-{start + 2:02}:00"
    spec = {"module": "builtin:maintenance-window", "config": {"allow": [hours]}}
    metadata = {"name": "maintenance-window", "namespace": namespace}
    return {"apiVersion": "tenon.dev/v1", "kind": "TeamPolicy", "metadata": metadata, "spec": spec}


def upgrade(count: int, rng: random.Random) -> Load:
    items, teams, duration = [*pool(GENERAL_PURPOSE), *daemons()], 30, "480h"
    for index in range(teams):
        team = f"team{index}"
        if index < 20:
            items.append(maintenance_window(team, index < 10, rng))
        for name in ("api", "worker"):
            replicas = round(count / (2 * teams) * rng.uniform(0.4, 1.6))
            app = small_app(team, name, replicas, rng, across_zones=name == "api")
            items += [app, disruption_budget(app, 1)]
    new_image = in_order([(rng.randrange(24, 48), {"upgrade": "default"})], "h")
    quiet = Load(items, scenario("upgrade", duration, []))
    return Load(items, scenario("upgrade", duration, new_image), control=("no upgrade", quiet))


GENERATED: dict[str, Callable[[int, random.Random], Load]] = {
    generate.__name__: generate for generate in (waves, guarded, sawtooth, daily, jobs, rollouts, shrink, upgrade)
}
