"""Makes labelled samples fit for any training or study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from cellwarden.learning.classes import check_labels, some_of, spelled_alike, without_copies
from cellwarden.learning.contract import Example


def originals(examples: Sequence[Example]) -> tuple[list[Example], list[str]]:
    """The examples that repeat no earlier one, and a sentence about any others.

    Their labels are spelled alike. Raises `InputError` if those cannot be learned.
    """
    labels = spelled_alike([example.label for example in examples])
    check_labels(labels)
    examples = [replace(e, label=label) for e, label in zip(examples, labels, strict=True)]
    results = [example.analysis.result.model_dump_json() for example in examples]
    counts = Counter(results)
    # Hashing arrays is slow, and needless where the results differ.
    contents = (
        sha256(result.encode() + example.analysis.npz()).digest() if counts[result] > 1 else result
        for example, result in zip(examples, results, strict=True)
    )
    kept = without_copies(examples, contents)
    check_labels([example.label for example in kept])
    own = set(map(id, kept))
    copies = [example.name for example in examples if id(example) not in own]
    return kept, [f"Left out {some_of(copies)}, as copies of other samples."] if copies else []
