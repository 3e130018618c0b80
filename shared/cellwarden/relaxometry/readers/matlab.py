"""The structs in a MATLAB file, classic or v7.3, without what cannot be decoded."""

import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.relaxometry.readers.folder import first_bytes
from cellwarden.relaxometry.readers.limits import require_small
from cellwarden.relaxometry.readers.matlab_tags import HEADER_BYTES, check_tags
from cellwarden.relaxometry.readers.series import as_complex

_HDF5 = b"\x89HDF"
_DEEPEST = 4
_MOST_ELEMENTS = 64
_DAMAGED = "the MATLAB file is cut short or damaged; save or copy it again"
_DAMAGE = (
    AttributeError,
    ArithmeticError,
    MemoryError,
    NameError,
    OSError,
    ValueError,
    TypeError,
    LookupError,
    RuntimeError,
    zlib.error,
    struct.error,
)
"""What scipy and h5py raise on a damaged file."""

Fields = dict[str, Callable[[], Numbers]]


@dataclass(frozen=True)
class Struct:
    """One struct, or the file's own variables. A field is read when it is asked for."""

    name: str
    """Its place in the file; the elements of a struct array share one."""
    fields: Fields

    def array(self, field: str) -> Numbers:
        """A field's numbers, with axes in MATLAB's order; empty if there are none."""
        values = self.fields[field]() if field in self.fields else np.empty(0)
        return values if values.dtype.kind in "biufc" else np.empty(0)

    def text(self, field: str) -> str:
        """A field's characters."""
        values = self.fields[field]() if field in self.fields else np.empty(0, str)
        if values.dtype.kind == "u":
            return values.astype("<u2").tobytes().decode("utf-16-le", "replace")
        return "".join(map(str, values.flat))


def is_matlab(path: Path) -> bool:
    head = first_bytes(path, HEADER_BYTES)
    return (head.startswith(b"MATLAB") and head[-2:] in (b"IM", b"MI")) or _is_hdf5(path)


def _is_hdf5(path: Path) -> bool:
    head = first_bytes(path, 516)
    return head.startswith((_HDF5, b"MATLAB 7.3")) or head[512:] == _HDF5


@contextmanager
def structs_in(path: Path) -> Iterator[list[Struct]]:
    """Every struct at any depth, to be used while the file is open."""
    try:
        if _is_hdf5(path):
            import h5py

            with h5py.File(path, "r", locking=False) as file:
                yield list(_in_hdf5(file, "", 0))
        else:
            yield list(_in_classic(_load_classic(path), "", 0))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(_DAMAGED) from error


def _load_classic(path: Path) -> dict[str, Any]:
    from scipy.io.matlab import MatReadError, loadmat

    check_tags(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(loadmat(str(path), appendmat=False))
    except MatReadError as error:
        raise InputError(_DAMAGED) from error


def _in_classic(members: dict[str, Any], name: str, depth: int) -> Iterator[Struct]:
    # A sparse matrix is known only by its stored values. Handles and objects are subclasses.
    members = {key: v.data if hasattr(v, "nnz") else v for key, v in members.items()}
    arrays = {key: value for key, value in members.items() if type(value) is np.ndarray}
    yield Struct(name, {key: partial(np.asarray, value) for key, value in arrays.items()})
    for key, array in arrays.items() if depth < _DEEPEST else ():
        for index, element in enumerate(
            array.flat[:_MOST_ELEMENTS] if array.dtype.hasobject else ()
        ):
            fields = array.dtype.names
            inner = {field: element[field] for field in fields} if fields else {str(index): element}
            yield from _in_classic(inner, f"{name}.{key}".lstrip("."), depth + 1)


def _in_hdf5(group: Any, name: str, depth: int) -> Iterator[Struct]:
    import h5py

    # Links to other files are not followed.
    own = (key for key in group if isinstance(group.get(key, getlink=True), h5py.HardLink))
    members = {key: group[key] for key in own if not str(key).startswith("#")}
    references = {k: v for k, v in members.items() if getattr(v, "dtype", None) == h5py.ref_dtype}
    # A struct array keeps each field as references, one for each element, that have no class.
    if references and not any("MATLAB_class" in item.attrs for item in references.values()):
        columns = {key: _followed(item) for key, item in references.items()}
        count = min(map(len, columns.values()))
        elements = [{key: items[i] for key, items in columns.items()} for i in range(count)]
    else:
        elements = [members]
    for element in elements:
        yield Struct(
            name, {key: cache(partial(_hdf5_array, item)) for key, item in element.items()}
        )
        for key, item in element.items() if depth < _DEEPEST else ():
            is_cell = getattr(item, "dtype", None) == h5py.ref_dtype
            for index, inner in enumerate(_followed(item) if is_cell else [item]):
                if isinstance(inner, h5py.Group):
                    place = f"{name}.{key}.{index}" if is_cell else f"{name}.{key}"
                    yield from _in_hdf5(inner, place.lstrip("."), depth + 1)


def _followed(references: Any) -> list[Any]:
    if references.size > _MOST_ELEMENTS:
        return []
    return [references.file[reference] for reference in np.ravel(references[()]) if reference]


def _hdf5_array(item: Any) -> Numbers:
    if "MATLAB_sparse" in item.attrs and "data" in item:
        item = item["data"]
    is_stored_here = hasattr(item, "is_virtual") and not (item.is_virtual or item.external)
    if not is_stored_here or item.attrs.get("MATLAB_empty") or "MATLAB_object_decode" in item.attrs:
        return np.empty(0)
    require_small(item.nbytes)
    values = np.asarray(item[()])
    if values.dtype.names == ("real", "imag"):
        values = as_complex(values["real"], values["imag"])
    return values.T
