"""Matrix Market. SciPy's reader keeps only the 1.5 of 1.5D+02, and the 1 of 1,5."""

import io
import re

import numpy as np

from raysim.core.errors import InputError
from raysim.core.limits import declared_nodes
from raysim.graphs.readers.source import Source
from raysim.graphs.simplify import EdgeList
from raysim_kernels import Array

# The Network Repository writes one % in the banner, and puts the size line in a comment.
_BANNER = re.compile(
    r"\s*%+MatrixMarket\s+matrix\s+(coordinate|array)\s+(real|double|(?:unsigned-)?integer|pattern)"
    r"\s+(general|symmetric|skew-symmetric|hermitian).*((?:\n[ \t]*(?:%.*)?(?=\n))*+)\s*",
    re.IGNORECASE,
)
_SIZE = r"([0-9]+)[ \t]+([0-9]+)(?:[ \t]+([0-9]+))?[ \t]*(?:\n|\Z)"


def _numbers(body: str) -> Array:
    if not re.search(r"(?m)^\s*+[^%]", body):
        return np.empty((0, 3))
    try:
        fortran = body.replace("D", "e").replace("d", "e")
        return np.loadtxt(io.BytesIO(fortran.encode()), comments="%", ndmin=2)
    except ValueError as error:
        cause = str(error).partition(";")[0]
        raise InputError(
            f"it is cut short, or its entries are not Matrix Market: {cause}"
        ) from None


def _size_and_body(comments: str, body: str, is_sparse: bool) -> tuple[re.Match[str], str]:
    size = re.match(_SIZE, body)
    if is_sparse and (commented := re.search(rf"%\s*{_SIZE}\s*\Z", comments)) and commented[3]:
        listed = sum(1 for _ in re.finditer(r"\S.*", body))
        if not (size and size[3]) or int(commented[3][:30]) >= listed:
            return commented, body
    if size is None or is_sparse != bool(size[3]):
        raise InputError("the line that gives the matrix's size is missing")
    return size, body[size.end() :]


def read_matrix_market(source: Source, weight: str | None) -> EdgeList:
    if not (banner := _BANNER.match(source.text)):
        raise InputError(
            "it does not begin with the banner of a real matrix, such as '%%MatrixMarket matrix "
            "coordinate real symmetric'; for an edge list use --format table"
        )
    layout, field, symmetry = (word.lower() for word in banner.groups()[:3])
    size, body = _size_and_body(banner[4], source.text[banner.end() :], layout == "coordinate")
    n = declared_nodes(size[1], size[3] or 0)
    if size[1] != size[2]:
        raise InputError(f"an adjacency matrix must be square, not {size[1]} by {size[2]}")
    if weight and field == "pattern":
        raise InputError("it is a pattern, which has no weights; leave out --weight")
    if weight and symmetry == "skew-symmetric":
        raise InputError("it is skew-symmetric, so half of its weights are negative")
    table, skew = _numbers(body), int(symmetry == "skew-symmetric")
    promised = int(size[3] or (n * n if symmetry == "general" else n * (n + 1) // 2 - skew * n))
    if len(table) != promised:
        fault = "it is cut short: " * (len(table) < promised)
        raise InputError(f"{fault}it promises {promised:,} entries and lists {len(table):,}")
    columns = 1 if layout == "array" else 2 if field == "pattern" else 3
    if len(table) and not columns <= table.shape[1] <= columns + 2 * (layout != "array"):
        raise InputError(f"its entries have {table.shape[1]} numbers each, and not {columns}")
    if len(table) and table.shape[1] > columns:
        source.note(f"as its banner says, only the first {columns} columns are read")

    if layout == "array":  # column by column, and of a symmetric matrix only the lower triangle
        v, u = np.divmod(np.arange(n * n), n) if symmetry == "general" else np.triu_indices(n, skew)
    else:
        ends = table[:, :2].T
        if not ((ends >= 1) & (ends <= n) & (ends == ends.round())).all():
            raise InputError(f"an entry's row or column is not one of 1..{n}")
        u, v = ends.astype(np.int64) - 1
    values = np.ones(len(u)) if field == "pattern" else table[:, columns - 1]
    if not np.isfinite(values).all():
        raise InputError("it has a NaN or infinite entry; write 0 where there is no edge")
    kept = values != 0
    weights = values[kept] if weight else None
    return EdgeList(np.arange(1, n + 1), u[kept], v[kept], weights, symmetry == "general")
