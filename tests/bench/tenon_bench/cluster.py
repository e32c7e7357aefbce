"""The part of Kubernetes that the benchmark workloads use, for the checker and the bound."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from pathlib import Path

from . import ZONE, Json
from .catalog import MIB, RESOURCES, Amounts, InstanceType, read_catalog

SUFFIXES: dict[str, int | Decimal] = {"": 1, "m": Decimal("0.001"), "Ki": 1 << 10, "Mi": MIB, "Gi": 1 << 30}

Label = tuple[str, str, str]  # namespace, key and value


@dataclass(frozen=True, slots=True)
class Rule:
    """A required constraint against the pods that have one label."""

    kind: str  # spread, podAffinity or podAntiAffinity
    key: str
    selector: Label
    max_skew: int = 0


@dataclass(frozen=True, slots=True)
class Pod:
    requests: Amounts
    labels: tuple[Label, ...]
    rules: tuple[Rule, ...]

    def own_rules(self) -> list[Rule]:
        """The pod's rules that select the pod itself."""
        return [rule for rule in self.rules if rule.selector in self.labels]


@dataclass
class Node:
    zone: str
    room: Amounts
    pods: list[Pod]


@dataclass
class Cluster:
    pending: dict[str, Pod] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    types: dict[str, InstanceType] = field(default_factory=dict)  # the pool's, their room less the DaemonSets
    zones: list[str] = field(default_factory=list)


@cache
def quantity(text: str, scale: int) -> int:
    match = re.fullmatch(r"([0-9.]+)([A-Za-z]*)", text)
    if match is None or match[2] not in SUFFIXES:
        raise ValueError(f"unsupported quantity {text!r}")
    return math.ceil(Decimal(match[1]) * SUFFIXES[match[2]] * scale)


def amounts(resources: Json) -> Amounts:
    return tuple(quantity(str(resources.get(name, 0)), 1000 if name == "cpu" else 1) for name in RESOURCES)


def only_label(namespace: str, selector: Json) -> Label:
    ((key, value),) = selector["matchLabels"].items()
    return (namespace, key, value)


def read_pod(namespace: str, pod: Json) -> Pod:
    spec = pod["spec"]
    (container,) = spec["containers"]
    requests = amounts(container["resources"].get("limits", {}) | container["resources"]["requests"] | {"pods": 1})
    terms = [("spread", term) for term in spec.get("topologySpreadConstraints", [])]
    for kind, body in spec.get("affinity", {}).items():
        terms += [(kind, term) for term in body["requiredDuringSchedulingIgnoredDuringExecution"]]
    rules = tuple(
        Rule(kind, term["topologyKey"], only_label(namespace, term["labelSelector"]), term.get("maxSkew", 0))
        for kind, term in terms
    )
    return Pod(requests, tuple((namespace, key, value) for key, value in pod["metadata"]["labels"].items()), rules)


def pool_types(catalog: Path, allowed: dict[str, list[str]], daemons: list[Amounts]) -> dict[str, InstanceType]:
    return {
        kind.name: replace(
            kind, zones=zones, room=tuple(total - sum(used) for total, *used in zip(kind.room, *daemons, strict=True))
        )
        for kind in read_catalog(catalog)
        if (zones := kind.zones.intersection(allowed[ZONE]))
        and kind.columns["arch"] in allowed["kubernetes.io/arch"]
        and kind.category in allowed["karpenter.k8s.aws/instance-category"]
    }


def load(workload: Path, catalog: Path) -> Cluster:
    """Read a file printed by `workload`, in which a node comes before its pods."""
    cluster = Cluster()
    daemons: list[Amounts] = []
    deployments: list[Json] = []
    listed: Counter[Label] = Counter()
    allowed: dict[str, list[str]] = {}
    for item in json.loads(workload.read_bytes())["items"]:
        name, namespace, spec = item["metadata"]["name"], item["metadata"].get("namespace"), item["spec"]
        match item["kind"]:
            case "Pod":
                pod = read_pod(namespace, item)
                listed.update(pod.labels)
                if "nodeName" in spec:
                    cluster.nodes[spec["nodeName"]].pods.append(pod)
                else:
                    cluster.pending[f"{namespace}/{name}"] = pod
            case "Node":
                cluster.nodes[name] = Node(item["metadata"]["labels"][ZONE], amounts(item["status"]["allocatable"]), [])
            case "Deployment":
                deployments.append(item)
            case "DaemonSet":
                daemons.append(read_pod(namespace, spec["template"]).requests)
            case "NodePool":
                allowed = {rule["key"]: rule["values"] for rule in spec["template"]["spec"]["requirements"]}
    for item in deployments:
        name, namespace, spec = item["metadata"]["name"], item["metadata"]["namespace"], item["spec"]
        replica = read_pod(namespace, spec["template"])
        lacking = spec["replicas"] - listed[only_label(namespace, spec["selector"])]
        cluster.pending.update({f"{namespace}/{name}-{index}": replica for index in range(lacking)})
    cluster.types, cluster.zones = pool_types(catalog, allowed, daemons), allowed[ZONE]
    return cluster
