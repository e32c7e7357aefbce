"""Derives a policy's settings from its config dataclass, and fills that class from JSON."""

import json
from dataclasses import MISSING, dataclass, fields
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, Union, get_args, get_origin, get_type_hints

from tenon.hooks import Config

_KINDS: dict[object, str] = {
    str: "string",
    float: "number",
    int: "integer",
    bool: "boolean",
    list: "list",
    dict: "object",
}


@dataclass
class Setting:
    attribute: str
    name: str
    kind: str
    required: bool
    description: str


class Settings(Generic[Config]):
    """One setting per field: `min_age: Annotated[int, "Why."] = 1` is the optional `minAge`."""

    def __init__(self, config: type[Config]) -> None:
        self._config = config
        hints = get_type_hints(config, include_extras=True)
        declared: Any = config  # `fields` checks that it is a dataclass.
        self.all = [
            Setting(
                attribute=field.name,
                name=_camel_case(field.name),
                kind=_kind(field.name, hints[field.name]),
                required=field.default is MISSING and field.default_factory is MISSING,
                description=_description(hints[field.name]),
            )
            for field in fields(declared)
        ]

    def parse(self, text: str) -> Config:
        given = json.loads(text)
        present = [setting for setting in self.all if given.get(setting.name) is not None]
        return self._config(**{setting.attribute: given[setting.name] for setting in present})


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _description(hint: object) -> str:
    return str(get_args(hint)[1]) if get_origin(hint) is Annotated else ""


def _kind(attribute: str, hint: object) -> str:
    origin = get_origin(hint) or hint
    arguments = [argument for argument in get_args(hint) if argument is not NoneType]
    if origin is Annotated or (origin in (Union, UnionType) and len(arguments) == 1):
        return _kind(attribute, arguments[0])
    if origin not in _KINDS:
        raise TypeError(f"{attribute}: a setting is a str, float, int, bool, list or dict")
    return _KINDS[origin]
