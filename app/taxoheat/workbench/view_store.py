"""The stored state of the views: one frozen dataclass per view, serialised as JSON."""

import json
from collections.abc import Mapping
from dataclasses import Field, asdict, dataclass, field, fields, is_dataclass
from functools import cache
from types import NoneType
from typing import Any, ClassVar, Protocol, TypeAliasType, Union, get_args, get_origin, get_type_hints

from taxoheat.core.errors import InputError


class ViewState(Protocol):
    """A dataclass with a default for each field. `KEY` identifies it in the project file."""

    KEY: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]


@dataclass
class ViewStore:
    """`documents` has the JSON value of each state by key, including the keys that this release does not use."""

    documents: dict[str, object] = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: object) -> ViewStore:
        """Return the store for the `documents` of a project file of any release."""
        return cls(_upgrade_documents(stored) if isinstance(stored, dict) else {})

    def load[State: ViewState](self, state_type: type[State]) -> State:
        """Return the stored state of type `state_type`, or its defaults if that is absent or invalid."""
        try:
            state: State = _parse_value(state_type, self.documents.get(state_type.KEY, {}))
        except TypeError, ValueError, OverflowError, InputError:
            return state_type()
        return state

    def save(self, state: ViewState) -> None:
        self.documents[state.KEY] = json.loads(json.dumps(asdict(state)))


@cache
def _get_field_types(dataclass_type: Any) -> dict[str, Any]:
    hints = get_type_hints(dataclass_type)
    return {dataclass_field.name: hints[dataclass_field.name] for dataclass_field in fields(dataclass_type)}


def _parse_value(annotation: Any, value: object) -> Any:
    """Convert the JSON `value` to the type `annotation`. Raise `TypeError` or `ValueError` if it does not match."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, TypeAliasType):
        return _parse_value(annotation.__value__, value)
    if origin is Union:
        non_null_types = [argument for argument in arguments if argument is not NoneType]
        return value if type(value) in arguments else _parse_value(non_null_types[0], value)
    if origin is tuple and isinstance(value, list):
        item_types = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return tuple(map(_parse_value, item_types, value, strict=True))
    if origin is Mapping and isinstance(value, dict):
        return {key: _parse_value(arguments[1], item) for key, item in value.items()}
    if isinstance(annotation, type) and is_dataclass(annotation) and isinstance(value, dict):
        field_types = _get_field_types(annotation)
        return annotation(**{name: _parse_value(field_types[name], value[name]) for name in field_types.keys() & value})
    if type(value) is annotation or (type(value), annotation) == (int, float):
        return annotation(value)
    raise TypeError(f"expected {annotation}, got {value!r}")


def _upgrade_documents(stored: dict[str, object]) -> dict[str, object]:
    """Return `stored` with the separate values of release 0.3 and earlier grouped into one document per view."""
    documents = dict(stored)
    for key, old_keys in {
        "dock": {"locations": "panel places", "window_geometries": "panel windows", "current_tab": "open panel"},
        "entries": {"query": "entries-panel"},
        "tree": {"notices": "tree-notices"},
    }.items():
        if values := {name: documents.pop(old_key) for name, old_key in old_keys.items() if old_key in documents}:
            documents[key] = values
    for key, old_key, names in (
        ("queue", "review filter", ("kind", "rank", "taxon")),
        ("tree-measure", "tree-source", ("title", "settings")),
    ):
        if isinstance(items := documents.pop(old_key, None), list):
            documents[key] = dict(zip(names, items, strict=False))
    return documents
