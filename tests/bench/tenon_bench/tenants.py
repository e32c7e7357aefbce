"""Workloads of many teams, each with its own policy or NodePool."""

import random
from collections.abc import Iterator
from dataclasses import replace

from . import Json
from .manifests import GENERAL_PURPOSE, Service, controller, daemons, pool, with_spec

TEAMS = 100
FAMILIES = [
    f"{category}{variant}"
    for category in GENERAL_PURPOSE
    for variant in ("5", "5a", "5d", "5n", "6a", "6i", "6id", "6in", "7a", "7i")
]


def team_services(count: int, teams: int, rng: random.Random) -> list[Service]:
    return [replace(Service.draw(f"svc{index}", 400, rng), namespace=f"team{index % teams}") for index in range(count)]


def filters(count: int, rng: random.Random) -> Iterator[Json]:
    """Each filter denies three instance families. The Deployments are the same whatever the count."""
    yield from pool(GENERAL_PURPOSE)
    yield from daemons()
    yield from (it.deployment(it.replicas) for it in team_services(1500, TEAMS, rng))
    denied = [[f"{family}.*" for family in rng.sample(FAMILIES, 3)] for _ in range(count)]
    for team in range(TEAMS):
        metadata = {"name": "instances", "namespace": f"team{team}"}
        spec = {"module": "builtin:instance-filter", "config": {"deny": denied[team % count]}}
        yield {"apiVersion": "tenon.dev/v1", "kind": "TeamPolicy", "metadata": metadata, "spec": spec}


def pools(count: int, rng: random.Random) -> Iterator[Json]:
    """The pools differ only in their names and taints."""
    node_class, node_pool = pool(GENERAL_PURPOSE)
    yield node_class
    yield from daemons()
    for team in range(count):
        taint = {"key": "team", "value": f"team{team}", "effect": "NoSchedule"}
        template = with_spec(node_pool["spec"]["template"], taints=[taint])
        yield with_spec(node_pool, template=template) | {"metadata": {"name": f"team{team}"}}
    for it in team_services(500, count, rng):
        spec = it.spec() | {"tolerations": [{"key": "team", "value": it.namespace}]}
        yield controller("Deployment", it.namespace, it.name, it.labels(), spec, replicas=it.replicas)
