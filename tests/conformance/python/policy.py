"""The conformance policy, as specified in ../README.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated

import tenon
from tenon import Permission, PolicyError, Selection, Verdict, Workload


@dataclass
class Config:
    deny: Annotated[list[str], "Prefixes of the instance types to refuse."] = field(
        default_factory=list
    )
    min_generation: Annotated[int, "The oldest generation to keep."] = 0
    time_zone: Annotated[str, "The time zone of the nightly hold."] = "UTC"
    min_savings: Annotated[float, "The least saving to approve, in dollars per hour."] = 0
    fees: Annotated[dict[str, float], "Dollars per hour to add, by capacity type."] = field(
        default_factory=dict
    )
    echo: Annotated[bool, "Log every field of the request."] = False
    fail: Annotated[str | None, "Make every hook fail: error or panic."] = None


FACTS = "replicas", "deadline", "drift"

policy = tenon.Policy(
    name="conformance",
    version="1.0.0",
    summary="Exercises the whole policy interface.",
    config=Config,
    reads=["namespace", "labels/arch", "annotations", "requests", "priority", *FACTS],
)


@policy.validate
def validate(config: Config) -> None:
    if config.min_generation < 0:
        raise PolicyError("minGeneration: must not be negative")
    try:
        tenon.to_civil(datetime.fromtimestamp(0, UTC), config.time_zone)
    except PolicyError as error:
        raise PolicyError(f"timeZone: {error}") from error


@policy.instances
def instances(request: tenon.InstancesRequest[Config], workload: Workload) -> Selection:
    everything = filtered(request)
    arch = workload.labels.get("arch")
    if arch is None:
        return everything
    preferred = set(request.catalog.where(lambda offering: offering.type.architecture == arch))
    kept = everything.tiers[0]
    tiers = [[i for i in kept if i in preferred], [i for i in kept if i not in preferred]]
    return replace(everything, tiers=tiers)


@cache
def filtered(request: tenon.InstancesRequest[Config]) -> Selection:
    config, catalog = request.config, request.catalog
    begin(config, request.data, catalog=catalog, workloads=request.workloads)
    deny = tuple(config.deny)
    kept = catalog.where_type(
        lambda t: t.generation >= config.min_generation and not t.name.startswith(deny)
    )
    reason = f"kept {len(kept)} of {len(catalog)} offerings"
    tenon.log(reason)
    selection = Selection([kept], reason)
    if request.data.get("score") == "types":
        selection.type_scores = [t.cpu_millis / 1000 for t in catalog.instance_types]
    if request.data.get("score") == "offerings":
        selection.scores = [o.type.cpu_millis / 1000 + o.price for o in catalog.offerings]
    return selection


@policy.maintenance
def maintenance(request: tenon.MaintenanceRequest[Config], workload: Workload) -> Permission:
    begin(request.config, request.data, workloads=[workload])
    if "slip" in request.data:
        return Permission("office hours")  # type: ignore[arg-type]
    if request.reason == "Unhealthy":
        return Permission(True, "unhealthy")
    for pod in workload.pods:
        if pod.started_at is None:
            return Permission(False, f"{pod.name} has not started")
    zone = request.config.time_zone
    local = tenon.to_civil(request.now, zone)
    offset = (local.utcoffset() or timedelta()).total_seconds()
    clock = f"{local:%Y-%m-%d %H:%M:%S} weekday {local.isoweekday()} offset {offset:.0f}"
    if local.hour >= 2:
        return Permission(True, clock)
    until = tenon.to_timestamp(local.replace(hour=2, minute=0, second=0), zone)
    return Permission(False, clock, until)


@policy.consolidation
def consolidation(request: tenon.ConsolidationRequest[Config]) -> Verdict:
    begin(request.config, request.data, workloads=request.workloads)
    if request.config.echo:
        echo_nodes("removed", request.removed)
        echo_nodes("added", request.added)
    if "slip" in request.data:
        return Verdict("too dear")  # type: ignore[arg-type]
    if request.savings_per_hour < request.config.min_savings:
        return Verdict(False, f"saves only {micros(request.savings_per_hour)}")
    for eviction in request.recent_evictions:
        age = (request.now - eviction.at).total_seconds()
        if age < 3600:
            namespace = eviction.workload.namespace
            return Verdict(False, f"{namespace} was evicted {age:.0f} seconds ago")
    return Verdict(True, f"moves {len(request.pods)} pods")


@policy.pricing
def pricing(request: tenon.PricingRequest[Config]) -> list[float]:
    begin(request.config, request.data, catalog=request.catalog)
    fees = request.config.fees
    return [o.price + fees.get(o.capacity_type, 0) for o in request.catalog.offerings]


@policy.limits
def limits(request: tenon.LimitsRequest[Config]) -> tenon.Limits:
    begin(request.config, request.data)
    most = request.data.get(request.namespace)
    return tenon.Limits(evictions_per_hour=None if most is None else int(most))


def begin(
    config: Config,
    data: dict[str, str],
    catalog: tenon.Catalog | None = None,
    workloads: Sequence[Workload] = (),
) -> None:
    if config.fail == "error":
        raise PolicyError("failed on request")
    if config.fail == "panic":
        raise RuntimeError("panicked on request")
    if not config.echo:
        return
    echo("data", pairs(data))
    if catalog is not None:
        echo_catalog(catalog)
    for w in workloads:
        maps = pairs(w.labels), pairs(w.annotations), pairs(w.requests)
        echo("workload", w.namespace, f"[{w.owner}]", *maps, w.priority)
        echo_facts(w)
        for pod in w.pods:
            echo("pod", pod.name, pod.workload.namespace, pod.node, seconds(pod.started_at))
            if pod.destination:
                echo_nodes(f"{pod.name} to", [pod.destination])


def echo_facts(w: Workload) -> None:
    replicas = w.replicas.total, w.replicas.ready, str(w.replicas.rolling_out).lower()
    image = w.drift.image if w.drift else None
    replacement = (image.id, seconds(image.created_at)) if image else ("-", "-")
    cause = w.drift.cause if w.drift else "-"
    echo("facts", w.namespace, *replicas, seconds(w.deadline), cause, *replacement)


def echo_catalog(catalog: tenon.Catalog) -> None:
    echo("catalog", catalog.pool, catalog.launcher)
    for t in catalog.instance_types:
        cpu = t.architecture, t.cpu_manufacturer, t.generation, t.cpu_millis, t.memory_mib
        devices = t.gpus, f"[{t.gpu_name}]", t.gpu_memory_mib, t.accelerators, t.local_nvme_gb
        flags = str(t.bare_metal).lower(), str(t.burstable).lower()
        echo("type", t.name, *cpu, *devices, t.network_mbps, t.ebs_mbps, *flags)
    for o in catalog.offerings:
        echo("offering", o.id, o.type.name, o.zone, o.capacity_type, micros(o.price))


def echo_nodes(role: str, nodes: list[tenon.Node]) -> None:
    for n in nodes:
        offering = n.instance_type, n.zone, n.capacity_type, micros(n.price_per_hour)
        echo(role, n.name, n.pool, *offering, seconds(n.created_at))


def echo(*words: object) -> None:
    tenon.log(" ".join(map(str, words)), "debug")


def pairs(entries: Mapping[str, object]) -> str:
    return "[" + ",".join(f"{key}={value}" for key, value in entries.items()) + "]"


def seconds(time: datetime | None) -> str:
    return "-" if time is None else str(int(time.timestamp()))


def micros(dollars: float) -> int:
    return round(dollars * 1e6)
