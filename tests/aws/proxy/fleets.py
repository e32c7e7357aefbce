"""Launch templates and instant fleets: client tokens, errors for each override, and what EC2 refuses to combine."""

import base64
import re
import time

from account import Refusal
from needs import tag_specifications
from query import respond
from services import catalog, price

RESERVATION = "CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationId"
MESSAGES = {"ProfileUnknown": ("InvalidParameterValue", "Value for parameter iamInstanceProfile.name is invalid")}
FILLER = ("UnfulfillableCapacity", "Failed to fulfill capacity. Please review errors in the response.")
# After one of these, EC2 tries no further override, and gives each the filler.
STOPPING = (
    "InvalidParameterValue",
    "InvalidBlockDeviceMapping",
    "RequestLimitExceeded",
    "InsufficientFreeAddressesInSubnet",
)


def create_template(account, request):
    # moto knows few of these fields, and needs none.
    form = request.form.to_dict()
    kept = {key: value for key, value in form.items() if not key.startswith("LaunchTemplateData.")}
    reply = account.forward(request, kept | {"LaunchTemplateData.EbsOptimized": "false"})
    data = {key.removeprefix("LaunchTemplateData."): it for key, it in form.items() if key not in kept}
    data["UserData"] = base64.b64decode(data.get("UserData", "")).decode()
    data["tags"] = tag_specifications(kept) | tag_specifications(data)
    account.templates[form["LaunchTemplateName"]] = data
    return reply


def mismatch(account, choice):
    """Whether the template asks for what the type, the reservation or the fleet does not have."""
    template, size = account.templates[choice["template"]], catalog()[choice["type"]]
    interfaces = [value for key, value in template.items() if key.endswith(".InterfaceType")]
    cards = [int(value) for key, value in template.items() if key.endswith(".NetworkCardIndex")]
    if sum(it != "interface" for it in interfaces) > int(size["efa_interfaces"]):
        return True
    if max(cards, default=0) >= int(size["network_cards"]):
        return True
    if len(interfaces) > 1 and template.get("NetworkInterface.1.AssociatePublicIpAddress") == "true":
        return True
    if "CpuOptions.NestedVirtualization" in template and size["nested_virtualization"] == "false":
        return True
    if not choice["reservation"]:
        return False
    facts = account.reservation(choice["reservation"])
    markets = (None, "on-demand")
    if facts["reservationType"] == "capacity-block":
        markets = ("capacity-block", "capacity-block")
    elif facts["interruptible"] == "true":
        markets = ("interruptible-capacity-reservation", "reserved-capacity")
    asked = (template.get("InstanceMarketOptions.MarketType"), choice["lifecycle"])
    is_alike = facts["instancePlatform"] == "Linux/UNIX" and facts["tenancy"] == template.get(
        "Placement.Tenancy", "default"
    )
    return asked != markets or not is_alike


def obstacle(account, choice):
    """The error code for one more such instance."""
    weather = account.weather
    for shortage in weather.shortages:
        if all(choice[key] == value for key, value in shortage.items() if key != "code"):
            return shortage["code"]
    if mismatch(account, choice):
        account.violations.append(f"EC2 cannot launch {choice}")
        return "InvalidParameterCombination"
    fellows = [it for it in account.running() if it["group"] and it["group"] == choice["group"]]
    strategy = weather.placement_groups.get((choice["group"] or "").removeprefix("pg-"))
    in_zone = sum(it["zone"] == choice["zone"] for it in fellows)
    if (strategy == "cluster" and in_zone < len(fellows)) or (strategy == "spread" and in_zone >= 7):
        account.violations.append(f"the placement group has no room for {choice}")
        return "InsufficientInstanceCapacity"
    if choice["reservation"] and account.reservation(choice["reservation"])["availableInstanceCount"] <= 0:
        return "ReservationCapacityExceeded"
    alike = [it for it in account.running() if it["type"] == choice["type"]]
    used = sum(it["on_rack"] for it in alike) + weather.others_on_rack.count(choice["type"])
    if choice["on_rack"] and (weather.link_is_down or used >= weather.slots.get(choice["type"], 0)):
        return "InsufficientInstanceCapacity"
    return None


def choices(account, form):
    """By priority, or without priorities by price."""
    templates = account.client("ec2").describe_launch_templates(MaxResults=200)["LaunchTemplates"]
    existing = [it["LaunchTemplateName"] for it in templates]
    prefixes = [key.removesuffix("InstanceType") for key in form if key.endswith(".InstanceType")]
    for prefix in sorted(prefixes, key=lambda it: float(form.get(f"{it}Priority", price(form[f"{it}InstanceType"])))):
        name = form[prefix.split("Overrides")[0] + "LaunchTemplateSpecification.LaunchTemplateName"]
        if name not in existing:
            raise Refusal("InvalidLaunchTemplateName.NotFoundException")
        fields = {"type": "InstanceType", "zone": "AvailabilityZone", "subnet": "SubnetId", "image": "ImageId"}
        yield {
            **{key: form[prefix + field] for key, field in fields.items()},
            "template": name,
            "lifecycle": form["TargetCapacitySpecification.DefaultTargetCapacityType"],
            "on_rack": form[f"{prefix}SubnetId"] in account.rack_subnets,
            "reservation": account.templates[name].get(RESERVATION),
            "group": account.templates[name].get("Placement.GroupId"),
        }


def start(account, request, choice):
    """moto always takes the first override and knows two markets, so it is given only what it needs."""
    form = {key: it for key, it in request.form.items() if key.startswith(("Action", "Version", "Type", "TagSpec"))}
    config = {
        "LaunchTemplateSpecification.LaunchTemplateName": choice["template"],
        "LaunchTemplateSpecification.Version": "$Latest",
        "Overrides.1.InstanceType": choice["type"],
        "Overrides.1.SubnetId": choice["subnet"],
        "Overrides.1.ImageId": choice["image"],
    }
    form |= {f"LaunchTemplateConfigs.1.{key}": value for key, value in config.items()}
    form["TargetCapacitySpecification.TotalTargetCapacity"] = 1
    form["TargetCapacitySpecification.DefaultTargetCapacityType"] = "on-demand"
    name = re.search(r"\bi-[0-9a-f]+", account.forward(request, form).get_data(as_text=True)).group()
    record = {"id": name, "token": request.form["ClientToken"], "at": time.time(), "running": True}
    account.instances[name] = choice | record
    if account.weather.dies_at_boot:
        account.fail(name, account.weather.dies_at_boot)
    return name


def create_fleet(account, request):
    form = request.form.to_dict()
    if form["ClientToken"] in account.fleets:
        first, fields = account.fleets[form["ClientToken"]]
        if first != form:
            raise Refusal("IdempotentParameterMismatch")
        return respond(request, fields)
    wanted, started, errors = int(form["TargetCapacitySpecification.TotalTargetCapacity"]), [], []
    for choice in list(choices(account, form)):
        has_stopped = any(it["errorCode"] in STOPPING for it in errors)
        while len(started) < wanted and not has_stopped and not (code := obstacle(account, choice)):
            started.append({"instanceIds": [start(account, request, choice)], "instanceType": choice["type"]})
        if len(started) < wanted:
            failed = {"overrides": {"instanceType": choice["type"], "availabilityZone": choice["zone"]}}
            code, message = FILLER if has_stopped else MESSAGES.get(code, (code, "refused by the test"))
            errors.append({"launchTemplateAndOverrides": failed, "errorCode": code, "errorMessage": message})
    account.fleets[form["ClientToken"]] = (form, {"fleetInstanceSet": started, "errorSet": errors})
    return create_fleet(account, request)
