"""Parameters and their kinds, through which Python, the command line and TOML all check values."""

import json
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass, fields
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar, Self, cast, dataclass_transform, get_args

from raysim.core.errors import InputError, unknown

MAX_COUNT = 10**18
_COUNT = re.compile(r"[+-]?(\d{1,3}(,\d{3})+|\d+(_\d+)*(\.\d*)?([eE][+-]?\d{1,3})?)", re.ASCII)


@dataclass(frozen=True)
class Kind:
    """Goes into a parameter's `Annotated` type. `parse(name, value)` checks and converts."""

    help: str
    metavar: str
    parse: Callable[[str, Any], Any]
    is_list: bool = False  # one value is a list, so that a sweep is a list of lists
    may_differ: bool = False  # between runs that are merged
    adjustable: bool = False  # it cannot alter the data, so a resumed run may change it
    names_a_node: bool = False  # so that merged runs must label their nodes alike
    reads_graph: bool = False  # it is a keyword of `load_graph`


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Parameters:
    """A subclass is a frozen dataclass, whose fields are annotated with their kinds."""

    kinds: ClassVar[dict[str, Kind]]
    defaults: ClassVar[dict[str, Any]]  # MISSING where a value is required

    def __init_subclass__(cls) -> None:
        declared = fields(cast(Any, dataclass(frozen=True, kw_only=True)(cls)))
        cls.kinds = {x.name: get_args(x.type)[1] for x in declared}
        cls.defaults = {x.name: x.default for x in declared}

    @classmethod
    def parse(cls, given: Mapping[str, Any], task: str = "") -> Self:
        """From those of the given values that are its own."""
        values = {}
        for name, kind in cls.kinds.items():
            if (value := given.get(name, cls.defaults[name])) is MISSING:
                raise InputError(f"{task} needs {name} (--{name} {kind.metavar}). {kind.help}")
            is_unset = value is None and cls.defaults[name] is None
            values[name] = None if is_unset else kind.parse(name, value)
        return cls(**values)


def parse_count(name: str, value: Any, least: int = 1, most: int = MAX_COUNT) -> int:
    """A whole number, which may be written 1e9, 100_000 or 100,000."""
    text = str(value).strip()
    amount = Decimal(text.replace(",", "")) if _COUNT.fullmatch(text) else None
    if amount is None or amount != amount.to_integral_value():
        raise InputError(f"{name} must be a whole number, such as 1000 or 1e6, not {value!r}")
    if amount < least:
        raise InputError(f"{name} must be at least {least}, not {text}")
    if amount > most:
        raise InputError(f"{name} must be at most {most:,}, not {text}")
    return int(amount)


def parse_probability(name: str, value: Any) -> float:
    try:
        is_number = isinstance(value, str | numbers.Real) and not isinstance(value, bool)
        amount = float(value) if is_number else math.nan
    except (ValueError, OverflowError):
        amount = math.nan
    if not 0 <= amount <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return amount


def parse_flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def count(help: str, least: int = 1, most: int = MAX_COUNT, **traits: bool) -> Kind:
    return Kind(help, "N", lambda name, value: parse_count(name, value, least, most), **traits)


def fraction(help: str, **traits: bool) -> Kind:
    """A number strictly between 0 and 1."""

    def parse(name: str, value: Any) -> float:
        if (amount := parse_probability(name, value)) in (0, 1):
            raise InputError(f"{name} must be above 0 and below 1, not {value!r}")
        return amount

    return Kind(help, "X", parse, **traits)


def choice(help: str, *options: str, **traits: bool) -> Kind:
    def parse(name: str, value: Any) -> str:
        if str(value).lower() not in options:
            raise unknown(name, value, options)
        return str(value).lower()

    return Kind(help, "|".join(options), parse, **traits)


def flag(help: str, **traits: bool) -> Kind:
    return Kind(help, "", parse_flag, **traits)


def text(help: str, metavar: str, **traits: bool) -> Kind:
    return Kind(help, metavar, lambda name, value: str(value), **traits)


def file(help: str, as_path: Callable[[Any], Path]) -> Kind:
    return Kind(help, "FILE", lambda name, value: as_path(value))


def _node_value(name: str, value: Any, least: int) -> int:
    """True and False, which are NumPy's or Python's, stand for 1 and 0."""
    return parse_count(name, {"True": 1, "False": 0}.get(str(value), value), least, 2**31)


def _whole_numbers(name: str, value: Any, least: int) -> list[int] | dict[str, int]:
    if "node" in getattr(value, "coords", ()):  # part of an earlier result
        value = value.to_series()
    if hasattr(value, "items"):  # a mapping, or a pandas Series
        return {str(node): _node_value(name, x, least) for node, x in value.items()}
    if not isinstance(value, Iterable) or isinstance(value, str):
        raise InputError(f"{name} must give a whole number for each node, not {value!r}")
    return [_node_value(name, x, least) for x in getattr(value, "values", value)]


def assignment(help: str, *names: str, least: int = 0) -> Kind:
    """A value for each node: a named one, a list in node order, or a mapping from labels."""

    def parse(name: str, value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            if (text := str(value)).lower() in names:
                return text.lower()
            if re.fullmatch(r"[\d\s,+-]+", text):
                value = text.replace(",", " ").split()
            elif not text.lower().endswith(".json"):
                forms = ", ".join([*names, "a list such as 0,1,1", "or a .json file"])
                raise InputError(f"{name} must be {forms}, not {text!r}")
            else:
                try:
                    value = json.loads(Path(text).read_text("utf-8-sig"))
                except (OSError, ValueError) as error:
                    raise InputError(f"cannot read {name} from {text}: {error}") from None
        return _whole_numbers(name, value, least)

    return Kind(help, "|".join([*names, "LIST", "FILE"]), parse, is_list=True)
