"""Print a cost per hour that no valid plan for a `workload` file can go below. Needs scipy.

The bound is a linear programme: nodes may be fractional and zones are ignored, but each instance
type's resources, the whole pods of one shape that fit it, and hostname rules are respected. With
too many shapes for that, the nodes need only cover the pods' total requests.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from scipy.optimize import linprog  # type: ignore[import-not-found, import-untyped, unused-ignore]
from scipy.sparse import coo_array  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import HOST
from .arguments import existing_file, new_parser
from .catalog import RESOURCES, Amounts, InstanceType, fits
from .cluster import Cluster, Rule, load

MOST_SHAPES = 900

Shape = tuple[Amounts, tuple[Rule, ...]]
Row = dict[int, float]  # coefficients by column


def undominated(types: Iterable[InstanceType]) -> list[InstanceType]:
    kept: list[InstanceType] = []
    for kind in sorted(types, key=lambda kind: (kind.price, [-room for room in kind.room])):
        if not any(fits(kind.room, other.room) for other in kept):
            kept.append(kind)
    return kept


def minimise(costs: list[float], rows: list[tuple[Row, float]]) -> float:
    """The least cost of non-negative columns that keep each row's sum at or below its limit."""
    values = [value for row, _ in rows for value in row.values()]
    row_indices = [index for index, (row, _) in enumerate(rows) for _ in row]
    columns = [column for row, _ in rows for column in row]
    matrix = coo_array((values, (row_indices, columns)), shape=(len(rows), len(costs)))
    result = linprog(costs, A_ub=matrix, b_ub=[limit for _, limit in rows])
    if not result.success:
        sys.exit(result.message)
    return float(result.fun)


def bound_by_shape(shapes: Counter[Shape], types: list[InstanceType]) -> float:
    """Columns count the nodes of each type, and the pods of each shape on each type."""
    costs: list[float] = []
    limits: list[Row] = []
    demands: defaultdict[Shape, Row] = defaultdict(dict)
    for kind in types:
        nodes = len(costs)
        costs.append(kind.price)
        shared: defaultdict[int | Rule, Row] = defaultdict(dict)
        for shape in shapes:
            requests, rules = shape
            fit = min(room // need for room, need in zip(kind.room, requests, strict=True) if need)
            if fit < 1:
                continue
            column = len(costs)
            costs.append(0.0)
            demands[shape][column] = -1.0
            limits.append({column: 1 / fit, nodes: -1.0})
            for resource, need in enumerate(requests):
                if need:
                    shared[resource][column] = need / kind.room[resource]
            for rule in rules:
                shared[rule][column] = 1 / max(rule.max_skew, 1)
        limits += [row | {nodes: -1.0} for row in shared.values()]
    return minimise(costs, [(row, 0.0) for row in limits] + [(row, -shapes[shape]) for shape, row in demands.items()])


def bound_by_totals(shapes: Counter[Shape], types: list[InstanceType]) -> float:
    rows: list[tuple[Row, float]] = []
    for resource in range(len(RESOURCES)):
        if total := sum(requests[resource] * count for (requests, _), count in shapes.items()):
            unit = max(kind.room[resource] for kind in types)  # Bytes would upset the solver's tolerances.
            row = {column: -kind.room[resource] / unit for column, kind in enumerate(types)}
            rows.append((row, -total / unit))
    return minimise([kind.price for kind in types], rows)


def bound(cluster: Cluster) -> float:
    types = undominated(cluster.types.values())
    largest_first = types[::-1]
    shapes = Counter(
        (pod.requests, tuple(rule for rule in pod.own_rules() if rule.key == HOST and rule.kind != "podAffinity"))
        for pod in cluster.pending.values()
        if any(fits(pod.requests, kind.room) for kind in largest_first)
    )
    if not shapes:
        return 0.0
    return bound_by_shape(shapes, types) if len(shapes) <= MOST_SHAPES else bound_by_totals(shapes, types)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("workload", type=existing_file)
    options = parser.parse_args()

    cluster = load(options.workload, options.catalog)
    if cluster.nodes:
        parser.error("the bound is for workloads without running nodes")
    print(f"{bound(cluster):.4f}")
