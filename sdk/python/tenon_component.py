"""The module given to componentize-py: it exports the author's `policy.policy` as the WIT world."""

from collections.abc import Iterable
from datetime import UTC, datetime
from traceback import walk_tb
from types import TracebackType
from typing import Any

from componentize_py_types import Err
from policy import policy as authored
from wit_world import exports
from wit_world.exports import consolidation, instances, limits, maintenance, metadata, pricing
from wit_world.imports import types

import tenon

_policy: tenon.Policy[Any] = authored
_HOOKS = ("instances", "maintenance", "consolidation", "pricing", "limits")


class Metadata(exports.Metadata):
    def describe(self) -> metadata.Description:
        return metadata.Description(
            name=_policy.name,
            version=_policy.version,
            summary=_policy.summary,
            hooks=[hook for hook in _HOOKS if hook in _policy.functions],
            settings=[
                metadata.Setting(
                    setting.name, setting.kind, setting.required, setting.description, []
                )
                for setting in _policy.settings.all
            ],
            reads=_policy.reads,
            extra=[],
        )

    def validate(self, config: str) -> None:
        with _ErrorResult():
            parsed = _policy.settings.parse(config)
            if check := _policy.functions.get("validate"):
                check(parsed)


class Instances(exports.Instances):
    def select_instances(self, request: instances.InstancesRequest) -> list[instances.Selection]:
        with _ErrorResult():
            question = tenon.InstancesRequest(
                config=_policy.settings.parse(request.config),
                workloads=_workloads(request.workloads),
                catalog=tenon.Catalog(request.catalog),
                extra=dict(request.extra),
            )
            choose = _policy.functions["instances"]
            return [_selection(choose(question, workload)) for workload in question.workloads]


class Maintenance(exports.Maintenance):
    def check_maintenance(
        self, request: maintenance.MaintenanceRequest
    ) -> list[maintenance.Permission]:
        with _ErrorResult():
            workloads = _workloads(request.workloads)
            question = tenon.MaintenanceRequest(
                config=_policy.settings.parse(request.config),
                now=datetime.fromtimestamp(request.now, UTC),
                reason=request.reason,
                workloads=workloads,
                pods=_pods(request.pods, workloads),
                extra=dict(request.extra),
            )
            answers = [_policy.functions["maintenance"](question, w) for w in workloads]
            return [
                maintenance.Permission(
                    bool(answer.allow), _seconds(answer.until), str(answer.reason), []
                )
                for answer in answers
            ]


class Consolidation(exports.Consolidation):
    def review_consolidation(
        self, request: consolidation.ConsolidationRequest
    ) -> consolidation.Verdict:
        with _ErrorResult():
            workloads = _workloads(request.workloads)
            question = tenon.ConsolidationRequest(
                config=_policy.settings.parse(request.config),
                now=datetime.fromtimestamp(request.now, UTC),
                removed=[_node(node) for node in request.removed],
                added=[_node(node) for node in request.added],
                savings_per_hour=request.savings_per_hour,
                workloads=workloads,
                pods=_pods(request.pods, workloads),
                recent_evictions=[_eviction(e, workloads) for e in request.recent_evictions],
                extra=dict(request.extra),
            )
            answer = _policy.functions["consolidation"](question)
            return consolidation.Verdict(bool(answer.approve), str(answer.reason), [])


class Pricing(exports.Pricing):
    def set_prices(self, request: pricing.PricingRequest) -> pricing.Prices:
        with _ErrorResult():
            question = tenon.PricingRequest(
                config=_policy.settings.parse(request.config),
                catalog=tenon.Catalog(request.catalog),
                extra=dict(request.extra),
            )
            return pricing.Prices(list(map(float, _policy.functions["pricing"](question))), [])


class Limits(exports.Limits):
    def state_limits(self, request: limits.LimitsRequest) -> list[limits.Limit]:
        with _ErrorResult():
            question = tenon.LimitsRequest(
                config=_policy.settings.parse(request.config),
                namespace=request.namespace,
                extra=dict(request.extra),
            )
            stated = _policy.functions["limits"](question)
            named = {
                "evictions-per-hour": stated.evictions_per_hour,
                "dollars-per-hour": stated.dollars_per_hour,
                "on-demand-percent": stated.on_demand_percent,
            }
            return [
                limits.Limit(name, float(most), [])
                for name, most in named.items()
                if most is not None
            ]


class _ErrorResult:
    """Turns an exception into the WIT's error result; left alone, it would be a bare trap.

    Not a `contextmanager`, which sets attributes on exceptions: `Err` is frozen.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            return
        if isinstance(error, tenon.PolicyError):
            raise Err(str(error))
        message = f"{type(error).__name__}: {error}"
        for frame, line in walk_tb(traceback):
            if frame.f_globals["__name__"] == "policy":
                message = f"{type(error).__name__}: {error} (policy.py:{line})"
        raise Err(message)


def _selection(answer: tenon.Selection) -> instances.Selection:
    scored = ("scores", answer.scores), ("type-scores", answer.type_scores)
    extra = [(key, _decimals(scores)) for key, scores in scored if scores is not None]
    return instances.Selection([_ids(tier) for tier in answer.tiers], str(answer.reason), extra)


def _decimals(scores: Iterable[float]) -> str:
    """One format for all of them, with few digits, costs far less fuel than `str` of each."""
    numbers = tuple(scores)
    return ("%.7g," * len(numbers) % numbers)[:-1]


def _ids(tier: Iterable[object]) -> list[Any]:
    """Names the likely slip, on which the bindings would trap. Checking every id would be slow."""
    ids = list(tier)
    if ids and not isinstance(ids[0], int):
        raise tenon.PolicyError("a tier is a list of offering ids, such as `offering.id`")
    return ids


def _workloads(workloads: list[types.Workload]) -> list[tenon.Workload]:
    return [
        tenon.Workload(
            namespace=workload.namespace,
            owner=workload.owner,
            labels=dict(workload.labels),
            annotations=dict(workload.annotations),
            requests=dict(workload.requests),
            priority=workload.priority,
            extra=dict(workload.extra),
        )
        for workload in workloads
    ]


def _pods(pods: list[types.Pod], workloads: list[tenon.Workload]) -> list[tenon.Pod]:
    """Converts the pods, and adds each to its workload."""
    converted = [
        tenon.Pod(
            pod.name, workloads[pod.workload], pod.node, _time(pod.started_at), dict(pod.extra)
        )
        for pod in pods
    ]
    for pod in converted:
        pod.workload.pods.append(pod)
    return converted


def _node(node: consolidation.Node) -> tenon.Node:
    return tenon.Node(
        name=node.name,
        pool=node.pool,
        instance_type=node.instance_type,
        zone=node.zone,
        capacity_type=node.capacity_type,
        price_per_hour=node.price_per_hour,
        created_at=_time(node.created_at),
        extra=dict(node.extra),
    )


def _eviction(eviction: consolidation.Eviction, workloads: list[tenon.Workload]) -> tenon.Eviction:
    at = datetime.fromtimestamp(eviction.at, UTC)
    return tenon.Eviction(workloads[eviction.workload], at, dict(eviction.extra))


def _time(seconds: int | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _seconds(time: datetime | None) -> int | None:
    return None if time is None else int(time.timestamp())
