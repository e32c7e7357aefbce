"""Run Tenon and Karpenter's scheduler on the same pods and catalog, and print a Markdown table.

Exits 1 if a plan of Tenon's is invalid or differs between runs.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from .arguments import existing_file, new_parser, positive
from .measure import Bench, Result, add_run_arguments, build_karpenter, capture, medians, open_bench, progress
from .report import figure, print_header, print_row, print_setting, ratio

DEFAULT_WORKLOADS = ["services", "diverse", "karpenter-mix"]
WORKLOADS = [*DEFAULT_WORKLOADS, "unique", "openb"]


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        help=f"any of {', '.join(WORKLOADS)} (default: the first three, and openb with --trace)",
    )
    parser.add_argument("--sizes", type=positive, nargs="+", default=[10_000], metavar="PODS", help="default: 10000")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], metavar="SEED", help="default: 1")
    parser.add_argument("--trace", type=existing_file, metavar="CSV", help="openb_pod_list_default.csv")
    add_run_arguments(parser, repeats=5)
    parser.add_argument("--karpenter-repeats", type=positive, default=1, metavar="N", help="default: 1")
    parser.add_argument(
        "--karpenter-timeout", type=positive, default=1800, metavar="SECONDS", help="for one run (default: 1800)"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.workloads if name not in WORKLOADS]:
        parser.error(f"there is no workload {unknown[0]}; choose from {', '.join(WORKLOADS)}")
    if "openb" in options.workloads and not options.trace:
        parser.error("openb needs --trace")
    options.workloads = options.workloads or DEFAULT_WORKLOADS + (["openb"] if options.trace else [])
    return options


def cases(options: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    """Each case's title, and its arguments to `workload`."""
    for name in options.workloads:
        if name == "openb":
            yield name, [name, "--trace", str(options.trace)]
            continue
        for size in options.sizes:
            for seed in options.seeds:
                title = f"{name} {size:,}" + ("" if options.seeds == [1] else f", seed {seed}")
                yield title, [name, str(size), str(seed)]


def measure_karpenter(bench: Bench, program: Path, options: argparse.Namespace) -> Result:
    runs = []
    for _ in range(options.karpenter_repeats):
        progress("  running Karpenter")
        runs.append(bench.run_karpenter(program, options.karpenter_timeout))
        if runs[-1].timed_out:
            return runs[-1]
    return medians(runs)


def cells(result: Result) -> list[str]:
    if result.timed_out:
        return [f"> {figure(result.solve_ms)}", f"≥ {figure(result.rss_mib)}", "", "", "", "timed out"]
    counts = [f"{result.nodes:,.0f}", f"{result.cost:,.2f}", f"{result.unschedulable:,.0f}"]
    return [figure(result.solve_ms), figure(result.rss_mib), *counts]


def print_case(title: str, tenon: Result, karpenter: Result, verdict: str) -> None:
    time, memory = ratio(karpenter.solve_ms, tenon.solve_ms), ratio(karpenter.rss_mib, tenon.rss_mib)
    print_row(title, "Tenon", *cells(tenon), verdict)
    if karpenter.timed_out:
        print_row("", "Karpenter", *cells(karpenter))
        print_row("", "Karpenter / Tenon", f"> {time}", f"≥ {memory}", "", "", "", "")
    else:
        nodes, cost = ratio(karpenter.nodes, tenon.nodes), ratio(karpenter.cost, tenon.cost)
        print_row("", "Karpenter", *cells(karpenter), "")
        print_row("", "Karpenter / Tenon", time, memory, nodes, cost, "", "")


def main() -> None:
    options = parse_arguments()
    all_ok = True
    with open_bench(options) as bench:
        program = build_karpenter()
        print_setting(bench)
        print(f"- Karpenter: {capture([program, '-version'])}, one worker for each core")
        print(f"- Runs for each median: Tenon {options.repeats}, Karpenter {options.karpenter_repeats}")
        print_header("Workload", "Planner", "Solve ms", "Peak RSS MiB", "Nodes", "$/hour", "Unschedulable", "Plan")
        for title, arguments in cases(options):
            bench.generate(*arguments)
            runs = [bench.run_tenon() for _ in range(options.repeats)]
            verdict = bench.check(runs)
            all_ok &= verdict.ok
            print_case(title, medians(runs), measure_karpenter(bench, program, options), verdict.text)
    sys.exit(0 if all_ok else 1)
