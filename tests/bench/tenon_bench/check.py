"""Check the JSON of `tenon plan` for a file printed by `workload`, and print the plan's cost.

Exits 1 with the first faults when the plan loses a pod, overfills a node or breaks a constraint.
`orderDependentRules` counts the rules that could be checked only in part.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator

from . import HOST, Json
from .arguments import existing_file, new_parser
from .catalog import RESOURCES, Amounts, fits
from .cluster import Cluster, Label, Pod, Rule, load


def overflows(pods: list[Pod], rooms: dict[str, Amounts]) -> Iterator[str]:
    used = [sum(pod.requests[index] for pod in pods) for index in range(len(RESOURCES))]
    for name, room in rooms.items():
        for resource, need, offered in zip(RESOURCES, used, room, strict=True):
            if need > offered:
                yield f"{name} has room for {offered} {resource}, not {need}"


def launch_faults(launch: Json, cluster: Cluster) -> Iterator[str]:
    kind = cluster.types.get(launch["instanceType"])
    if kind is None or launch["zone"] not in kind.zones or launch["capacityType"] != "on-demand":
        yield f"the pool has no {launch['capacityType']} {launch['instanceType']} in {launch['zone']}"
        return
    if (launch["nodePool"], launch["launcher"]) != ("default", "ec2"):
        yield f"there is no {launch['launcher']} pool {launch['nodePool']}"
    if abs(launch["pricePerHour"] - kind.price) > 1e-5:
        yield f"{kind.name} costs {kind.price}, not {launch['pricePerHour']}"
    rooms = {}
    for name in [kind.name, *launch["alternatives"]]:
        if name in cluster.types and launch["zone"] in cluster.types[name].zones:
            rooms[name] = cluster.types[name].room
        else:
            yield f"the pool has no {name} in {launch['zone']}"
    yield from overflows([cluster.pending[name] for name in launch["pods"]], rooms)


def order_dependent_rules(cluster: Cluster) -> set[Rule]:
    """The rules whose pods are not exactly the pods that they select.

    Whether such a rule holds depends on the order in which pods are bound, which a plan does not give.
    """
    pods = [*cluster.pending.values(), *(pod for node in cluster.nodes.values() for pod in node.pods)]
    selected: Counter[Label] = Counter(label for pod in pods for label in pod.labels)
    carriers = Counter(rule for pod in pods for rule in pod.rules)
    both = Counter(rule for pod in pods for rule in pod.own_rules())
    return {rule for rule in carriers if not carriers[rule] == both[rule] == selected[rule.selector]}


def topology_faults(nodes: list[tuple[str, list[Pod]]], cluster: Cluster) -> Iterator[str]:
    """Count, for each rule, the pods that both carry and match it, given each node's zone and pods.

    A new node is always an empty hostname domain, so hostname spread caps a node at maxSkew. That cap and
    anti-affinity hold among these pods in any order; zone spread and affinity are skipped if order matters.
    """
    counts: defaultdict[Rule, Counter[int | str]] = defaultdict(Counter)
    for index, (zone, pods) in enumerate(nodes):
        for pod in pods:
            for rule in pod.own_rules():
                counts[rule][index if rule.key == HOST else zone] += 1
    order_dependent = order_dependent_rules(cluster)
    for rule, domains in counts.items():
        most = max(domains.values())
        if rule.kind == "podAntiAffinity":
            broken = most > 1
        elif rule.kind == "spread" and rule.key == HOST:
            broken = most > rule.max_skew
        elif rule in order_dependent:
            continue
        elif rule.kind == "spread":
            broken = most - min(domains[zone] for zone in cluster.zones) > rule.max_skew
        else:
            broken = len(domains) > 1
        if broken:
            namespace, key, value = rule.selector
            yield f"{key}={value} in {namespace} breaks its {rule.kind} on {rule.key}"


def faults(plan: Json, cluster: Cluster) -> Iterator[str]:
    launches, pending = plan["launches"], cluster.pending
    seen = Counter(name for launch in launches for name in launch["pods"])
    seen.update(entry["pod"] for entry in plan["placements"] + plan["unschedulable"])
    if miscounted := [name for name in seen.keys() | pending.keys() if seen[name] != 1 or name not in pending]:
        yield f"{len(miscounted)} pods are missing, unknown or listed twice, such as {min(miscounted)}"
        return
    if unknown := {placement["node"] for placement in plan["placements"]} - cluster.nodes.keys():
        yield f"pods are placed on {len(unknown)} unknown nodes, such as {min(unknown)}"
        return
    if plan["disruptions"]:
        yield "the workload has no node that may be disrupted"
    if len({launch["name"] for launch in launches}) != len(launches):
        yield "two launches have the same name"
    before = plan["costPerHour"]["before"] if cluster.nodes else 0
    if abs(plan["costPerHour"]["after"] - before - sum(launch["pricePerHour"] for launch in launches)) > 0.01:
        yield "costPerHour does not grow by the sum of the launches"
    for entry in plan["unschedulable"]:
        if any(fits(pending[entry["pod"]].requests, kind.room) for kind in cluster.types.values()):
            yield f"{entry['pod']} is called unschedulable but fits an instance type"
    for launch in launches:
        yield from (f"{launch['name']}: {fault}" for fault in launch_faults(launch, cluster))

    held = {name: list(node.pods) for name, node in cluster.nodes.items()}
    for placement in plan["placements"]:
        held[placement["node"]].append(pending[placement["pod"]])
    for name, node in cluster.nodes.items():
        yield from overflows(held[name], {name: node.room})
    old = [(node.zone, held[name]) for name, node in cluster.nodes.items()]
    new = [(launch["zone"], [pending[name] for name in launch["pods"]]) for launch in launches]
    yield from topology_faults(old + new, cluster)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("workload", type=existing_file)
    parser.add_argument("plan", type=existing_file)
    options = parser.parse_args()

    cluster = load(options.workload, options.catalog)
    plan = json.loads(options.plan.read_bytes())
    if found := list(faults(plan, cluster)):
        sys.exit("\n".join([*found[:10], f"invalid plan: {len(found)} faults, first: {found[0]}"]))
    cost = sum(cluster.types[launch["instanceType"]].price for launch in plan["launches"])
    summary = {
        "pods": len(cluster.pending),
        "nodes": len(plan["launches"]),
        "costPerHour": round(cost, 4),
        "orderDependentRules": len(order_dependent_rules(cluster)),
    }
    print(json.dumps(summary))
