"""EC2 instance types, and what each offers to pods."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path

RESOURCES = ("cpu", "memory", "pods", "nvidia.com/gpu")
MIB = 1 << 20

Amounts = tuple[int, ...]  # in the order of RESOURCES, cpu in thousandths and memory in bytes


@dataclass(frozen=True)
class InstanceType:
    name: str
    category: str
    price: float
    zones: frozenset[str]
    room: Amounts
    columns: dict[str, str]


def fits(need: Amounts, room: Amounts) -> bool:
    return all(needed <= offered for needed, offered in zip(need, room, strict=True))


def allocatable(row: dict[str, str]) -> Amounts:
    """What an AL2023 node with default kubelet settings offers. Must agree with ../karpenter/catalog.go."""
    pods = int(row["enis"]) * (int(row["ipv4_per_eni"]) - 1) + 2
    cpu = int(row["vcpu"]) * 1000
    tiers = [(0, 1000, 600), (1000, 2000, 100), (2000, 4000, 50), (4000, cpu, 25)]
    reserved_cpu = sum(max(0, min(cpu, end) - start) * rate // 10_000 for start, end, rate in tiers)
    memory = int(row["memory_mib"]) - (64 if row["arch"] == "arm64" else 0)
    memory -= math.ceil(memory * 0.075) + 11 * pods + 255 + 100
    gpus = int(row["gpu_count"] or 0) if row["gpu_manufacturer"] == "nvidia" else 0
    return (cpu - reserved_cpu, memory * MIB, pods, gpus)


def read_catalog(path: Path) -> list[InstanceType]:
    with path.open() as rows:
        return [
            InstanceType(
                name=row["name"],
                category=re.split("[^a-z]", row["name"])[0],
                price=float(row["on_demand_usd_per_hour"]),
                zones=frozenset(row["zones"].split()),
                room=allocatable(row),
                columns=row,
            )
            for row in csv.DictReader(rows)
        ]
