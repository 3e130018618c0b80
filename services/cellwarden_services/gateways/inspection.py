"""Judges a measurement by its content: new or a repeat, finished or in doubt."""

import logging
import posixpath
from collections.abc import Callable
from typing import Any

from cellwarden.assay import Assay, Strict
from cellwarden.errors import InputError
from cellwarden_services.gateways.copies import Copy
from cellwarden_services.gateways.journal import Journal, Taken

log = logging.getLogger(__name__)
CRASH_LIMIT = 3


def original_of(
    copy: Copy, name: str, journal: Journal, is_unchanged: Callable[[str], bool]
) -> Taken | None:
    """What was taken earlier, if this is that again: touched, copied again, moved or renamed.

    A copy under another name beside its original is a sample of its own, as in an upload. Broken
    files are often alike, so each repeats only itself.
    """
    earlier = [t for t in journal.taken(copy.content) if t.complete or t.name == name]
    for taken in earlier:
        if posixpath.basename(taken.name) == posixpath.basename(name):
            return taken
    if any(journal.is_latest(taken) and is_unchanged(taken.name) for taken in earlier):
        return None
    return next(iter(earlier), None)


def defect_of(copy: Copy, assay: Assay[Any, Any], options: Strict, journal: Journal) -> str | None:
    """Why the assay refuses it. A file that kills its reader must not hold up all others."""
    crashes = journal.count(copy.content)
    if crashes >= CRASH_LIMIT:
        return f"the gateway stopped {CRASH_LIMIT} times while reading it"
    journal.set_count(copy.content, crashes + 1)
    defect = None
    try:
        assay.check(copy.source, options)
    except InputError as error:
        defect = str(error)
    except Exception as error:
        log.exception("the reader failed on %s", copy.manifest.path)
        defect = f"its reader failed with {type(error).__name__}"
    journal.set_count(copy.content, 0)
    return defect


def suspicion_of(copy: Copy, name: str, journal: Journal, *, preallocates: bool) -> str | None:
    """Why it may be unfinished although it can be read."""
    if preallocates and copy.has_zeros:
        return "it holds a long run of zeros, which may have yet to be written"
    if any(journal.has_ending(name, ending) for ending in copy.endings):
        return "only part of an earlier measurement has been replaced"
    return None
