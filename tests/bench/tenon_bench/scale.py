"""Measure Tenon alone, and print Markdown tables.

growth    services and unique at each of --sizes
busy      1,000 pending pods against a running cluster of --nodes
tenants   100 teams' own filters against one that they share, and 200 tainted pools against 20
kernels   each SIMD kernel that this processor has, on one thread and on two

Exits 1 if a plan is invalid, or differs between runs, kernels or thread counts.
"""

import argparse
import importlib.util
import math
import sys

from .arguments import new_parser, positive
from .measure import Bench, Result, add_run_arguments, medians, open_bench
from .report import cpu_info, figure, print_header, print_row, print_setting, ratio

KERNEL_FLAGS = {"scalar": set(), "avx2": {"avx2"}, "avx512": {"avx512f"}}


def per_tenfold(smaller: tuple[int, Result], larger: tuple[int, Result]) -> str:
    """How much longer ten times the pods take, from two sizes that need not be tenfold apart."""
    exponent = 1 / math.log10(larger[0] / smaller[0])
    return ratio((larger[1].solve_ms / smaller[1].solve_ms) ** exponent, 1) if smaller[1].solve_ms else "n/a"


def growth(bench: Bench, options: argparse.Namespace) -> bool:
    bound_titles = ["Bound $/hour", "Above bound"] if options.bound else []
    print_header(
        "Workload", "Solve ms", "Per tenfold", "Load ms", "Peak RSS MiB", "Nodes", "$/hour", *bound_titles, "Plan"
    )
    all_ok = True
    for name in ("services", "unique"):
        previous = None
        for size in sorted(set(options.sizes)):
            bench.generate(name, str(size), str(options.seed))
            runs = [bench.run_tenon() for _ in range(options.repeats)]
            result, verdict = medians(runs), bench.check(runs)
            cells = [
                figure(result.solve_ms),
                per_tenfold(previous, (size, result)) if previous else "",
                figure(result.load_ms),
                figure(result.rss_mib),
                f"{result.nodes:,.0f}",
                f"{result.cost:,.2f}",
            ]
            if options.bound:
                bound = bench.bound()
                cells += [f"{bound:,.2f}", f"{result.cost / bound - 1:.2%}"]
            print_row(f"{name} {size:,}", *cells, verdict.text)
            previous = (size, result)
            all_ok &= verdict.ok
    return all_ok


def busy(bench: Bench, options: argparse.Namespace) -> bool:
    print_header("Workload", "Solve ms", "Load ms", "Peak RSS MiB", "Pods on running nodes", "New nodes", "Plan")
    bench.generate("busy", str(options.nodes), str(options.seed))
    runs = [bench.run_tenon() for _ in range(options.repeats)]
    result, verdict = medians(runs), bench.check(runs)
    cells = [figure(result.solve_ms), figure(result.load_ms), figure(result.rss_mib)]
    print_row(f"busy {options.nodes:,}", *cells, f"{result.placed:,.0f}", f"{result.nodes:,.0f}", verdict.text)
    return verdict.ok


def tenants(bench: Bench, options: argparse.Namespace) -> bool:
    print_header("Workload", "Solve ms", "Against the first", "Peak RSS MiB", "Against the first", "$/hour", "Plan")
    all_ok = True
    for name, sizes in (("filters", (1, 100)), ("pools", (20, 200))):
        first = None
        for size in sizes:
            bench.generate(name, str(size), str(options.seed))
            runs = [bench.run_tenon() for _ in range(options.repeats)]
            result = medians(runs)
            first = first or result
            # `check-plan` knows neither policies nor taints.
            ok = not result.unschedulable and len({run.digest for run in runs}) == 1
            time = figure(result.solve_ms), ratio(result.solve_ms, first.solve_ms)
            memory = figure(result.rss_mib), ratio(result.rss_mib, first.rss_mib)
            verdict = "has every pod" if ok else "**lacks pods, or differs between runs**"
            print_row(f"{name} {size}", *time, *memory, f"{result.cost:,.2f}", verdict)
            all_ok &= ok
    return all_ok


def kernels(bench: Bench, options: argparse.Namespace) -> bool:
    flags = set(cpu_info("flags").split())
    present = [kernel for kernel, needed in KERNEL_FLAGS.items() if needed <= flags]
    settings = [(kernel, threads) for kernel in present for threads in ("1", "2")]
    print_header("Workload", "Kernel", "Threads", "Solve ms", "Speed-up", "Plan")
    all_ok = True
    for name in ("services", "diverse", "unique"):
        bench.generate(name, str(options.kernel_size), str(options.seed))
        runs: dict[tuple[str, str], list[Result]] = {setting: [] for setting in settings}
        for _ in range(options.repeats):  # In turns, so that a slow spell of the machine is shared.
            for kernel, threads in settings:
                runs[kernel, threads].append(bench.run_tenon({"TENON_SIMD": kernel, "TENON_THREADS": threads}))
        verdict = bench.check([run for setting in settings for run in runs[setting]])
        baseline = medians(runs["scalar", "1"]).solve_ms
        for setting in settings:
            time = medians(runs[setting]).solve_ms
            print_row(f"{name} {options.kernel_size:,}", *setting, figure(time), ratio(baseline, time), verdict.text)
        all_ok &= verdict.ok
    if absent := [kernel for kernel in KERNEL_FLAGS if kernel not in present]:
        print(f"\nNot on this processor: {', '.join(absent)}.")
    return all_ok


SECTIONS = {"growth": growth, "busy": busy, "tenants": tenants, "kernels": kernels}


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument(
        "--sizes",
        type=positive,
        nargs="+",
        default=[1_000, 10_000, 100_000, 1_000_000],
        metavar="PODS",
        help="for growth (default: 1000 10000 100000 1000000)",
    )
    parser.add_argument("--nodes", type=positive, default=5_000, help="for busy (default: 5000)")
    parser.add_argument("--kernel-size", type=positive, default=10_000, metavar="PODS", help="default: 10000")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--bound", action="store_true", help="add the lower bound on cost to growth; needs scipy")
    add_run_arguments(parser, repeats=5)
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}; choose from {', '.join(SECTIONS)}")
    if options.bound and importlib.util.find_spec("scipy") is None:
        parser.error("--bound needs scipy: pip install scipy")

    with open_bench(options) as bench:
        print_setting(bench)
        print(f"- Runs for each median: {options.repeats}; seed {options.seed}")
        outcomes = [SECTIONS[name](bench, options) for name in options.sections or SECTIONS]
    sys.exit(0 if all(outcomes) else 1)
