"""Put one controller through the duel's load, on a control plane of its own."""

import copy
import json
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from . import Json, kwok
from .catalog import InstanceType
from .control_plane import Api, ControlPlane, free_port
from .duel_load import DuelLoad, Step
from .manifests import as_list, of_kind
from .measure import StepError, capture, catalog_flag
from .tally import Tally
from .tenon import Tenon

CONTROLLER = "controller"
WARM_UP_SECONDS = 15


def start_tenon(plane: ControlPlane, load: DuelLoad, tenon: Tenon) -> None:
    plane.install(capture([tenon.program, "crds"]))
    node_class, pool = copy.deepcopy(of_kind("EC2NodeClass", load.fixtures) + of_kind("NodePool", load.fixtures))
    pool["spec"]["template"]["spec"]["nodeClassRef"]["group"] = "tenon.dev"
    plane.apply(as_list(item | {"apiVersion": "tenon.dev/v1"} for item in (node_class, pool)))
    flags = [*tenon.instant_flag("run"), *catalog_flag(tenon.catalog)]
    plane.start(CONTROLLER, [tenon.program, "run", "--cloud", "sim", *flags])


def start_karpenter(
    plane: ControlPlane, load: DuelLoad, program: Path, crds: list[Path], catalog: list[InstanceType]
) -> None:
    plane.install("\n---\n".join(path.read_text() for path in crds))
    plane.apply(as_list(kwok.class_and_pool(*of_kind("NodePool", load.fixtures))))
    (plane.folder / "types.json").write_text(json.dumps(kwok.instance_types(catalog)))
    ports = [f"--metrics-port={free_port()}", f"--health-probe-port={free_port()}"]
    plane.start(CONTROLLER, [program, "--disable-leader-election", "--instance-types-file-path=types.json", *ports])


def apply_fixtures(plane: ControlPlane, load: DuelLoad) -> None:
    teams = sorted({step.app["metadata"]["namespace"] for step in load.steps})
    namespaces: list[Json] = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in teams]
    daemons, budgets = of_kind("DaemonSet", load.fixtures), of_kind("PodDisruptionBudget", load.fixtures)
    plane.apply(as_list(namespaces + daemons + budgets))


def take(step: Step, api: Api) -> None:
    meta = step.app["metadata"]
    path = f"/apis/apps/v1/namespaces/{meta['namespace']}/deployments"
    if step.creates:
        api.write("POST", path, step.app)
    else:
        api.write("PATCH", f"{path}/{meta['name']}", {"spec": {"replicas": step.replicas}})


def usage(pid: int) -> Json:
    """Nothing on a system without /proc."""
    folder = Path(f"/proc/{pid}")
    if not folder.exists():
        return {}
    user, system = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
    peak_kib = (folder / "status").read_text().partition("VmHWM:")[2].split()[0]
    return {"cpuSeconds": (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"), "peakMiB": int(peak_kib) >> 10}


class Observer:
    """Follows Nodes and pods in the background. A failure there spoils the figures, so `check` raises it."""

    def __init__(self, api: Api, tally: Tally, start: float, plays_kubelet: bool) -> None:
        self.api, self.tally, self.start = api, tally, start
        self.kubelets = ThreadPoolExecutor(8) if plays_kubelet else None
        self.failures: queue.SimpleQueue[BaseException] = queue.SimpleQueue()
        self.lock = threading.Lock()
        self.stopped = False
        for path, count in [("/api/v1/nodes", tally.node), ("/api/v1/pods", tally.pod)]:
            threading.Thread(target=self.follow, args=(path, count), daemon=True).start()

    def follow(self, path: str, count: Callable[[float, str, Json], None]) -> None:
        try:
            for change, item in self.api.watch(path):
                with self.lock:
                    if self.stopped:
                        return
                    count(time.monotonic() - self.start, change, item)
                    if self.kubelets:
                        self.kubelets.submit(kwok.play_kubelet, self.api, change, item).add_done_callback(self.note)
        except Exception as failure:
            self.failures.put(failure)

    def note(self, work: Future[None]) -> None:
        if failure := work.exception():
            self.failures.put(failure)

    def check(self) -> None:
        if not self.failures.empty():
            raise StepError(f"could not follow the cluster: {self.failures.get()!r}")

    def stop(self) -> None:
        with self.lock:
            self.stopped = True


def run_load(plane: ControlPlane, load: DuelLoad, catalog: list[InstanceType], plays_kubelet: bool) -> Json:
    start = time.monotonic() + WARM_UP_SECONDS
    tally = Tally({entry.name: entry.price for entry in catalog})
    observer = Observer(plane.api, tally, start, plays_kubelet)

    def wait_until(moment: float) -> None:
        while (left := start + moment - time.monotonic()) > 0:
            plane.check_processes()
            observer.check()
            time.sleep(min(left, 1))

    try:
        for step in load.steps:
            wait_until(step.at)
            take(step, plane.api)
        wait_until(load.seconds)
    finally:
        observer.stop()
    return tally.figures(load.seconds) | usage(plane.processes[CONTROLLER].pid)
