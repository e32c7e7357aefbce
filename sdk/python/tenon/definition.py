"""The object on which an author declares a policy and its hooks."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from tenon.hooks import (
    Config,
    ConsolidationRequest,
    InstancesRequest,
    Limits,
    LimitsRequest,
    MaintenanceRequest,
    Permission,
    PricingRequest,
    Selection,
    Verdict,
    Workload,
)
from tenon.settings import Settings

_Hook = TypeVar("_Hook", bound=Callable[..., object])

Validate = Callable[[Config], None]
Instances = Callable[[InstancesRequest[Config], Workload], Selection]
Maintenance = Callable[[MaintenanceRequest[Config], Workload], Permission]
Consolidation = Callable[[ConsolidationRequest[Config]], Verdict]
Pricing = Callable[[PricingRequest[Config]], Iterable[float]]
StateLimits = Callable[[LimitsRequest[Config]], Limits]


class Policy(Generic[Config]):
    """A policy. Its methods are decorators that add the hooks.

    `config` is a dataclass with one field per setting. `reads` lists the workload fields to fill
    in, such as `namespace` or `labels/KEY`: the less a policy reads, the less often it is asked.
    """

    def __init__(
        self,
        *,
        name: str,
        version: str,
        summary: str,
        config: type[Config],
        reads: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.version = version
        self.summary = summary
        self.settings = Settings(config)
        self.reads = list(reads)
        self.functions: dict[str, Callable[..., Any]] = {}

    def validate(self, function: Validate[Config]) -> Validate[Config]:
        """Checks a config at load. Raise a `PolicyError` that names the field and the remedy."""
        return self._add("validate", function)

    def instances(self, function: Instances[Config]) -> Instances[Config]:
        """Chooses the offerings for each workload."""
        return self._add("instances", function)

    def maintenance(self, function: Maintenance[Config]) -> Maintenance[Config]:
        """Says whether each workload's pods may be disturbed now."""
        return self._add("maintenance", function)

    def consolidation(self, function: Consolidation[Config]) -> Consolidation[Config]:
        """Says whether a saving is worth moving the pods."""
        return self._add("consolidation", function)

    def pricing(self, function: Pricing[Config]) -> Pricing[Config]:
        """Gives every offering's price per hour, in order. Only platform policies are asked."""
        return self._add("pricing", function)

    def limits(self, function: StateLimits[Config]) -> StateLimits[Config]:
        """States the limits that Tenon is to keep for the governed pods of a namespace."""
        return self._add("limits", function)

    def _add(self, name: str, function: _Hook) -> _Hook:
        if name in self.functions:
            raise TypeError(f"the policy already has a function for {name}")
        self.functions[name] = function
        return function
