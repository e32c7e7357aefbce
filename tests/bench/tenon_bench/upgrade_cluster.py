"""Install a release's chart, run its operator as the chart's ServiceAccount, and follow what it does."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from . import ROOT, Json
from .control_plane import ControlPlane, program
from .manifests import as_list
from .measure import Command, StepError
from .upgrade_objects import MODULE, NAMESPACES
from .upgrade_view import View

NAMESPACE = "tenon"
PATIENCE_SECONDS = 90
# The operator runs outside the cluster, so the chart's Deployment must ask for no pods.
VALUES = "--set=cloud=sim,replicas=0"


class Cluster:
    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.operator = ""
        # Since the operator started, for what does not last until a check looks.
        self.seen_claims: set[str] = set()
        self.seen_drifted: set[str] = set()
        modules = plane.folder / "policies" / NAMESPACES["search"]
        modules.mkdir(parents=True)
        shutil.copy(ROOT / "tests" / "surface" / "v1" / MODULE, modules)

    def run(self, command: Command) -> None:
        variables = self.plane.variables | {"KUBECACHEDIR": str(self.plane.folder / "cache")}
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        if done.returncode:
            raise StepError(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()}")

    def helm(self, verb: str, *arguments: str | Path) -> None:
        self.run([program("helm"), verb, "tenon", *arguments, "--namespace", NAMESPACE])
        self.plane.until(lambda: self.plane.kubectl("wait", "--for=condition=Established", "crd", "--all"))

    def service_account_kubeconfig(self) -> Path:
        config = json.loads((self.plane.folder / "kubeconfig").read_text())
        config["users"][0]["user"]["token"] = self.plane.kubectl("create", "token", "tenon", "-n", NAMESPACE).strip()
        path = self.plane.folder / "operator-kubeconfig"
        path.write_text(json.dumps(config))
        return path

    def start_operator(self, name: str, binary: Path, *flags: str) -> None:
        # Under one identity, each leads at once and does not wait for the last one's Lease to run out.
        common = ["--cloud=sim", f"--namespace={NAMESPACE}", "--identity=tenon", "--policy-dir=policies"]
        as_account = ["env", f"KUBECONFIG={self.service_account_kubeconfig()}"]
        self.plane.start(name, [*as_account, binary, "run", *common, f"--cache-dir={name}-cache", *flags])
        self.operator, self.seen_claims, self.seen_drifted = name, set(), set()

    def kill_operator(self) -> View:
        self.plane.kill(self.operator)
        return self.look()

    def complaints(self) -> list[str]:
        lines = self.plane.log(self.operator).read_text(errors="replace").splitlines()
        return [line for line in lines if "forbidden" in line.lower() or "ERROR" in line]

    def apply(self, *items: Json) -> None:
        self.plane.apply(as_list(items))

    def scale(self, app: str, replicas: int) -> None:
        self.plane.kubectl("scale", "deployment", app, "-n", NAMESPACES[app], f"--replicas={replicas}")

    def edit_pool(self, name: str, spec: Json) -> None:
        self.plane.kubectl("patch", "nodepools.tenon.dev", name, "--type=merge", "-p", json.dumps({"spec": spec}))

    def look(self) -> View:
        self.plane.check_processes()
        view = View.read(self.plane.api)
        self.seen_claims |= set(view.claims)
        self.seen_drifted |= view.drifted()
        return view

    def watch(self, seconds: float, is_done: Callable[[View], object] = lambda _: False) -> View:
        """The first view that is done, or else the last."""
        end = time.monotonic() + seconds
        while not is_done(view := self.look()) and time.monotonic() < end:
            time.sleep(0.1)
        return view

    def reach(self, state: str, is_done: Callable[[View], object]) -> View:
        """For a state without which the later checks would mean nothing."""
        view = self.watch(PATIENCE_SECONDS, is_done)
        if not is_done(view):
            raise StepError(f"waited in vain until {state}:\n{view.describe()}")
        return view
