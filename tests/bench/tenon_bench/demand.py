"""A load that changes over time, and what it asks for at each moment, worked out without the simulator."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import Json
from .manifests import full_name, of_kind, pod, pod_spec, with_spec, without

MINUTE, HOUR, DAY = 60, 3600, 86400


class TracedPod(NamedTuple):
    """A row of `tenon simulate --trace`."""

    name: str
    namespace: str
    cpu_milli: int
    memory_mib: int
    num_gpu: int
    creation_time: float
    deletion_time: float | None

    def runs_at(self, moment: float) -> bool:
        return self.creation_time <= moment and (self.deletion_time is None or moment < self.deletion_time)

    def manifest(self) -> Json:
        return pod(self.name, {}, pod_spec(self.cpu_milli, self.memory_mib, self.num_gpu), self.namespace)


@dataclass(frozen=True)
class Load:
    items: list[Json]
    scenario: Json
    trace: list[TracedPod] = field(default_factory=list)
    sample_seconds: int = 30 * MINUTE  # how often the ideal repacks
    control: "tuple[str, Load] | None" = None  # the same load less one thing, and words for that

    def manifests(self) -> list[Json]:
        return [*self.items, self.scenario]

    def duration(self) -> float:
        return seconds(self.scenario["spec"]["duration"])


def seconds(duration: str) -> float:
    """Read a duration of one unit, as the loads write them."""
    if duration.endswith("ms"):
        return int(duration[:-2]) / 1000
    return int(duration[:-1]) * {"s": 1, "m": MINUTE, "h": HOUR}[duration[-1]]


def on_curve(curve: dict[str, float], moment: float) -> float:
    """The value of a daily curve that has a point at each full hour."""
    hour, part = divmod(moment / HOUR, 1)
    before, after = (curve[f"{int(point) % 24:02}:00"] for point in (hour, hour + 1))
    return before + (after - before) * part


def wanted_at(load: Load, moment: float) -> list[Json]:
    """The manifests of a moment, had no pod ever waited or been evicted, and no autoscaler lagged."""
    workloads = load.scenario["spec"].get("workloads", {})
    replicas, jobs = {}, []
    for event in load.scenario["spec"]["events"]:
        age = moment - seconds(event["after"])
        if age < 0:
            break
        if "scale" in event:
            replicas[event["scale"]] = event["replicas"]
        elif "apply" in event and age < seconds(workloads[full_name(event["apply"])]["runTime"]):
            jobs.append(event["apply"])
    replicas |= {name: math.ceil(on_curve(it["load"], moment)) for name, it in workloads.items() if "load" in it}
    deployments = [
        with_spec(item, replicas=replicas.get(full_name(item), item["spec"]["replicas"]))
        for item in of_kind("Deployment", load.items)
    ]
    traced = [row.manifest() for row in load.trace if row.runs_at(moment)]
    return [*without("Deployment", load.items), *deployments, *jobs, *traced]


def samples(load: Load) -> Iterator[list[Json]]:
    """What is wanted in the middle of each of the load's sampling periods."""
    for moment in range(load.sample_seconds // 2, int(load.duration()), load.sample_seconds):
        yield wanted_at(load, moment)


def count_pods(items: list[Json]) -> int:
    """Those of DaemonSets are left out, since their number depends on the nodes."""
    replicas = sum(int(item["spec"]["replicas"]) for item in of_kind("Deployment", items))
    workers = sum(int(item["spec"]["parallelism"]) for item in of_kind("Job", items))
    return replicas + workers + len(of_kind("Pod", items))
