"""Checks a classic MATLAB file by its tags, which scipy trusts: a bad one crashes the process."""

import math
import struct
import zlib
from pathlib import Path

from cellwarden.relaxometry.readers.limits import require_small

HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CONTAINER_CLASSES = (1, 2, 3)
_TEXT_AND_NUMBER_CLASSES, _SPARSE_CLASS, _COMPLEX_FLAG = range(4, 16), 5, 0x800


def check_tags(path: Path) -> None:
    """Raise `InputError` if the file unpacks past the limit, and `ValueError` if it is damaged."""
    unpacked, position, end = 0, HEADER_BYTES, path.stat().st_size
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(HEADER_BYTES).endswith(b"IM") else ">II")
        while position < end:
            file.seek(position)
            kind, size = tag.unpack(file.read(tag.size))
            position += tag.size + size
            if position > end or not size:
                raise ValueError("a variable does not fit the file")
            if kind == _COMPRESSED:
                _, size = tag.unpack(zlib.decompressobj().decompress(file.read(1024), tag.size))
            unpacked += size
            require_small(unpacked)
            # A compressed variable has a checksum of its own.
            if kind == _MATRIX:
                _check_matrix(memoryview(file.read(size)), tag)


def _check_matrix(matrix: memoryview, tag: struct.Struct) -> None:
    if tag.unpack_from(matrix)[1] != tag.size:
        raise ValueError("an array does not start with its flags")
    kinds, position = [], 0
    while position < len(matrix):
        kind, size = tag.unpack_from(matrix, position)
        if kind >> 16:  # A small element, whose data lie within its tag.
            kind, size = kind & 0xFFFF, 0
        position += tag.size
        if kind == _MATRIX and size:
            _check_matrix(matrix[position : position + size], tag)
        if position + size > len(matrix):
            raise ValueError("an element does not fit its array")
        kinds.append(kind)
        position += size + -size % 8
    flags, _ = tag.unpack_from(matrix, tag.size)
    array_class = flags & 0xFF
    if array_class in _CONTAINER_CLASSES or array_class in _TEXT_AND_NUMBER_CLASSES:
        _, size = tag.unpack_from(matrix, 2 * tag.size)
        shape = struct.unpack_from(f"{tag.format[0]}{size // 4}I", matrix, 3 * tag.size)
        if len(shape) < 2 or (array_class != _SPARSE_CLASS and math.prod(shape) > len(matrix)):
            raise ValueError("an array's shape does not fit its data")
    if array_class in _TEXT_AND_NUMBER_CLASSES:
        # Flags, shape, name and values; then any indices, and any imaginary values.
        expected = 4 + 2 * (array_class == _SPARSE_CLASS) + bool(flags & _COMPLEX_FLAG)
        if len(kinds) < expected or not _VALUE_TYPES.issuperset(kinds):
            raise ValueError("an array lacks its values")
