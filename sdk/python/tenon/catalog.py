"""Views over the catalog, which arrives as one column per field of an offering."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

from wit_world.imports import types as wit


class InstanceType(Protocol):
    """The generated record itself, which is too numerous to be worth copying."""

    name: str
    architecture: str
    """`amd64` or `arm64`."""
    cpu_manufacturer: str
    generation: int
    """7 for `m7g.large`; 0 when the name has none."""
    cpu_millis: int
    memory_mib: int
    gpus: int
    gpu_name: str
    gpu_memory_mib: int
    """Per GPU."""
    accelerators: int
    local_nvme_gb: int
    network_mbps: int
    ebs_mbps: int
    bare_metal: bool
    burstable: bool
    extra: list[tuple[str, str]]


class Offering(NamedTuple):
    """An instance type in a zone with a capacity type."""

    id: int
    """The offering's index in the catalog, by which a `Selection` names it."""
    type: InstanceType
    zone: str
    capacity_type: str
    price: float
    """Dollars per hour."""


class Catalog:
    """What one pool can launch."""

    def __init__(self, columns: wit.Catalog) -> None:
        self._columns = columns
        self.pool: str = columns.pool
        self.launcher: str = columns.launcher
        self.instance_types: list[InstanceType] = list(columns.instance_types)
        self.extra: dict[str, str] = dict(columns.extra)

    def __len__(self) -> int:
        """The number of offerings."""
        return len(self._columns.offering_prices)

    @cached_property
    def offerings(self) -> list[Offering]:
        """Every offering, in order. Built on first use, as there may be thousands."""
        columns = self._columns
        rows = zip(
            range(len(self)),
            [self.instance_types[index] for index in columns.offering_types],
            [columns.zones[index] for index in columns.offering_zones],
            [columns.capacity_types[index] for index in columns.offering_capacity_types],
            columns.offering_prices,
            strict=True,
        )
        return list(map(Offering._make, rows))

    def where(self, keep: Callable[[Offering], object]) -> list[int]:
        """The ids of the offerings that pass a test."""
        return [offering.id for offering in self.offerings if keep(offering)]

    def where_type(self, keep: Callable[[InstanceType], object]) -> list[int]:
        """Like `where`, but faster: it tests each instance type once."""
        kept = [keep(instance_type) for instance_type in self.instance_types]
        return [
            index for index, of_type in enumerate(self._columns.offering_types) if kept[of_type]
        ]
