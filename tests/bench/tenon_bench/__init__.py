"""Benchmark workloads, an independent plan checker, a cost bound, and the commands that measure Tenon."""

from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent.parent
CATALOG = ROOT / "host" / "manifests" / "data" / "ec2-us-east-1.csv"

ZONE = "topology.kubernetes.io/zone"
HOST = "kubernetes.io/hostname"

Json = dict[str, Any]
