"""The process that looks for measurements among uploaded files.

Finding may parse whole files, so it runs apart from the API and within a limit on memory.
"""

import resource
import sys
from pathlib import Path

from pydantic import TypeAdapter

from cellwarden.assay import Refusal, Source, assays

MAX_MEMORY_BYTES = 2 << 30
FINDINGS = TypeAdapter(list[Source | Refusal])

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    found = assays()[sys.argv[1]].find(Path(sys.argv[2]))
    sys.stdout.buffer.write(FINDINGS.dump_json(list(found)))
