"""Print the headline figures of the plan in a file. A process of its own, because plans can be large."""

import hashlib
import json
import sys
from pathlib import Path


def main() -> None:
    plan = json.loads(Path(sys.argv[1]).read_bytes())
    timings = plan.pop("timings")
    summary = {
        "solveMs": timings["solveMs"],
        "loadMs": timings["loadMs"],
        "nodes": len(plan["launches"]),
        "placed": len(plan["placements"]),
        "unschedulable": len(plan["unschedulable"]),
        "costPerHour": plan["costPerHour"]["after"],
        "digest": hashlib.sha256(json.dumps(plan).encode()).hexdigest(),
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
