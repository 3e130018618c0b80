"""Fine-tuning on five deepflash images of a group, scored on the sixth; each takes its turn.

The third group has only five images. It served to choose the settings, and is not scored.
"""

import argparse
import time

from benchmarks.cell_images import real
from cellwarden.counting import Cells, Counter
from cellwarden.counting.matching import count_error
from cellwarden.counting.training.marked import Marked
from cellwarden.counting.training.tuning import fine_tune


def turn(group, index, dots):
    """The truth, the shipped model's count and the tuned one's, and the time in seconds."""
    images = []
    for row, pixels, labels in real("deepflash", group=group):
        cells = Cells.from_labels(labels)
        images.append(Marked(row["name"], None, pixels, cells.centres if dots else cells))
    test = images.pop(index)
    start = time.perf_counter()
    tuned = fine_tune(images)
    elapsed = time.perf_counter() - start
    before, after = (len(Counter(m).count(test.pixels).cells) for m in (None, tuned.onnx))
    truth = len(test.marks)
    print(f"{test.name}: {truth} cells, {before} before, {after} after {elapsed:.0f} s", flush=True)
    return truth, before, after


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=6, help="for each group, last image first")
    parser.add_argument("--dots", action="store_true", help="learn from the centres alone")
    wanted = parser.parse_args()
    for group in ("cfos", "parv"):
        turns = (turn(group, 5 - number, wanted.dots) for number in range(wanted.turns))
        truths, before, after = zip(*turns, strict=True)
        errors = count_error(before, truths), count_error(after, truths)
        print(f"{group}: mean error {errors[0]:.1%} before, {errors[1]:.1%} after")


if __name__ == "__main__":
    main()
