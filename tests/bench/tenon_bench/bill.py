"""Simulate loads of different shapes, and print a Markdown table of their bills, evictions and waiting.

waves      three days: most Deployments follow a noisy daily wave, and each rolls out every other day or so
guarded    waves, where every other Deployment has a PodDisruptionBudget
sawtooth   three hours: all Deployments climb for 4 to 8 minutes, and drop at once
daily      three days: HorizontalPodAutoscalers follow a smooth daily curve
jobs       a day: bursts of Jobs beside steady Deployments
rollouts   a day: a third of the Deployments roll out each hour
shrink     a week after the load falls to about a tenth, with PodDisruptionBudgets and without
upgrade    20 days of 30 teams with maintenance windows, with an upgrade and without
trace      three days of the file that --trace names

The ideal repacks every pod for free: it is the mean cost of `tenon plan` for the pods of the moment.
"""

import argparse
import json
import random
import resource
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from . import Json
from .arguments import existing_file, json_object, new_parser, positive
from .demand import DAY, HOUR, Load, count_pods, samples
from .loads import GENERATED
from .manifests import as_list, with_spec
from .measure import StepError, add_tenon_argument, open_bench
from .report import excess, print_header, print_machine, print_row
from .tenon import Tenon
from .traces import read_trace, traced, write_trace

DEFAULT_PODS = {
    "waves": 1000,
    "guarded": 1000,
    "sawtooth": 300,
    "daily": 300,
    "jobs": 300,
    "rollouts": 300,
    "shrink": 240,
    "upgrade": 450,
    "trace": 300,
}
COLUMNS = (
    "Load",
    "$/hour",
    "Ideal $/hour",
    "Above the ideal",
    "Above `idealCost`",
    "Evictions per pod and day",
    "Mean wait s",
    "p99 wait s",
    "CPU s",
    "Notes",
)


@dataclass(frozen=True)
class Ideal:
    dollars_per_hour: float
    pods: float


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help="default: all, but trace only with --trace")
    parser.add_argument("--size", type=positive, metavar="PODS", help="default: each load's own, from 240 to 1000")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], metavar="SEED", help="default: 1")
    parser.add_argument("--trace", type=existing_file, metavar="CSV", help="in the columns of `tenon simulate --trace`")
    parser.add_argument(
        "--disruption",
        type=json_object,
        nargs="+",
        default=[{}],
        metavar="JSON",
        help="""the pool's `disruption`, with a row for each, such as '{"evictionCost": 0}'""",
    )
    add_tenon_argument(parser)
    parser.add_argument("--ideal-tenon", type=existing_file, metavar="PATH", help="plan the ideal with this binary")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each simulation's input and result there")
    options = parser.parse_args()
    if unknown := [name for name in options.loads if name not in DEFAULT_PODS]:
        parser.error(f"there is no load {unknown[0]}; choose from {', '.join(DEFAULT_PODS)}")
    if "trace" in options.loads and not options.trace:
        parser.error("trace needs --trace")
    if options.trace and options.loads and "trace" not in options.loads:
        parser.error("--trace is only for the load trace; name that too")
    options.loads = options.loads or [*GENERATED, *(["trace"] if options.trace else [])]
    return options


def cases(options: argparse.Namespace) -> Iterator[tuple[str, int, int, Load]]:
    """Each load's name, size and seed, and the load."""
    trace = read_trace(options.trace) if options.trace else []
    for name in options.loads:
        size = options.size or DEFAULT_PODS[name]
        for seed in options.seeds:
            rng = random.Random(seed)
            yield name, size, seed, traced(trace, size, rng) if name == "trace" else GENERATED[name](size, rng)


def ideal_of(load: Load, planner: Tenon) -> Ideal:
    planned: dict[str, float] = {}
    costs, pods = [], []
    for items in samples(load):
        key = as_list(items)
        if key not in planned:
            planned[key] = planner.fresh_cost(items)
        costs.append(planned[key])
        pods.append(count_pods(items))
    if not any(pods):
        raise StepError("no pod runs at any moment that the ideal samples; try a larger --size or another seed")
    return Ideal(mean(costs), mean(pods))


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def simulate(tenon: Tenon, load: Load, disruption: Json, stem: Path) -> Json:
    """The simulator's result, with `cpuSeconds` added. The input and the result are left in files named `stem`."""
    items = [with_spec(it, disruption=disruption) if it["kind"] == "NodePool" else it for it in load.manifests()]
    stem.with_suffix(".json").write_text(as_list(items))
    flags: list[str | Path] = []
    if load.trace:
        write_trace(load.trace, stem.with_suffix(".csv"))
        flags = ["--trace", stem.with_suffix(".csv")]
    before = children_cpu_seconds()
    result = tenon.ask("simulate", items, *flags)
    stem.with_suffix(".result").write_text(json.dumps(result))
    return result | {"cpuSeconds": children_cpu_seconds() - before}


def figures(result: Json, ideal: Ideal, seconds: float) -> list[str]:
    """Older binaries give neither an ideal nor a percentile."""
    per_hour = result["cost"] / (seconds / HOUR)
    return [
        f"{per_hour:,.2f}",
        f"{ideal.dollars_per_hour:,.2f}",
        excess(per_hour, ideal.dollars_per_hour),
        excess(result["cost"], result.get("idealCost", 0)),
        f"{result['evictions'] / ideal.pods / (seconds / DAY):.2f}",
        f"{result['pendingSeconds'] / result['pods']:.1f}",
        f"{result['p99PendingSeconds']:.0f}" if "p99PendingSeconds" in result else "n/a",
        f"{result['cpuSeconds']:.1f}",
    ]


def shortfalls(result: Json) -> list[str]:
    """What would make a low bill mean less than it seems to."""
    counts = {
        "pods pending at the end": result["pendingAtEnd"],
        "pods outdated at the end": result.get("outdatedAtEnd", 0),
        "minutes of work lost": round(result.get("lostWorkSeconds", 0) / 60),
        "Jobs failed": result.get("jobsFailed", 0),
        "events missed": result.get("missedEvents", 0),
    }
    return [f"{count:,} {what}" for what, count in counts.items() if count]


def measure(tenon: Tenon, load: Load, ideal: Ideal, disruption: Json, stem: Path) -> list[str]:
    result = simulate(tenon, load, disruption, stem)
    notes = shortfalls(result)
    if load.control:
        words, control = load.control
        reference = simulate(tenon, control, disruption, stem.with_name(f"{stem.name}-control"))
        notes.insert(0, f"{excess(result['cost'], reference['cost'])} against {words}")
    return [*figures(result, ideal, load.duration()), "; ".join(notes)]


def main() -> None:
    options = parse_arguments()
    with open_bench(options) as bench:
        tenon = Tenon(bench.tenon, bench.catalog)
        planner = Tenon(options.ideal_tenon or bench.tenon, bench.catalog)
        folder = (options.keep or bench.scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        loads = list(cases(options))
        print_machine(bench.tenon)
        print_header(*COLUMNS)
        for name, size, seed, load in loads:
            ideal = ideal_of(load, planner)
            for index, disruption in enumerate(options.disruption, start=1):
                title = f"{name} {size:,}, seed {seed}" + (f", `{json.dumps(disruption)}`" if disruption else "")
                print_row(title, *measure(tenon, load, ideal, disruption, folder / f"{name}-{size}-{seed}-{index}"))
