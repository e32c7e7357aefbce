"""Write a Tenon policy in Python: make a `Policy` named `policy` in `policy.py`, and add hooks."""

from tenon.catalog import Catalog, InstanceType, Offering
from tenon.definition import Policy
from tenon.hooks import (
    ConsolidationRequest,
    Drift,
    Eviction,
    Image,
    InstancesRequest,
    Limits,
    LimitsRequest,
    MaintenanceRequest,
    Node,
    Permission,
    Pod,
    PolicyError,
    PricingRequest,
    Replicas,
    Selection,
    Verdict,
    Workload,
)
from tenon.host import log, to_civil, to_timestamp

__all__ = [
    "Catalog",
    "ConsolidationRequest",
    "Drift",
    "Eviction",
    "Image",
    "InstanceType",
    "InstancesRequest",
    "Limits",
    "LimitsRequest",
    "MaintenanceRequest",
    "Node",
    "Offering",
    "Permission",
    "Pod",
    "Policy",
    "PolicyError",
    "PricingRequest",
    "Replicas",
    "Selection",
    "Verdict",
    "Workload",
    "log",
    "to_civil",
    "to_timestamp",
]
