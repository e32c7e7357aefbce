"""What the hooks are given and what they answer. Times are aware `datetime`s in UTC."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from tenon.catalog import Catalog

Config = TypeVar("Config")


class PolicyError(Exception):
    """Refuses a config or fails a call, with exactly this message."""


@dataclass(eq=False)
class Workload:
    """Pods that a policy cannot tell apart. A field not listed in `reads` is empty or zero."""

    namespace: str
    owner: str
    """The pods' controller, such as `Deployment/web`."""
    labels: dict[str, str]
    annotations: dict[str, str]
    requests: dict[str, int]
    """What one pod requests: `cpu` in thousandths, the rest in whole units or bytes."""
    priority: int
    extra: dict[str, str]
    pods: list["Pod"] = field(default_factory=list)
    """The pods concerned; none in the instances hook."""


@dataclass(eq=False)
class Pod:
    name: str
    workload: Workload = field(repr=False)
    node: str
    started_at: datetime | None
    extra: dict[str, str]


@dataclass
class Node:
    name: str
    pool: str
    instance_type: str
    zone: str
    capacity_type: str
    price_per_hour: float
    created_at: datetime | None
    """None for a node that is yet to be launched."""
    extra: dict[str, str]


@dataclass
class Eviction:
    workload: Workload
    at: datetime
    extra: dict[str, str]


# Requests compare by identity, so `functools.cache` can share work between their workloads.
@dataclass(eq=False)
class InstancesRequest(Generic[Config]):
    config: Config
    workloads: list[Workload]
    catalog: Catalog
    extra: dict[str, str]


@dataclass(eq=False)
class MaintenanceRequest(Generic[Config]):
    config: Config
    now: datetime
    reason: str
    """`Empty`, `Underutilized`, `Drifted`, `Expired` or `Unhealthy`."""
    workloads: list[Workload]
    pods: list[Pod]
    extra: dict[str, str]


@dataclass(eq=False)
class ConsolidationRequest(Generic[Config]):
    config: Config
    now: datetime
    removed: list[Node]
    added: list[Node]
    savings_per_hour: float
    workloads: list[Workload]
    pods: list[Pod]
    """The pods that would move, of those that the policy governs."""
    recent_evictions: list[Eviction]
    """Tenon's evictions of these workloads in the last 24 hours."""
    extra: dict[str, str]


@dataclass(eq=False)
class PricingRequest(Generic[Config]):
    config: Config
    catalog: Catalog
    extra: dict[str, str]


@dataclass
class Selection:
    tiers: list[list[int]]
    """The ids of the offerings to keep, the most preferred tier first. The rest are refused."""
    reason: str = ""


@dataclass
class Permission:
    allow: bool
    reason: str = ""
    until: datetime | None = None
    """When the answer is next expected to change."""


@dataclass
class Verdict:
    approve: bool
    reason: str = ""
