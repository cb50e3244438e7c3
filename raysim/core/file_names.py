"""File names as users give them."""

import os
import re
from pathlib import Path
from typing import TypeAlias

from raysim.core.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
OTHER_SUFFIXES = r"\.(csv|tsv|txt|xlsx|json|toml|npy|png|jpg|svg|pdf)"


def as_path(name: PathLike) -> Path:
    if not isinstance(name, str | os.PathLike) or re.search("[\0\ud800-\udfff]", str(name)):
        raise InputError(f"{name!r} is not a file name that NetCDF can use")
    return Path(os.path.expanduser(name))


def result_path(name: PathLike) -> Path:
    """Refuse a name that would pass a NetCDF file off as a table or a picture."""
    if re.fullmatch(OTHER_SUFFIXES, (path := as_path(name)).suffix.lower()):
        raise InputError(
            f"a result is a NetCDF file, so name it {path.with_suffix('.nc')} and not {path}; "
            "--plot saves a figure, and --json prints the summary"
        )
    return path
