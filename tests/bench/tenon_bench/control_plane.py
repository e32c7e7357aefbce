"""A real etcd, API server, scheduler and controller manager on loopback, and a small client for them."""

import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

from . import ROOT, Json
from .measure import Command, StepError

LOOPBACK = "127.0.0.1"
CONTROLLERS = (
    "deployment,replicaset,daemonset,disruption,garbagecollector,serviceaccount,namespace,nodelifecycle,"
    "statefulset,job,podgc"
)
PATIENCE_SECONDS = 180


def program(name: str) -> str:
    """Look where the test suites do."""
    places = [os.environ.get("KUBEBUILDER_ASSETS"), os.environ.get("PATH"), ROOT / ".tools" / "kubernetes" / "bin"]
    found = shutil.which(name, path=os.pathsep.join(str(place) for place in places if place))
    if found is None:
        raise StepError(f"there is no {name}; `source tests/tools/env` installs it")
    return str(Path(found).absolute())


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


class Api:
    """Each thread keeps a connection of its own."""

    def __init__(self, port: int, token: str, certificate: Path) -> None:
        self.port = port
        self.headers = {"Authorization": f"Bearer {token}"}
        self.certificate = certificate
        self.local = threading.local()

    def connect(self) -> HTTPSConnection:
        return HTTPSConnection(LOOPBACK, self.port, context=ssl.create_default_context(cafile=self.certificate))

    def send(self, method: str, path: str, body: Json) -> tuple[int, bytes]:
        if not hasattr(self.local, "link"):
            self.local.link = self.connect()
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        self.local.link.request(method, path, json.dumps(body), self.headers | {"Content-Type": kind})
        response = self.local.link.getresponse()
        return response.status, response.read()

    def ask(self, method: str, path: str, body: Json) -> tuple[int, bytes]:
        try:
            return self.send(method, path, body)
        except (ConnectionError, ssl.SSLError, HTTPException):  # The server closes idle connections.
            self.local.link = self.connect()
            return self.send(method, path, body)

    def items(self, path: str) -> list[Json]:
        status, answer = self.ask("GET", path, {})
        if status != HTTPStatus.OK:
            raise StepError(f"GET {path} was answered with {status}: {answer.decode()}")
        return list(json.loads(answer)["items"])

    def write(self, method: str, path: str, body: Json, may_be_gone: bool = False) -> None:
        status, answer = self.ask(method, path, body)
        if status >= HTTPStatus.BAD_REQUEST and not (may_be_gone and status == HTTPStatus.NOT_FOUND):
            raise StepError(f"{method} {path} was answered with {status}: {answer.decode()}")

    def watch(self, path: str) -> Iterator[tuple[str, Json]]:
        """Every change and its object. The server ends a watch that falls behind, so this resumes it."""
        version = "0"
        while True:
            link = self.connect()
            link.request("GET", f"{path}?watch=1&resourceVersion={version}", headers=self.headers)
            for line in link.getresponse():
                event = json.loads(line)
                if event.get("type", "ERROR") == "ERROR":
                    raise StepError(f"the watch of {path} lost events: {line.decode()}")
                version = event["object"]["metadata"]["resourceVersion"]
                yield event["type"], event["object"]
            link.close()


class ControlPlane:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.stack = stack
        self.port = free_port()
        self.token = secrets.token_hex()
        self.certificate = folder / "certs" / "apiserver.crt"
        self.api = Api(self.port, self.token, self.certificate)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        # Whatever is started here must know of no other cluster.
        self.variables = os.environ | {"KUBECONFIG": str(folder / "kubeconfig"), "AWS_EC2_METADATA_DISABLED": "true"}

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def start(self, name: str, command: Command) -> None:
        with self.log(name).open("wb") as log:
            process = subprocess.Popen(command, cwd=self.folder, env=self.variables, stdout=log, stderr=log)
        self.processes[name] = process
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def check_processes(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                last_words = "\n".join(self.log(name).read_text(errors="replace").splitlines()[-5:])
                raise StepError(f"{name} ended with status {process.returncode}:\n{last_words}")

    def kubectl(self, *arguments: str | Path, stdin: str | None = None) -> str:
        command: Command = [program("kubectl"), "--cache-dir", self.folder / "cache", *arguments]
        done = subprocess.run(command, input=stdin, env=self.variables, capture_output=True, text=True, check=False)
        if done.returncode:
            raise StepError(f"`kubectl {' '.join(map(str, arguments))}` failed: {done.stderr.strip()}")
        return done.stdout

    def apply(self, manifests: str) -> None:
        self.kubectl("apply", "--server-side", "-f", "-", stdin=manifests)

    def install(self, crds: str) -> None:
        self.apply(crds)
        self.until(lambda: self.kubectl("wait", "--for=condition=Established", "crd", "--all"))

    def until(self, attempt: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            self.check_processes()
            try:
                attempt()
                return
            except StepError:
                if time.monotonic() > deadline:
                    raise
            time.sleep(0.5)

    def write_credentials(self) -> None:
        subprocess.run([program("openssl"), "genrsa", "-out", "sa.key", "2048"], cwd=self.folder, capture_output=True)
        (self.folder / "tokens.csv").write_text(f'{self.token},admin,1,"system:masters"\n')
        server = {"server": f"https://{LOOPBACK}:{self.port}", "certificate-authority": str(self.certificate)}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": server}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        }
        (self.folder / "kubeconfig").write_text(json.dumps(kubeconfig))

    def start_api_server(self) -> None:
        store, peer = (f"http://{LOOPBACK}:{free_port()}" for _ in range(2))
        urls = [f"--listen-client-urls={store}", f"--advertise-client-urls={store}", f"--listen-peer-urls={peer}"]
        self.start("etcd", [program("etcd"), "--data-dir=etcd", *urls])
        flags = [
            f"--etcd-servers={store}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--cert-dir=certs",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=sa.key",
            "--service-account-signing-key-file=sa.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
        ]
        self.start("kube-apiserver", [program("kube-apiserver"), *flags])
        self.until(lambda: self.kubectl("get", "--raw", "/readyz"))

    def start_controllers(self) -> None:
        flags = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"]
        flags += ["--kube-api-qps=500", "--kube-api-burst=500"]
        self.start("kube-scheduler", [program("kube-scheduler"), *flags])
        # Karpenter's nodes send no heartbeats, and must not be found dead for it.
        flags += [f"--controllers={CONTROLLERS}", "--node-monitor-grace-period=1000h"]
        self.start("kube-controller-manager", [program("kube-controller-manager"), *flags])
        self.until(lambda: self.kubectl("get", "serviceaccount", "default"))


@contextmanager
def control_plane(folder: Path) -> Iterator[ControlPlane]:
    """On leaving, every process that it started is ended."""
    with ExitStack() as stack:
        plane = ControlPlane(folder, stack)
        plane.write_credentials()
        plane.start_api_server()
        plane.start_controllers()
        yield plane
