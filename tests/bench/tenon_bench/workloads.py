"""Print a benchmark workload as one Kubernetes List in JSON.

services PODS        Deployments of 20 teams, with zone spread, anti-affinity and DaemonSets
diverse PODS         bare pods of random sizes in five constraint kinds, each selecting its own app
karpenter-mix PODS   the mix of Karpenter's scheduling benchmark, whose spread selects other pods
unique PODS          bare pods, no two of the same size
filters FILTERS      1,500 Deployments of 100 teams, which share so many different instance filters
pools POOLS          500 Deployments, each of which tolerates the taint of one of so many NodePools
busy NODES           a running cluster with 30 pods a node, and 1,000 pending pods
openb --trace CSV    the pods of Alibaba's 2023 GPU cluster trace, all pending

These come with a Scenario, for `tenon simulate`. `bill --help` describes them.

waves, guarded, sawtooth, daily, jobs, rollouts, shrink or upgrade PODS
"""

import csv
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from . import HOST, ZONE, Json
from .arguments import existing_file, new_parser, positive
from .busy import busy
from .catalog import read_catalog
from .loads import GENERATED
from .manifests import (
    GENERAL_PURPOSE,
    WITH_GPUS,
    ZONES,
    affinity,
    daemons,
    gpu_claims,
    pod,
    pod_spec,
    pool,
    services,
    spread,
    write_list,
)
from .tenants import filters, pools

SMALL_CPUS = [100, 250, 500, 1000, 1500]
SMALL_MEMORIES = [100, 256, 512, 1024, 2048, 4096]


def diverse(count: int, rng: random.Random) -> Iterator[Json]:
    yield from pool(GENERAL_PURPOSE)
    for index in range(count):
        kind = index % 5
        labels = {"app": "solo" if kind == 4 else f"app{kind}-{rng.randrange(7)}"}
        constraints = [
            {},
            spread(labels, ZONE),
            spread(labels, HOST),
            affinity("podAffinity", labels, ZONE),
            affinity("podAntiAffinity", labels, HOST),
        ][kind]
        yield pod(f"pod{index}", labels, pod_spec(rng.choice(SMALL_CPUS), rng.choice(SMALL_MEMORIES), **constraints))


def karpenter_mix(count: int, rng: random.Random) -> Iterator[Json]:
    """A fifth each of plain pods, zone spread, hostname spread, zone affinity and hostname anti-affinity.

    The first three kinds share seven labels, and a spread selector is drawn apart from the pod's own label.
    """
    yield from pool(GENERAL_PURPOSE)
    fifth = count // 5
    for index in range(count):
        labels = {"group": rng.choice("abcdefg")}
        constraints: Json = {}
        match index // fifth if fifth else 0:
            case 1:
                constraints = spread({"group": rng.choice("abcdefg")}, ZONE)
            case 2:
                constraints = spread({"group": rng.choice("abcdefg")}, HOST)
            case 3:
                labels = {"flock": labels["group"]}
                constraints = affinity("podAffinity", labels, ZONE)
            case 4:
                labels = {"app": "solo"}
                constraints = affinity("podAntiAffinity", labels, HOST)
        yield pod(f"pod{index}", labels, pod_spec(rng.choice(SMALL_CPUS), rng.choice(SMALL_MEMORIES), **constraints))


def unique(count: int, rng: random.Random) -> Iterator[Json]:
    """Sizes are drawn from the same ranges whatever the count, so that costs and times compare."""
    cpus, memories = range(100, 4001), range(128, 16385)
    yield from pool(GENERAL_PURPOSE)
    for index, size in enumerate(rng.sample(range(len(cpus) * len(memories)), count)):
        cpu, memory = divmod(size, len(memories))
        yield pod(f"pod{index}", {"app": "unique"}, pod_spec(cpus[cpu], memories[memory]))


def openb(trace: Path, with_claims: bool) -> Iterator[Json]:
    """A pod that shared a GPU in the trace asks for a whole one here."""
    yield from pool(WITH_GPUS)
    yield from daemons()
    if with_claims:
        yield from gpu_claims()
    with trace.open() as rows:
        for row in csv.DictReader(rows):
            cpu, memory, gpus = (int(row[column]) for column in ("cpu_milli", "memory_mib", "num_gpu"))
            if with_claims and gpus:
                claim = {"name": "gpus", "resourceClaimTemplateName": f"gpus-{gpus}"}
                spec = pod_spec(cpu, memory, resourceClaims=[claim])
            else:
                spec = pod_spec(cpu, memory, gpus)
            yield pod(row["name"], {"app": "openb"}, spec)


PENDING_ONLY = {"services": services, "diverse": diverse, "karpenter-mix": karpenter_mix, "unique": unique}
OF_TENANTS = {"filters": filters, "pools": pools}


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("name", choices=[*PENDING_ONLY, *OF_TENANTS, *GENERATED, "busy", "openb"])
    parser.add_argument("size", type=positive, nargs="?", help="pods, unless the workload says otherwise")
    parser.add_argument("seed", type=int, nargs="?", default=1, help="default: 1")
    parser.add_argument("--trace", type=existing_file, metavar="CSV", help="openb_pod_list_default.csv")
    parser.add_argument("--claims", action="store_true", help="openb's pods ask for GPUs through ResourceClaims")
    options = parser.parse_args()
    if options.claims and options.name != "openb":
        parser.error("only openb takes --claims")

    rng = random.Random(options.seed)
    if options.name == "openb":
        if options.trace is None or options.size is not None:
            parser.error("openb takes --trace and no size")
        items = openb(options.trace, options.claims)
    elif options.size is None:
        parser.error(f"{options.name} needs a size")
    elif options.name == "busy":
        if options.size < len(ZONES):
            parser.error(f"busy needs a node in each of {len(ZONES)} zones")
        items = busy(options.size, read_catalog(options.catalog), rng)
    elif options.name in GENERATED:
        items = iter(GENERATED[options.name](options.size, rng).manifests())
    else:
        items = (PENDING_ONLY | OF_TENANTS)[options.name](options.size, rng)
    write_list(items, sys.stdout)
