"""Run Tenon's operator and Karpenter's controller through the same seeded load, each on a real control plane.

The Deployments arrive over a minute, scale up and down until the fifth, and then shrink to about half. Both
controllers get the same catalog, pool and 5 s boot, and their default disruption settings.

tenon, karpenter   run one controller, and print a line of JSON
simulator          gives the load to `tenon simulate`, and prints the means of several runs in the same terms
all                runs both controllers at once, so that they share the machine's noise, and then the simulator,
                   and prints a Markdown table with the ratios
"""

import argparse
import json
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from typing import Any

from . import BENCH, Json, arena
from .arguments import existing_file, new_parser, positive
from .catalog import read_catalog
from .control_plane import control_plane
from .demand import HOUR
from .duel_load import FALL, DuelLoad
from .measure import Command, StepError, add_tenon_argument, open_bench, progress
from .report import excess, print_header, print_machine, print_row
from .tenon import Tenon

SIMULATOR_RUNS = 5
FIGURES = {
    "Mean $/hour": "meanPerHour",
    "$/hour at the end": "endPerHour",
    "Evictions": "evictions",
    "Nodes launched": "launched",
    "Mean wait s": "waitSeconds.mean",
    "p99 wait s": "waitSeconds.p99",
    "Longest wait s": "waitSeconds.max",
    "Pods pending at the end": "pendingAtEnd",
    "CPU s": "cpuSeconds",
    "Peak RSS MiB": "peakMiB",
}


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__)
    parser.add_argument("side", choices=["tenon", "karpenter", "simulator", "all"])
    parser.add_argument("pods", type=positive)
    parser.add_argument("seed", type=int, nargs="?", default=1, help="default: 1")
    parser.add_argument(
        "kind", choices=["services", "guarded"], nargs="?", default="services", help="guarded adds PodDisruptionBudgets"
    )
    parser.add_argument("--settle", type=positive, default=600, metavar="SECONDS", help="after the fall (default: 600)")
    add_tenon_argument(parser)
    parser.add_argument("--karpenter", type=existing_file, metavar="PATH", help="the binary of its kwok provider")
    parser.add_argument(
        "--karpenter-crds", type=existing_file, nargs="+", metavar="YAML", help="its CRDs, with that of KWOKNodeClass"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the controllers' logs there")
    options = parser.parse_args()
    if options.side in ("karpenter", "all") and not (options.karpenter and options.karpenter_crds):
        parser.error(f"{options.side} needs --karpenter and --karpenter-crds; see tests/bench/README.md")
    return options


def real_side(options: argparse.Namespace, load: DuelLoad, tenon: Tenon, scratch: Path) -> Json:
    catalog = read_catalog(tenon.catalog)
    fresh = {"peak": tenon.fresh_cost(load.before(FALL)), "end": tenon.fresh_cost(load.before(load.seconds))}
    with control_plane(scratch) as plane:
        arena.apply_fixtures(plane, load)
        if options.side == "karpenter":
            arena.start_karpenter(plane, load, options.karpenter, options.karpenter_crds, catalog)
        else:
            arena.start_tenon(plane, load, tenon)
        try:
            figures = arena.run_load(plane, load, catalog, plays_kubelet=options.side == "karpenter")
        finally:
            if options.keep:
                shutil.copy(plane.log(arena.CONTROLLER), options.keep / f"{options.side}.log")
    return {"side": options.side, "freshPlan": fresh, **figures}


def in_duel_terms(runs: list[Json], seconds: int) -> Json:
    """The means of the simulator's results. Older binaries give no percentile."""

    def mean_of(key: str) -> float:
        return float(mean(run[key] for run in runs))

    # The duel counts the pods that replace evicted ones.
    pods = mean_of("pods") + mean_of("evictions")
    waits = {"mean": mean_of("pendingSeconds") / pods, "max": mean_of("longestPendingSeconds")}
    if "p99PendingSeconds" in runs[0]:
        waits["p99"] = mean_of("p99PendingSeconds")
    return {
        "side": "simulator",
        "meanPerHour": round(mean_of("cost") * HOUR / seconds, 2),
        "evictions": round(mean_of("evictions"), 1),
        "launched": round(mean_of("launches"), 1),
        "pods": round(pods, 1),
        "pendingAtEnd": round(mean_of("pendingAtEnd"), 1),
        "waitSeconds": {name: round(value, 1) for name, value in waits.items()},
        "runs": [{"meanPerHour": round(it["cost"] * HOUR / seconds, 2), "evictions": it["evictions"]} for it in runs],
    }


def simulated_side(load: DuelLoad, tenon: Tenon) -> Json:
    """One run would not do, since kube-scheduler breaks ties at random."""
    items, instant = load.for_simulator(), tenon.instant_flag("simulate")
    runs = [tenon.ask("simulate", items, f"--seed={run + 1}", *instant) for run in range(SIMULATOR_RUNS)]
    return in_duel_terms(runs, load.seconds)


def both_real_sides(options: argparse.Namespace, tenon: Tenon) -> list[Json]:
    """Each is a process of its own, so that following one cluster never delays the other."""
    arguments = [str(options.pods), str(options.seed), options.kind, f"--settle={options.settle}"]
    arguments += [f"--tenon={tenon.program}", f"--catalog={tenon.catalog}", f"--karpenter={options.karpenter}"]
    arguments += ["--karpenter-crds", *map(str, options.karpenter_crds)]
    if options.keep:
        arguments.append(f"--keep={options.keep}")
    with ExitStack() as stack:
        sides = {}
        for side in ("tenon", "karpenter"):
            command: Command = [sys.executable, BENCH / "duel", side, *arguments]
            sides[side] = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(sides[side].terminate)
        # Asking each in turn ends the duel as soon as either fails.
        lines: dict[str, bytes] = {}
        while running := [side for side in sides if side not in lines]:
            for side in running:
                try:
                    lines[side] = sides[side].communicate(timeout=1)[0]
                except subprocess.TimeoutExpired:
                    continue
                if sides[side].returncode:
                    raise StepError(f"the side {side} ended with status {sides[side].returncode}")
        return [json.loads(lines[side]) for side in sides]


def look_up(side: Json, path: str) -> Any:
    group, _, key = path.rpartition(".")
    return (side[group] if group else side).get(key)


def rows(tenon: Json, karpenter: Json, simulator: Json) -> list[list[str]]:
    table = []
    for title, path in FIGURES.items():
        ours, theirs, simulated = (look_up(side, path) for side in (tenon, karpenter, simulator))
        if ours is not None:
            against_karpenter = f"{ours / theirs:.2f}x" if theirs else "n/a"
            likeness = ["", ""] if simulated is None else [f"{simulated:g}", excess(simulated, ours)]
            table.append([title, f"{ours:g}", f"{theirs:g}", against_karpenter, *likeness])
    return table


def compare_all(options: argparse.Namespace, load: DuelLoad, tenon: Tenon) -> None:
    print_machine(tenon.program)
    print(f"- Load: {options.kind} {options.pods:,}, seed {options.seed}, {load.seconds / 60:g} minutes", flush=True)
    sides = [*both_real_sides(options, tenon), simulated_side(load, tenon)]
    for side in sides:
        progress(json.dumps(side))
    print("- A fresh plan: ${peak:.2f} an hour before the fall, and ${end:.2f} after".format(**sides[0]["freshPlan"]))
    print_header("Figure", "Tenon", "Karpenter", "Tenon / Karpenter", "Simulator", "Simulator against Tenon")
    for row in rows(*sides):
        print_row(*row)


def leave(number: int, _frame: object) -> None:
    """Unwind, so that no control plane is left running. A second signal must not cut that short."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    sys.exit(128 + number)


def main() -> None:
    options = parse_arguments()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, leave)
    load = DuelLoad.draw(options.kind, options.pods, options.seed, options.settle)
    with open_bench(options) as bench:
        tenon = Tenon(bench.tenon, bench.catalog)
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
        if options.side == "all":
            compare_all(options, load, tenon)
        elif options.side == "simulator":
            print(json.dumps(simulated_side(load, tenon)))
        else:
            print(json.dumps(real_side(options, load, tenon, bench.scratch)))
