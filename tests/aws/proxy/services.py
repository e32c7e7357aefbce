"""What moto lacks outside EC2: parameters, prices, Outposts, Fargate's stages, zonal shift and IAM's simulator."""

import base64
import csv
import functools
import json
import re
import time
from pathlib import Path

from werkzeug import Response

from account import OUTPOST, Refusal

# How long a Fargate profile takes to be created.
CREATION = 2


@functools.cache
def catalog():
    with (Path(__file__).parents[3] / "host/manifests/data/ec2-us-east-1.csv").open() as sheet:
        return {row["name"]: row for row in csv.DictReader(sheet)}


def price(name):
    """Twice the embedded one, so that a test can tell them apart."""
    return 2 * float(catalog()[name]["on_demand_usd_per_hour"])


def respond(fields):
    return Response(json.dumps(fields), content_type="application/json")


def parameter(account, request):
    name = json.loads(request.data)["Name"]
    arch = "(?P<arch>x86_64|arm64)"
    patterns = {
        "al2023": rf"eks/optimized-ami/1\.34/amazon-linux-2023/{arch}/(?P<variant>\w+)/recommended",
        "bottlerocket": rf"bottlerocket/aws-k8s-1\.34-?(?P<variant>nvidia|)/{arch}/latest",
    }
    for family, pattern in patterns.items():
        if found := re.fullmatch(f"/aws/service/{pattern}/image_id", name):
            image = f"ami-{family}-{found['arch']}-{found['variant'] or 'standard'}-{account.weather.release}"
            return respond({"Parameter": {"Name": name, "Value": image}})
    return account.forward(request)


def products(account, request):
    def product(name):
        rates = {"priceDimensions": {"rate": {"pricePerUnit": {"USD": str(price(name) * premium)}}}}
        return json.dumps(
            {
                "product": {"attributes": {"instanceType": name}},
                "terms": {"OnDemand": {"term": rates}},
            }
        )

    query = json.loads(request.data)
    is_metal = str(any("bare metal" in it["Value"] for it in query["Filters"])).lower()
    premium = 1.25 if is_metal == "false" and any(it["Value"] == "Dedicated" for it in query["Filters"]) else 1
    names = [name for name in account.weather.types or catalog() if catalog()[name]["bare_metal"] == is_metal]
    names = [name for name in names if name not in account.weather.unpriced]
    start = int(query.get("NextToken", 0))
    more = {"NextToken": str(start + 100)} if start + 100 < len(names) else {}
    return respond({"PriceList": [product(name) for name in names[start : start + 100]], **more})


def assets(account, _):
    capacities = [{"InstanceType": name, "Count": count} for name, count in account.weather.slots.items()]
    hosts = [
        {"ComputeAttributes": {"State": state, "InstanceTypeCapacities": capacities}}
        for state in ("ACTIVE", "ISOLATED")
    ]
    return respond({"Assets": hosts})


def asset_instances(account, _):
    own = [{"InstanceId": it["id"], "InstanceType": it["type"]} for it in account.running() if it["on_rack"]]
    return respond(
        {
            "AssetInstances": own
            + [{"InstanceId": "i-other", "InstanceType": it} for it in account.weather.others_on_rack]
        }
    )


def cluster(account, request):
    reply = account.forward(request)
    if reply.status_code != 200:
        return reply
    described = json.loads(reply.data)
    described["cluster"]["resourcesVpcConfig"]["vpcId"] = account.vpc
    described["cluster"] |= account.weather.cluster
    return respond(described)


def zonal_shifts(account, _):
    def shift(zone, status):
        times = {"startTime": time.time(), "expiryTime": time.time() + 3600}
        return {
            "zonalShiftId": zone,
            "resourceIdentifier": "",
            "comment": "",
            "awayFrom": zone,
            "appliedStatus": status,
            **times,
        }

    overruled = [shift(f"use1-az{number}", "NOT_APPLIED") for number in range(1, 7)]
    return respond(
        {"appliedWeights": {}, "zonalShifts": [shift(it, "APPLIED") for it in account.weather.shifted] + overruled}
    )


def json_page(asked, name, items):
    start = int(asked.get("nextToken", 0))
    return respond({name: items[start : start + 2], "nextToken": str(start + 2) if start + 2 < len(items) else ""})


def savings_plans(account, request):
    asked = json.loads(request.data)
    return json_page(
        asked, "savingsPlans", [it for it in account.weather.savings_plans if it["state"] in asked["states"]]
    )


def savings_plan_rates(account, request):
    """Each type also has a rate for Windows and one for another region, which the filters must keep out."""

    def rate(list_price, family, **facts):
        percent = account.weather.discounts.get(family, account.weather.discounts["*"])
        properties = [{"name": name, "value": value} for name, value in facts.items()]
        return {"rate": str(list_price * (1 - percent / 100)), "properties": properties, **facts}

    asked = json.loads(request.data)
    plan = next(it for it in account.weather.savings_plans if it["savingsPlanId"] == asked["savingsPlanId"])
    fargate = {"productType": "Fargate", "region": "us-east-1", "usageType": "USE1-Fargate-vCPU-Hours:perCPU"}
    rates = [rate(0.04048, "fargate", **fargate)] if plan["savingsPlanType"] == "Compute" else []
    for name in account.weather.types:
        family = name.split(".")[0]
        for system, region, factor in [
            ("Linux/UNIX", "us-east-1", 1),
            ("Windows", "us-east-1", 2),
            ("Linux/UNIX", "eu-west-1", 2),
        ]:
            facts = {"productType": "EC2", "tenancy": "shared", "productDescription": system, "region": region}
            if plan["ec2InstanceFamily"] in ("", family):
                rates.append(rate(price(name) * factor, family, instanceType=name, **facts))
    kept = [it for it in rates if all(it.get(each["name"]) in each["values"] for each in asked["filters"])]
    return json_page(asked, "searchResults", kept)


def registry_token(account, _):
    token = base64.b64encode(account.weather.registry_login.encode()).decode()
    return respond({"authorizationData": [{"authorizationToken": token}]})


def is_active(profile):
    return time.time() >= profile["at"] + CREATION


def create_profile(account, request):
    if not all(map(is_active, account.profiles.values())):
        account.violations.append("two Fargate profiles changed at once")
        raise Refusal("ResourceInUseException", status=409)
    profile = json.loads(request.data)
    account.profiles[profile["fargateProfileName"]] = {**profile, "at": time.time()}
    return account.forward(request)


def describe_profile(account, request):
    described = json.loads(account.forward(request).data)
    profile = account.profiles.get(request.path.split("/")[-1])
    described["fargateProfile"]["status"] = "ACTIVE" if not profile or is_active(profile) else "CREATING"
    return respond(described)


def delete_profile(account, request):
    account.profiles.pop(request.path.split("/")[-1], None)
    return account.forward(request)


def simulate(account, request):
    def result(action):
        decision = "allowed" if account.permits(action) else "implicitDeny"
        return f"<member><EvalActionName>{action}</EvalActionName><EvalDecision>{decision}</EvalDecision></member>"

    if "ActionNames.member.2" in request.form:
        raise Refusal("InvalidInput", "the actions require different authorization information")
    results = "".join(result(value) for key, value in request.form.items() if key.startswith("ActionNames."))
    name = "SimulatePrincipalPolicy"
    return Response(
        f"<{name}Response><{name}Result><EvaluationResults>{results}</EvaluationResults></{name}Result></{name}Response>"
    )


HANDLERS = {
    "CreateFargateProfile": create_profile,
    "DeleteFargateProfile": delete_profile,
    "DescribeCluster": cluster,
    "DescribeFargateProfile": describe_profile,
    "DescribeSavingsPlanRates": savings_plan_rates,
    "DescribeSavingsPlans": savings_plans,
    "GetAuthorizationToken": registry_token,
    "GetManagedResource": zonal_shifts,
    "GetOutpost": lambda *_: respond({"Outpost": {"OutpostArn": OUTPOST, "AvailabilityZone": "us-east-1a"}}),
    "GetParameter": parameter,
    "GetProducts": products,
    "ListAccessEntries": lambda *_: respond({"accessEntries": ["arn:aws:iam::123456789012:role/node"]}),
    "ListAddons": lambda *_: respond({"addons": ["vpc-cni"]}),
    "ListAssetInstances": asset_instances,
    "ListAssets": assets,
    "SimulatePrincipalPolicy": simulate,
}
