"""What Karpenter's kwok provider needs to stand where Tenon's simulated cloud does: a catalog, a pool and kubelets."""

import copy
import time

from . import ZONE, Json
from .catalog import MIB, InstanceType
from .control_plane import Api
from .duel_load import BOOT
from .manifests import GENERAL_PURPOSE, ZONES, allow

# The provider takes this much off each type's resources.
OVERHEAD_CPU_MILLI, OVERHEAD_MEMORY_MIB = 100, 10


def instance_types(catalog: list[InstanceType]) -> list[Json]:
    """The types that the benchmarks' pool allows, with the room that Tenon gives them."""
    types = []
    for entry in catalog:
        zones = [zone for zone in ZONES if zone in entry.zones]
        if not zones or entry.columns["arch"] != "amd64" or entry.category not in GENERAL_PURPOSE:
            continue
        cpu, memory, pods, _ = entry.room
        resources = {
            "cpu": f"{cpu + OVERHEAD_CPU_MILLI}m",
            "memory": f"{memory // MIB + OVERHEAD_MEMORY_MIB}Mi",
            "pods": str(pods),
            "ephemeral-storage": "17Gi",
        }
        on_demand = allow("karpenter.sh/capacity-type", ["on-demand"])
        offerings = [
            {"Price": entry.price, "Available": True, "Requirements": [on_demand, allow(ZONE, [zone])]}
            for zone in zones
        ]
        system = {"architecture": "amd64", "operatingSystems": ["linux"]}
        types.append({"name": entry.name, "offerings": offerings, **system, "resources": resources})
    return types


def class_and_pool(aws_pool: Json) -> list[Json]:
    """The provider knows no instance categories, so its catalog is narrowed instead."""
    group, kind = "karpenter.kwok.sh", "KWOKNodeClass"
    pool = copy.deepcopy(aws_pool)
    spec = pool["spec"]["template"]["spec"]
    spec["nodeClassRef"] = {"group": group, "kind": kind, "name": "default"}
    spec["requirements"] = [rule for rule in spec["requirements"] if "instance-category" not in rule["key"]]
    head = {"apiVersion": f"{group}/v1alpha1", "kind": kind, "metadata": {"name": "default"}}
    return [head | {"spec": {"nodeRegistrationDelay": BOOT}}, pool]


def play_kubelet(api: Api, change: str, item: Json) -> None:
    """Nodes are Ready as they join, and pods start and end at once, as under `tenon run --sim-instant`."""
    meta, now = item["metadata"], time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    if item["kind"] == "Node" and change == "ADDED":
        ready = {"type": "Ready", "status": "True", "reason": "KubeletReady"}
        status = {"phase": "Running", "conditions": [ready | {"lastHeartbeatTime": now, "lastTransitionTime": now}]}
        api.write("PATCH", f"/api/v1/nodes/{meta['name']}/status", {"status": status}, may_be_gone=True)
    elif item["kind"] == "Pod" and change != "DELETED" and "nodeName" in item["spec"]:
        path = f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
        if "deletionTimestamp" in meta:
            api.write("DELETE", path, {"gracePeriodSeconds": 0}, may_be_gone=True)
        elif item["status"]["phase"] == "Pending":
            conditions = [{"type": kind, "status": "True"} for kind in ("Initialized", "ContainersReady", "Ready")]
            status = {"phase": "Running", "startTime": now, "conditions": conditions}
            api.write("PATCH", f"{path}/status", {"status": status}, may_be_gone=True)
