"""AWS on loopback: moto, behind a proxy that adds what moto lacks, and the nodes that its instances become.

Usage: python tests/aws/proxy PORT FOLDER [KUBECONFIG]

POST /_control merges a JSON object into the account's `Weather`, and GET /_state shows what has happened.
"""

import dataclasses
import json
import logging
import re
import sys
import threading
import time
from pathlib import Path

from werkzeug import Request, Response
from werkzeug.serving import make_server

import ec2
import model
import services
from account import Account, Refusal
from needs import needs_of
from nodes import Nodes

ROUTES = [
    ("GET", "/clusters/[^/]+", "DescribeCluster"),
    ("GET", "/clusters/[^/]+/fargate-profiles", "ListFargateProfiles"),
    ("POST", "/clusters/[^/]+/fargate-profiles", "CreateFargateProfile"),
    ("GET", "/clusters/[^/]+/fargate-profiles/[^/]+", "DescribeFargateProfile"),
    ("DELETE", "/clusters/[^/]+/fargate-profiles/[^/]+", "DeleteFargateProfile"),
    ("GET", "/clusters/[^/]+/access-entries", "ListAccessEntries"),
    ("GET", "/clusters/[^/]+/addons", "ListAddons"),
    ("POST", "/DescribeSavingsPlans", "DescribeSavingsPlans"),
    ("POST", "/DescribeSavingsPlanRates", "DescribeSavingsPlanRates"),
    ("GET", "/managedresources/.+", "GetManagedResource"),
    ("GET", "/outposts/.+/assets", "ListAssets"),
    ("GET", "/outposts/.+/assetInstances", "ListAssetInstances"),
    ("GET", "/outposts/.+", "GetOutpost"),
]


def identify(request):
    key, service = re.search(r"Credential=([^/]+)/\d+/[^/]+/([^/]+)/", request.headers["Authorization"]).groups()
    routed = (name for method, path, name in ROUTES if method == request.method and re.fullmatch(path, request.path))
    name = request.form.get("Action") or request.headers.get("X-Amz-Target", "").split(".")[-1] or next(routed)
    return key, service, name


def refuse(service, refusal):
    code, message = refusal.code, refusal.message
    error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    body = {
        "ec2": f"<Response><Errors>{error}</Errors></Response>",
        "iam": f"<ErrorResponse>{error}</ErrorResponse>",
    }.get(service, json.dumps({"__type": code, "message": message}))
    return Response(body, refusal.status, {"x-amzn-errortype": code})


def answer(account, request):
    request.get_data()
    key, service, name = identify(request)
    action = f"{service}:{name}"
    handler = (ec2.HANDLERS if service == "ec2" else services.HANDLERS).get(name, Account.forward)
    try:
        with account.lock:
            is_dry_run = request.form.get("DryRun") == "true"
            account.calls.append({"action": action + " (dry run)" * is_dry_run, "form": request.form.to_dict()})
            account.violations += model.check(request.form.to_dict()) if service == "ec2" else []
            account.authorize(key, action)
            for need in needs_of(account, service, name, request) if key != "admin" else []:
                account.needs += [] if need in account.needs else [need]
            if is_dry_run and account.weather.organization_denies_dry_runs:
                raise Refusal("UnauthorizedOperation", "with an explicit deny in a service control policy", 403)
            if is_dry_run:
                raise Refusal("DryRunOperation", status=412)
            fault = account.next_fault(action)
            if fault not in (None, "lose", "hang"):
                raise Refusal(fault, status=503 if fault == "RequestLimitExceeded" else 400)
            # A long poll must not hold up other calls.
            response = None if service == "sqs" else handler(account, request)
        time.sleep(600 if fault == "hang" else 0)
        if fault:
            raise Refusal("InternalError", status=500)
        return response or account.forward(request)
    except Refusal as refusal:
        return refuse(service, refusal)


def control(account, request):
    with account.lock:
        if request.path == "/_control":
            account.weather = dataclasses.replace(account.weather, **json.loads(request.data))
            return Response("{}")
        if request.path == "/_call":
            service, method, arguments = json.loads(request.data)
            for name in arguments["InstanceIds"] if method == "terminate_instances" else []:
                account.instances[name]["running"] = False
            return Response(json.dumps(getattr(account.client(service), method)(**arguments), default=str))
        return Response(json.dumps(account.state()))


def main(port, folder, kubeconfig=None):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    account = Account()
    model.ec2()
    if kubeconfig:
        threading.Thread(target=Nodes(account, Path(kubeconfig), Path(folder)).run, daemon=True).start()

    @Request.application
    def application(request):
        return (control if request.path.startswith("/_") else answer)(account, request)

    make_server("127.0.0.1", int(port), application, threaded=True).serve_forever()


main(*sys.argv[1:])
