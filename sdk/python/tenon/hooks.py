"""What the hooks are given and what they answer. Times are aware `datetime`s in UTC."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Generic, TypeVar

from tenon.catalog import Catalog

Config = TypeVar("Config")


class PolicyError(Exception):
    """Refuses a config or fails a call, with exactly this message."""


@dataclass(frozen=True)
class Replicas:
    """The pods of a workload's owner."""

    total: int
    """Pending ones included."""
    ready: int
    rolling_out: bool
    """Whether they are of several revisions."""


@dataclass(frozen=True)
class Image:
    id: str
    created_at: datetime | None


@dataclass(frozen=True)
class Drift:
    """Why a node is to be replaced."""

    cause: str
    """Such as `Image` or `NodePool`. `wit/policy.wit` lists them all."""
    image: Image | None
    """The image that would replace the node's, if that is another one."""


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

    @property
    def replicas(self) -> Replicas:
        """Needs `replicas` in `reads`."""
        return Replicas(
            total=int(self.extra.get("replicas", 0)),
            ready=int(self.extra.get("ready-replicas", 0)),
            rolling_out=self.extra.get("rolling-out") == "true",
        )

    @property
    def deadline(self) -> datetime | None:
        """When policies stop holding the node. Only in maintenance, with `deadline` in `reads`."""
        return _time(self.extra.get("deadline"))

    @property
    def drift(self) -> Drift | None:
        """None unless the node has drifted. Only in maintenance, with `drift` in `reads`."""
        if "drift-cause" not in self.extra:
            return None
        image_id = self.extra.get("drift-image-id")
        created_at = _time(self.extra.get("drift-image-created-at"))
        image = None if image_id is None else Image(image_id, created_at)
        return Drift(self.extra["drift-cause"], image)


@dataclass(eq=False)
class Pod:
    name: str
    workload: Workload = field(repr=False)
    node: str
    started_at: datetime | None
    extra: dict[str, str]

    @property
    def destination(self) -> "Node | None":
        """The node that a consolidation would move the pod to. A new one has no name."""
        if "destination-name" not in self.extra:
            return None
        return Node(
            name=self.extra["destination-name"],
            pool=self.extra["destination-pool"],
            instance_type=self.extra["destination-instance-type"],
            zone=self.extra["destination-zone"],
            capacity_type=self.extra["destination-capacity-type"],
            price_per_hour=float(self.extra["destination-price-per-hour"]),
            created_at=None,
            extra={},
        )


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


class _Request:
    extra: dict[str, str]

    @cached_property
    def data(self) -> dict[str, str]:
        """The entries of the policy's `dataFrom` ConfigMaps."""
        return {
            key.removeprefix("data/"): text
            for key, text in self.extra.items()
            if key.startswith("data/")
        }


# Requests compare by identity, so `functools.cache` can share work between their workloads.
@dataclass(eq=False)
class InstancesRequest(_Request, Generic[Config]):
    config: Config
    workloads: list[Workload]
    catalog: Catalog
    extra: dict[str, str]


@dataclass(eq=False)
class MaintenanceRequest(_Request, Generic[Config]):
    config: Config
    now: datetime
    reason: str
    """`Empty`, `Underutilized`, `Drifted`, `Expired` or `Unhealthy`."""
    workloads: list[Workload]
    pods: list[Pod]
    extra: dict[str, str]


@dataclass(eq=False)
class ConsolidationRequest(_Request, Generic[Config]):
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
class PricingRequest(_Request, Generic[Config]):
    config: Config
    catalog: Catalog
    extra: dict[str, str]


@dataclass(eq=False)
class LimitsRequest(_Request, Generic[Config]):
    config: Config
    namespace: str
    extra: dict[str, str]


@dataclass
class Selection:
    tiers: list[list[int]]
    """The ids of the offerings to keep, the most preferred tier first. The rest are refused."""
    reason: str = ""
    scores: Iterable[float] | None = None
    """One number above zero for each offering. Twice the score is worth twice the price."""
    type_scores: Iterable[float] | None = None
    """In place of `scores`, and cheaper: one for each of the catalog's `instance_types`."""


@dataclass
class Permission:
    allow: bool
    reason: str = ""
    until: datetime | None = None
    """When the answer is next expected to change."""

    def __post_init__(self) -> None:
        _refuse_text(self, "allow", self.allow)


@dataclass
class Verdict:
    approve: bool
    reason: str = ""

    def __post_init__(self) -> None:
        _refuse_text(self, "approve", self.approve)


@dataclass(kw_only=True)
class Limits:
    """What Tenon is to count for the governed pods of a namespace. None sets no limit."""

    evictions_per_hour: int | None = None
    """The most pods to evict in any hour, for all reasons together."""
    dollars_per_hour: float | None = None
    """No node is launched for the pods if their share of the nodes' prices would then be more."""
    on_demand_percent: float | None = None
    """The least share of each workload's pods that runs on other nodes than spot ones."""


def _refuse_text(answer: object, name: str, decision: object) -> None:
    """A reason in the decision's place would count as true."""
    if isinstance(decision, str):
        meant = f"{type(answer).__name__}({name}=False, reason={decision!r})"
        raise TypeError(f"{name} is True or False, not text; for example, {meant}")


def _time(seconds: str | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC)
