"""The account's part in a cluster: kubelets that boot from their user data, and Fargate's webhook and scheduler."""

import base64
import email
import json
import subprocess
import threading
import time
import tomllib
import traceback
from datetime import UTC, datetime
from fnmatch import fnmatch

import requests
import yaml
from werkzeug import Request, Response
from werkzeug.serving import make_server

from services import catalog, is_active

PROFILE = "eks.amazonaws.com/fargate-profile"
COMPUTE = "eks.amazonaws.com/compute-type"


def now():
    return datetime.now(UTC).isoformat(timespec="seconds")


def identity(user_data):
    """The labels and taints that a kubelet would register with."""
    if user_data.startswith("MIME"):
        parts = email.message_from_string(user_data).get_payload()
        configs = [part for part in parts if part.get_content_type() == "application/node.eks.aws"]
        kubelet = yaml.safe_load(configs[-1].get_payload())["spec"]["kubelet"]
        pairs = kubelet["flags"][0].removeprefix("--node-labels=").split(",")
        return dict(pair.split("=") for pair in pairs), kubelet["config"]["registerWithTaints"]
    if user_data.startswith("#!"):
        # As Karpenter requires of a Custom class.
        return {}, [{"key": "karpenter.sh/unregistered", "effect": "NoExecute"}]
    settings = tomllib.loads(user_data)["settings"]["kubernetes"]
    taints = [(key, *it.split(":")) for key, all_of in settings["node-taints"].items() for it in all_of]
    return settings["node-labels"], [{"key": key, "value": value, "effect": effect} for key, value, effect in taints]


def readiness(is_ready):
    return [
        {
            "type": "Ready",
            "status": "True" if is_ready else "Unknown",
            "lastHeartbeatTime": now(),
            "lastTransitionTime": now(),
        }
    ]


class Nodes:
    def __init__(self, account, kubeconfig, folder):
        config = json.loads(kubeconfig.read_text())
        self.account, self.cluster = account, config["clusters"][0]["cluster"]
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.verify = self.cluster["certificate-authority"]
        self.session.headers["Authorization"] = f"Bearer {config['users'][0]['user']['token']}"
        self.joined, self.beaten_at = set(), 0
        self.serve_admission(folder)

    def call(self, method, path, body=None):
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        url = self.cluster["server"] + (path if path.startswith("/") else f"/api/v1/{path}")
        return self.session.request(
            method, url, data=body and json.dumps(body), headers={"Content-Type": kind}, timeout=60
        ).json()

    def run(self):
        while True:
            try:
                self.step()
            except (requests.RequestException, KeyError):
                traceback.print_exc()
            time.sleep(0.3)

    def step(self):
        nodes = {it["metadata"]["name"]: it for it in self.call("GET", "nodes")["items"]}
        pods = self.call("GET", "pods")["items"]
        with self.account.lock:
            running, weather = {it["id"]: it for it in self.account.running()}, self.account.weather
        for name in set(running) - self.joined if weather.nodes_join else []:
            self.boot(running[name])
        homes = {pod["spec"].get("nodeName") for pod in pods}
        down = {name for name, it in running.items() if it["on_rack"] and weather.link_is_down}
        is_beat = time.time() > self.beaten_at + 8
        self.beaten_at = time.time() if is_beat else self.beaten_at
        for name, node in nodes.items():
            is_ready = any(
                it["type"] == "Ready" and it["status"] == "True" for it in node["status"].get("conditions", [])
            )
            if (
                name in self.joined
                and name not in running
                and name not in (homes if name.startswith("fargate") else ())
            ):
                self.call("DELETE", f"nodes/{name}")
            elif name in self.joined and (is_ready == (name in down) or (is_beat and is_ready)):
                self.call(
                    "PATCH",
                    f"nodes/{name}/status",
                    {"status": {"conditions": readiness(name not in down)}},
                )
        for pod in pods:
            if pod["spec"].get("nodeName") not in down:
                self.tend(pod)

    def join(self, name, provider_id, labels, taints, room):
        status = {"capacity": room, "allocatable": room, "conditions": readiness(True)}
        metadata = {"name": name, "labels": {**labels, "kubernetes.io/hostname": name}}
        self.call(
            "POST",
            "nodes",
            {
                "metadata": metadata,
                "spec": {"providerID": provider_id, "taints": taints},
                "status": status,
            },
        )
        self.joined.add(name)

    def boot(self, instance):
        template = self.account.templates[instance["template"]]
        labels, taints = identity(template["UserData"])
        labels |= {
            "node.kubernetes.io/instance-type": instance["type"],
            "topology.kubernetes.io/zone": instance["zone"],
        }
        size = catalog()[instance["type"]]
        room = {
            "cpu": size["vcpu"],
            "memory": f"{int(size['memory_mib']) * 9 // 10}Mi",
            "pods": "29",
        }
        room |= {
            "nvidia.com/gpu": size["gpu_count"],
            "aws.amazon.com/neuron": size["accelerator_count"],
            "vpc.amazonaws.com/pod-eni": size["branch_enis"],
            "vpc.amazonaws.com/efa": str(sum(it in ("efa", "efa-only") for it in template.values())),
            "eks.amazonaws.com/nitro-sandbox": str(int("EnclaveOptions.Enabled" in template)),
        }
        self.join(instance["id"], f"aws:///{instance['zone']}/{instance['id']}", labels, taints, room)

    def tend(self, pod):
        metadata, node = pod["metadata"], pod["spec"].get("nodeName")
        path = f"namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if node and "deletionTimestamp" in metadata:
            self.call("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
        elif node and pod["status"]["phase"] == "Pending":
            status = {
                "phase": "Running",
                "startTime": now(),
                "conditions": [{"type": "Ready", "status": "True"}],
            }
            self.call("PATCH", f"{path}/status", {"status": status})
        elif not node and pod["spec"]["schedulerName"] == "fargate-scheduler" and self.account.weather.fargate_starts:
            name = f"fargate-ip-{metadata['uid']}"
            taints = [{"key": COMPUTE, "value": "fargate", "effect": "NoSchedule"}]
            room = {"cpu": "64", "memory": "256Gi", "pods": "1"}
            self.join(name, f"aws:///us-east-1a/opaque/{name}", {COMPUTE: "fargate"}, taints, room)
            self.call(
                "POST",
                f"{path}/binding",
                {"metadata": {"name": metadata["name"]}, "target": {"kind": "Node", "name": name}},
            )

    def admit(self, review):
        labels = review["object"]["metadata"].get("labels", {})

        def selects(selector):
            return fnmatch(review["namespace"], selector["namespace"]) and selector["labels"].items() <= labels.items()

        profiles = sorted(self.account.profiles.items()) if self.account.weather.fargate_claims else []
        name = next(
            (name for name, it in profiles if is_active(it) and any(map(selects, it["selectors"]))),
            None,
        )
        patch = [
            {"op": "add", "path": "/spec/schedulerName", "value": "fargate-scheduler"},
            {"op": "add", "path": "/metadata/labels", "value": {**labels, PROFILE: name}},
        ]
        change = {
            "patchType": "JSONPatch",
            "patch": base64.b64encode(json.dumps(patch).encode()).decode(),
        }
        return {"uid": review["uid"], "allowed": True, **(change if name else {})}

    def serve_admission(self, folder):
        certificate, key = folder / "fargate.crt", folder / "fargate.key"
        subject = ["-subj", "/CN=fargate", "-addext", "subjectAltName=IP:127.0.0.1"]
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-keyout",
            key,
            "-out",
            certificate,
        ]
        subprocess.run(command + subject, check=True, capture_output=True)

        @Request.application
        def application(request):
            review = {
                "apiVersion": "admission.k8s.io/v1",
                "kind": "AdmissionReview",
                "response": self.admit(request.json["request"]),
            }
            return Response(json.dumps(review), content_type="application/json")

        server = make_server("127.0.0.1", 0, application, threaded=True, ssl_context=(certificate, key))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        name = "0500-amazon-eks-fargate-mutation.amazonaws.com"
        webhook = {
            "name": name,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "rules": [
                {
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "operations": ["CREATE"],
                    "resources": ["pods"],
                }
            ],
            "clientConfig": {
                "url": f"https://127.0.0.1:{server.port}/",
                "caBundle": base64.b64encode(certificate.read_bytes()).decode(),
            },
        }
        path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
        self.call("POST", path, {"metadata": {"name": name}, "webhooks": [webhook]})
