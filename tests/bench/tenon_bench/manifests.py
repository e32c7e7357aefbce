"""Builders for the Kubernetes objects that workloads are made of."""

import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TextIO

from . import HOST, ZONE, Json

ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"]
GENERAL_PURPOSE = ["c", "m", "r"]
WITH_GPUS = [*GENERAL_PURPOSE, "g", "p"]

Labels = dict[str, str]


def allow(key: str, values: list[str]) -> Json:
    return {"key": key, "operator": "In", "values": values}


def pool(categories: list[str]) -> tuple[Json, Json]:
    """The class and the pool named `default`: on-demand amd64 in three zones."""
    node_class = {
        "apiVersion": "karpenter.k8s.aws/v1",
        "kind": "EC2NodeClass",
        "metadata": {"name": "default"},
        "spec": {
            "role": "node",
            "amiSelectorTerms": [{"alias": "al2023@latest"}],
            "subnetSelectorTerms": [{"tags": {"karpenter.sh/discovery": "bench"}}],
            "securityGroupSelectorTerms": [{"tags": {"karpenter.sh/discovery": "bench"}}],
        },
    }
    template = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [
            allow("karpenter.sh/capacity-type", ["on-demand"]),
            allow("kubernetes.io/arch", ["amd64"]),
            allow("karpenter.k8s.aws/instance-category", categories),
            allow(ZONE, ZONES),
        ],
    }
    node_pool = {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": "default"},
        "spec": {"template": {"spec": template}},
    }
    return node_class, node_pool


def pod_spec(cpu_milli: int, memory_mib: int, gpus: int = 0, **fields: Any) -> Json:
    resources = {"requests": {"cpu": f"{cpu_milli}m", "memory": f"{memory_mib}Mi"}}
    if gpus:
        resources["limits"] = {"nvidia.com/gpu": str(gpus)}
    return {"containers": [{"name": "app", "image": "app", "resources": resources}], **fields}


def gpu_claims() -> Iterator[Json]:
    """NVIDIA's DeviceClass, and the ResourceClaimTemplates `gpus-1` to `gpus-8`."""
    name, version = "gpu.nvidia.com", {"apiVersion": "resource.k8s.io/v1"}
    selector = {"cel": {"expression": f"device.driver == '{name}' && device.attributes['{name}'].type == 'gpu'"}}
    yield {**version, "kind": "DeviceClass", "metadata": {"name": name}, "spec": {"selectors": [selector]}}
    for count in range(1, 9):
        metadata = {"name": f"gpus-{count}", "namespace": "default"}
        devices = {"requests": [{"name": "gpus", "exactly": {"deviceClassName": name, "count": count}}]}
        yield {**version, "kind": "ResourceClaimTemplate", "metadata": metadata, "spec": {"spec": {"devices": devices}}}


def pod(name: str, labels: Labels, spec: Json, namespace: str = "default") -> Json:
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def controller(kind: str, namespace: str, name: str, labels: Labels, spec: Json, **fields: Any) -> Json:
    template = {"metadata": {"labels": labels}, "spec": spec}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": template, **fields},
    }


def spread(selector: Labels, key: str) -> Json:
    term = {"topologyKey": key, "labelSelector": {"matchLabels": selector}}
    return {"topologySpreadConstraints": [{**term, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]}


def affinity(kind: Literal["podAffinity", "podAntiAffinity"], selector: Labels, key: str) -> Json:
    term = {"topologyKey": key, "labelSelector": {"matchLabels": selector}}
    return {"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}


def daemons() -> list[Json]:
    sizes = {"cni": (50, 64), "proxy": (100, 64), "logs": (100, 256)}
    anywhere = [{"operator": "Exists"}]
    return [
        controller("DaemonSet", "kube-system", name, {"app": name}, pod_spec(*size, tolerations=anywhere))
        for name, size in sizes.items()
    ]


def disruption_budget(deployment: Json, max_unavailable: int | str) -> Json:
    spec = {"selector": deployment["spec"]["selector"], "maxUnavailable": max_unavailable}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": deployment["metadata"], "spec": spec}


def scenario(name: str, duration: str, events: list[Json], **settings: Any) -> Json:
    spec = {"duration": duration, "events": events, **settings}
    return {"apiVersion": "tenon.dev/v1", "kind": "Scenario", "metadata": {"name": name}, "spec": spec}


def of_kind(kind: str, items: Iterable[Json]) -> list[Json]:
    return [item for item in items if item["kind"] == kind]


def without(kind: str, items: Iterable[Json]) -> list[Json]:
    return [item for item in items if item["kind"] != kind]


def full_name(item: Json) -> str:
    return "{namespace}/{name}".format(**item["metadata"])


def with_spec(item: Json, **fields: Any) -> Json:
    return item | {"spec": item["spec"] | fields}


@dataclass(frozen=True)
class Service:
    """One team's stateless app."""

    name: str
    namespace: str
    replicas: int
    cpu_milli: int
    memory_mib: int
    rule: Literal["spread", "apart"] | None

    @staticmethod
    def draw(name: str, most_replicas: int, rng: random.Random) -> "Service":
        # Published figures depend on the order of these draws.
        replicas = min(most_replicas, 400, max(1, int(rng.lognormvariate(2.2, 1.2))))
        cpu = rng.choice([100, 250, 250, 500, 500, 1000, 1000, 2000, 4000])
        memory = max(128, int(cpu * rng.choice([0.5, 1, 2, 2, 4, 4, 8]) * 1.024))
        draw = rng.random()
        rule: Literal["spread", "apart"] | None = None
        if draw < 0.35:
            rule = "spread"
        elif draw < 0.45 and replicas <= 12:
            rule = "apart"
        return Service(name, f"team{rng.randrange(20)}", replicas, cpu, memory, rule)

    def labels(self) -> Labels:
        return {"app": self.name}

    def spec(self) -> Json:
        constraints: Json = {}
        if self.rule == "spread":
            constraints = spread(self.labels(), ZONE)
        elif self.rule == "apart":
            constraints = affinity("podAntiAffinity", self.labels(), HOST)
        return pod_spec(self.cpu_milli, self.memory_mib, **constraints)

    def deployment(self, replicas: int) -> Json:
        return controller("Deployment", self.namespace, self.name, self.labels(), self.spec(), replicas=replicas)


def services(count: int, rng: random.Random) -> Iterator[Json]:
    preamble = [*pool(GENERAL_PURPOSE), *daemons()]
    yield from preamble
    position = len(preamble)
    while count > 0:
        service = Service.draw(f"svc{position}", count, rng)
        yield service.deployment(service.replicas)
        count -= service.replicas
        position += 1


def as_list(items: Iterable[Json]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": list(items)})


def write_list(items: Iterable[Json], out: TextIO) -> None:
    """Write a Kubernetes List without holding it in memory."""
    out.write('{"apiVersion": "v1", "kind": "List", "items": [')
    for index, item in enumerate(items):
        out.write((", " if index else "") + json.dumps(item))
    out.write("]}")
