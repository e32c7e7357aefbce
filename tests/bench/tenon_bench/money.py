"""Measure what commitments and the risk of Spot do to a plan and to a bill, and print Markdown tables.

speed   the time to plan `services 10000` with ten commitments and with none
plan    `waves` with a Savings Plan for its trough: stated, ignored, and as a flat discount
spot    `waves` in a Spot market of unequal pools, at several values of `interruptionCost`
"""

import argparse
import random
from statistics import median

from . import Json
from .arguments import new_parser, positive
from .catalog import read_catalog
from .demand import HOUR, Load, samples
from .loads import waves
from .manifests import allow, of_kind, services, with_spec
from .measure import add_tenon_argument, open_bench
from .report import excess, figure, print_header, print_machine, print_row, ratio
from .tenon import Tenon

CAPACITY_TYPE = "karpenter.sh/capacity-type"
DISCOUNT_PERCENT = 28
REPEATS = 9
TABLES = ("speed", "plan", "spot")


def resource(kind: str, name: str, **spec: object) -> Json:
    return {"apiVersion": "tenon.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def compute_plan(name: str, dollars: float) -> Json:
    return resource(
        "Commitment", name, type="ComputeSavingsPlan", dollarsPerHour=dollars, discountPercent=DISCOUNT_PERCENT
    )


def ten_commitments() -> list[Json]:
    """They cover about half of `services 10000`."""
    reserved = [
        resource("Commitment", f"reserved-{index}", type="ReservedInstance", count=20, dollarsPerHour=10, **fields)
        for index, fields in enumerate(
            [
                {"instanceType": "m6i.4xlarge"},
                {"instanceType": "c6i.4xlarge"},
                {"instanceType": "m5.4xlarge", "zone": "us-east-1a"},
                {"instanceType": "r6i.4xlarge", "zone": "us-east-1b"},
            ]
        )
    ]
    families = [
        resource("Commitment", family, type="InstanceSavingsPlan", family=family, dollarsPerHour=15, discountPercent=37)
        for family in ("m6a", "c6a", "r6a", "m7i")
    ]
    return [*reserved, *families, compute_plan("compute-1", 40), compute_plan("compute-2", 40)]


def print_speed(tenon: Tenon, seed: int) -> None:
    items = list(services(10_000, random.Random(seed)))
    runs = [
        [tenon.ask("plan", items + commitments)["timings"]["solveMs"] for commitments in ([], ten_commitments())]
        for _ in range(REPEATS)
    ]
    plain, committed = (median(times) for times in zip(*runs, strict=True))
    print_row(f"services 10,000, seed {seed}", figure(plain), figure(committed), ratio(committed, plain))


def with_spot(item: Json) -> Json:
    if item["kind"] != "NodePool":
        return item
    template = item["spec"]["template"]
    others = [it for it in template["spec"]["requirements"] if it["key"] != CAPACITY_TYPE]
    requirements = [*others, allow(CAPACITY_TYPE, ["on-demand", "spot"])]
    return with_spec(item, template=with_spec(template, requirements=requirements))


def partly_spot(load: Load) -> list[Json]:
    """Every third Deployment must still be on demand."""
    pinned = of_kind("Deployment", load.items)[::3]

    def pin(item: Json) -> Json:
        template = with_spec(item["spec"]["template"], nodeSelector={CAPACITY_TYPE: "on-demand"})
        return with_spec(item, template=template)

    return [pin(item) if item in pinned else with_spot(item) for item in load.manifests()]


def least_real_bill(result: Json, prices: dict[str, float], known_discount: float, covered: float) -> float:
    """For a run that was not told of the plan, as if its unused hours could be saved for the peaks."""
    types = result["instanceTypes"].items()
    listed = sum(prices[name] * usage.get("on-demand", {}).get("nodeHours", 0) for name, usage in types)
    other_costs = result["bill"] - listed * (1 - known_discount)
    return float(other_costs + covered * (1 - DISCOUNT_PERCENT / 100) + max(0, listed - covered))


def print_plan(tenon: Tenon, load: Load, title: str) -> None:
    prices = {it.name: it.price for it in read_catalog(tenon.catalog)}
    hours, discount = load.duration() / HOUR, DISCOUNT_PERCENT / 100
    trough = min(tenon.fresh_cost(items) for items in samples(load))
    config = {"discounts": [{"capacityTypes": ["on-demand"], "percent": DISCOUNT_PERCENT}]}
    flat_discount = resource("PlatformPolicy", "flat", module="builtin:pricing", config=config)
    for pool, items in (("on-demand", load.manifests()), ("partly Spot", partly_spot(load))):
        stated = tenon.ask("simulate", [*items, compute_plan("plan", trough * (1 - discount))])["bill"]
        ignored = least_real_bill(tenon.ask("simulate", items), prices, 0, trough * hours)
        flat = least_real_bill(tenon.ask("simulate", [*items, flat_discount]), prices, discount, trough * hours)
        bills = [f"{bill / hours:.2f}" for bill in (stated, ignored, flat)]
        print_row(f"{title}, {pool}", *bills, f"{excess(stated, ignored)}, {excess(stated, flat)}")


def print_spot(tenon: Tenon, load: Load, title: str, seed: int) -> None:
    market = with_spec(load.scenario, spotLifetime="96h", spotSpread=30)
    for cost in (0, 0.05, 1):
        disruption = {"interruptionCost": cost}
        items = [with_spec(it, disruption=disruption) if it["kind"] == "NodePool" else it for it in load.items]
        result = tenon.ask("simulate", [*map(with_spot, items), market], "--seed", str(seed))
        pods = result["interrupted"] + result["lost"]
        counts = [f"{count:,}" for count in (result["interruptions"], pods, result["evictions"])]
        print_row(title, str(cost), f"{result['bill'] / (load.duration() / HOUR):.2f}", *counts)


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", default=TABLES, help="default: all")
    parser.add_argument("--size", type=positive, default=1000, metavar="PODS", help="of waves; default: 1000")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], metavar="SEED", help="default: 1")
    add_tenon_argument(parser)
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    loads = {seed: waves(options.size, random.Random(seed)) for seed in options.seeds}
    with open_bench(options) as bench:
        tenon = Tenon(bench.tenon, bench.catalog)
        print_machine(bench.tenon)
        if "speed" in options.only:
            print_header("Workload", "No commitment, ms", "Ten commitments, ms", "Ratio")
            for seed in options.seeds:
                print_speed(tenon, seed)
        if "plan" in options.only:
            print_header("Load", "Stated, $/hour", "Ignored", "Flat discount", "Stated against each")
            for seed, load in loads.items():
                print_plan(tenon, load, f"waves {options.size:,}, seed {seed}")
        if "spot" in options.only:
            print_header("Load", "`interruptionCost`", "$/hour", "Interruptions", "Interrupted pods", "Evictions")
            for seed, load in loads.items():
                print_spot(tenon, load, f"waves {options.size:,}, seed {seed}", seed)
