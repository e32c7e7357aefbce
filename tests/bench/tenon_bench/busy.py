"""The `busy` workload: a running cluster, as `kubectl get` would list it, with some pods pending."""

import random
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field

from . import HOST, ZONE, Json
from .catalog import MIB, InstanceType, fits
from .manifests import GENERAL_PURPOSE, ZONES, Service, controller, pod, pool

PODS_PER_NODE = 30
PENDING_PODS = 1000
FULLNESS = 0.85
FAMILIES = {"c5", "c6a", "c6i", "m5", "m6a", "m6i", "r5", "r6a", "r6i"}
CREATED = "2026-01-01T00:00:00Z"


@dataclass
class App:
    service: Service
    nodes: list[str] = field(default_factory=list)  # one entry for each running replica
    pending: int = 0


@dataclass
class Node:
    name: str
    zone: str
    cpu_milli: int = 0
    memory_mib: int = 0


class Zone:
    """Deals pods to its nodes in turn, so that an app's replicas share a node only once all have one."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        self.free = len(nodes) * PODS_PER_NODE

    def run(self, app: App) -> None:
        self.free -= 1
        node = self.nodes[self.free % len(self.nodes)]
        node.cpu_milli += app.service.cpu_milli
        node.memory_mib += app.service.memory_mib
        app.nodes.append(node.name)


def fill(nodes: list[Node], rng: random.Random) -> list[App]:
    """Run apps until every node has its pods. An app gets fewer replicas rather than break its rule."""
    zones = [Zone([node for node in nodes if node.zone == name]) for name in ZONES]
    apps: list[App] = []
    while free := sum(zone.free for zone in zones):
        app = App(Service.draw(f"svc{len(apps)}", free, rng))
        zones.sort(key=lambda zone: -zone.free)
        for replica in range(app.service.replicas):
            lap, turn = divmod(replica, len(zones))
            zone = zones[turn]
            if not zone.free or (app.service.rule == "apart" and lap == len(zone.nodes)):
                break
            zone.run(app)
        apps.append(app)
    return apps


def add_pending(apps: list[App], rng: random.Random) -> None:
    """Half of the pending pods scale running apps up; the rest belong to new apps."""
    left = PENDING_PODS
    while left > PENDING_PODS // 2:
        added = min(rng.randint(1, 10), left - PENDING_PODS // 2)
        rng.choice(apps).pending += added
        left -= added
    while left:
        service = Service.draw(f"svc{len(apps)}", left, rng)
        apps.append(App(service, pending=service.replicas))
        left -= service.replicas


def choose_type(node: Node, types: list[InstanceType], rng: random.Random) -> InstanceType:
    """A type that the node's pods fill to about FULLNESS, judged mostly by the scarcer resource."""
    need = (node.cpu_milli, node.memory_mib * MIB, PODS_PER_NODE, 0)

    def misfit(kind: InstanceType) -> float:
        slack, tight = sorted(need[index] / kind.room[index] for index in (0, 1))
        return abs(tight - FULLNESS) + abs(slack - FULLNESS) / 4

    scored = [(misfit(kind), kind) for kind in types if node.zone in kind.zones and fits(need, kind.room)]
    best = min(score for score, _ in scored)
    return rng.choice([kind for score, kind in scored if score == best])


def node_object(node: Node, kind: InstanceType, rng: random.Random) -> Json:
    family, size = kind.name.split(".")
    aws = {
        "category": kind.category,
        "family": family,
        "generation": family[1],
        "size": size,
        "cpu": kind.columns["vcpu"],
        "cpu-manufacturer": kind.columns["cpu_manufacturer"],
        "memory": kind.columns["memory_mib"],
        "hypervisor": kind.columns["hypervisor"],
        "network-bandwidth": kind.columns["network_mbps"],
        "ebs-bandwidth": kind.columns["ebs_mbps"],
    }
    labels = {
        HOST: node.name,
        ZONE: node.zone,
        "topology.kubernetes.io/region": node.zone[:-1],
        "kubernetes.io/arch": kind.columns["arch"],
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": kind.name,
        "karpenter.sh/nodepool": "default",
        "karpenter.sh/capacity-type": "on-demand",
        "karpenter.sh/registered": "true",
        "karpenter.sh/initialized": "true",
        **{f"karpenter.k8s.aws/instance-{key}": value for key, value in aws.items()},
    }
    cpu, memory, pods, _ = kind.room
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": node.name, "labels": labels, **identity(rng)},
        "spec": {"providerID": f"aws:///{node.zone}/i-{rng.getrandbits(68):017x}"},
        "status": {
            "capacity": {"cpu": aws["cpu"], "memory": f"{aws['memory']}Mi", "pods": str(pods)},
            "allocatable": {"cpu": f"{cpu}m", "memory": f"{memory // MIB}Mi", "pods": str(pods)},
            "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": CREATED}],
        },
    }


def identity(rng: random.Random, owner: Json | None = None) -> Json:
    """The metadata that the API server and the owning controller add."""
    metadata: Json = {"uid": str(uuid.UUID(int=rng.getrandbits(128), version=4)), "creationTimestamp": CREATED}
    if owner:
        name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
        metadata["ownerReferences"] = [
            {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": True}
        ]
    return metadata


def app_objects(app: App, rng: random.Random) -> Iterator[Json]:
    service, replicas = app.service, len(app.nodes) + app.pending
    deployment = service.deployment(replicas)
    deployment["metadata"] |= identity(rng)
    yield deployment

    revision = f"{rng.getrandbits(40):010x}"
    name, spec = f"{service.name}-{revision}", service.spec()
    labels = service.labels() | {"pod-template-hash": revision}
    replica_set = controller("ReplicaSet", service.namespace, name, labels, spec, replicas=replicas)
    replica_set["metadata"] |= identity(rng, deployment)
    yield replica_set

    for index in range(replicas):
        replica = pod(f"{name}-{index:05}", labels, spec, service.namespace)
        replica["metadata"] |= identity(rng, replica_set)
        if index < len(app.nodes):
            replica["spec"] = spec | {"nodeName": app.nodes[index]}
            ready = {"type": "Ready", "status": "True"}
            replica["status"] = {"phase": "Running", "startTime": CREATED, "conditions": [ready]}
        else:
            refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
            replica["status"] = {"phase": "Pending", "conditions": [refused]}
        yield replica


def busy(count: int, catalog: list[InstanceType], rng: random.Random) -> Iterator[Json]:
    node_class, node_pool = pool(GENERAL_PURPOSE)
    node_pool["spec"]["template"]["spec"]["expireAfter"] = "Never"
    node_pool["spec"]["disruption"] = {"consolidateAfter": "Never"}
    yield node_class
    yield node_pool

    nodes = [Node(f"node{index}", ZONES[index % len(ZONES)]) for index in range(count)]
    apps = fill(nodes, rng)
    add_pending(apps, rng)
    types = [kind for kind in catalog if kind.name.split(".")[0] in FAMILIES and kind.columns["bare_metal"] == "false"]
    for node in nodes:
        yield node_object(node, choose_type(node, types, rng), rng)
    for app in apps:
        yield from app_objects(app, rng)
