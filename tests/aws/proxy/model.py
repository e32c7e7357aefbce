"""Checks a request to EC2 against its API model, as botocore ships it, and the limits that its documents state."""

import base64
import functools
import re

import botocore.session

# These enums lag behind what a region has.
OPEN_ENUMS = {"InstanceType"}
LONGEST = {"ClientToken": 64, "Key": 128, "Value": 256}
MOST_ITEMS = {"Tag": 50, "LaunchTemplateConfigs": 50, "Overrides": 300, "InstanceId": 1000}
MOST_USER_DATA = 16 * 1024


@functools.cache
def ec2():
    return botocore.session.get_session().get_service_model("ec2")


def wire_name(name, shape):
    stated = shape.serialization.get("queryName") or shape.serialization.get("name", name)
    return stated[0].upper() + stated[1:]


def nested(form):
    tree = {}
    for key, value in form.items():
        *parents, leaf = key.split(".")
        functools.reduce(lambda branch, part: branch.setdefault(part, {}), parents, tree)[leaf] = value
    return tree


def faults(shape, value, path):
    name = path.rsplit(".", 1)[-1]
    if shape.type_name == "structure":
        members = {wire_name(*member): member for member in shape.members.items()}
        yield from (f"{path}.{key} is unknown" for key in value if key not in members)
        for key, (member, inner) in members.items():
            if key in value:
                yield from faults(inner, value[key], f"{path}.{key}")
            elif member in shape.required_members:
                yield f"{path}.{key} is required"
    elif shape.type_name == "list":
        if len(value) > MOST_ITEMS.get(name, shape.metadata.get("max", len(value))):
            yield f"{path} has too many items"
        for index, item in dict(value).items():
            yield from faults(shape.member, item, f"{path}.{index}")
    elif shape.type_name in ("string", "integer", "long"):
        size = len(value) if shape.type_name == "string" else int(value)
        if not shape.metadata.get("min", size) <= size <= LONGEST.get(name, shape.metadata.get("max", size)):
            yield f"{path} is out of range"
        if shape.metadata.get("enum") and shape.name not in OPEN_ENUMS and value not in shape.enum:
            yield f"{path} cannot be {value}"
        if not re.match(shape.metadata.get("pattern", ""), value):
            yield f"{path} does not match its pattern"
        if name == "UserData" and len(base64.b64decode(value)) > MOST_USER_DATA:
            yield f"{path} is too long"


def check(form):
    parameters = {key: value for key, value in form.items() if key not in ("Action", "Version")}
    return list(faults(ec2().operation_model(form["Action"]).input_shape, nested(parameters), form["Action"]))
