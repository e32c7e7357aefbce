"""Markdown output: tables, numbers, and a description of the machine."""

import os
import platform
from pathlib import Path

from .measure import Bench, capture, execute


def cpu_info(field: str) -> str:
    """A field of the first processor, or nothing on a system that does not tell."""
    try:
        with Path("/proc/cpuinfo").open() as lines:
            return next((line.partition(":")[2].strip() for line in lines if line.startswith(field)), "")
    except OSError:
        return ""


def print_machine(tenon: Path) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    print(f"- Hardware: {cpu_info('model name') or platform.machine()}, {cores} cores, {memory:.0f} GiB")
    print(f"- System: {platform.system()} {platform.release()}, load average {os.getloadavg()[0]:.2f} at the start")
    overrides = [f"{name}={os.environ[name]}" for name in ("TENON_SIMD", "TENON_THREADS") if name in os.environ]
    print(f"- Tenon: {', '.join([capture([tenon, '--version']), *overrides])}")


def print_setting(bench: Bench) -> None:
    print_machine(bench.tenon)
    print(f"- Peak RSS cannot read below {execute(['true'], bench.output):.0f} MiB, that of the measuring process")


def print_header(*titles: str) -> None:
    """Start a table whose first and last columns are text, and the rest numbers."""
    print()
    print_row(*titles)
    print_row("---", *["--:"] * (len(titles) - 2), "---")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def figure(value: float) -> str:
    """At least three significant digits, for values from 1 up."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def ratio(numerator: float, denominator: float) -> str:
    return f"{figure(numerator / denominator)}x" if denominator else "n/a"


def excess(value: float, reference: float) -> str:
    return f"{value / reference - 1:+.1%}" if reference else "n/a"
