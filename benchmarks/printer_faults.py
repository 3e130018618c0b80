"""Interrupts a small screen at every step, resumes it, and has the simulated bench judge it.

The port is dropped after each line in turn. Then the process gets a real SIGKILL after each write
to the port and on both sides of each entry of the journal, while the bench lives on. Every run
finds the lid through the simulated camera.

    python -m benchmarks.printer_faults [--firmware grblhal marlin] [--stage dose]
"""

import argparse
import itertools
import os
import shutil
import signal
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from cellwarden.devices.simulated.terminal import Fault
from cellwarden.printing import Bench, LidFolder, Simulation, Station, set_up_simulated
from tests.printing.rig import COARSE, at_each_step, misdeeds, plan_of, run

PLAN = plan_of(doses=(1,), rows=2, columns=2, replicates=2, marker=False)


def conduct(folder, stage):
    with Station(folder) as station:
        return run(station, stage, LidFolder(folder / "lid"))


def fork_victim(folder, stage, step):
    """Before the bench has threads. Gives a function that lets it run, and says if it died."""
    waiting, go = os.pipe()
    if not (pid := os.fork()):
        os.read(waiting, 1)
        steps = itertools.count()
        with at_each_step(lambda: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL)):
            conduct(folder, stage)
        os._exit(0)
    os.close(waiting)

    def release():
        os.write(go, b"!")
        os.close(go)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL

    return release


def interrupt(folder, stage, way, step):
    """Whether the run got as far as that step, the lid's fates, and what went wrong."""
    release = fork_victim(folder, stage, step) if way == "killed" else None
    with Bench(folder) as bench:
        if release:
            struck = release()
        else:
            bench.inject(Fault(kind="unplug-after", after_lines=step))
            struck = conduct(folder, stage).state != "done"
        lid, wrong = LidFolder(folder / "lid"), []
        while struck and not wrong and (next_stage := lid.next_stage()) != "photograph":
            if (ended := conduct(folder, next_stage)).state != "done":
                wrong.append(ended.step)
        fates = {drop.fate for drop in lid.record().drops}
        return struck, fates, wrong or (misdeeds(lid, bench.world()) if struck else [])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--firmware", nargs="+", default=["grblhal", "marlin"])
    parser.add_argument("--stage", choices=["seed", "dose"], default="dose")
    parser.add_argument("--way", nargs="+", default=["unplugged", "killed"])
    arguments = parser.parse_args()
    # A fork would not inherit OpenCV's threads.
    cv2.setNumThreads(0)
    for firmware, way in itertools.product(arguments.firmware, arguments.way):
        with TemporaryDirectory() as scratch:
            model, folder, tally = Path(scratch, "model"), Path(scratch, "trial"), Counter()
            set_up_simulated(model, Simulation(firmware=firmware, lost_share=0, camera=COARSE))
            LidFolder.create(model / "lid", PLAN, 1)
            if arguments.stage == "dose":
                conduct(model, "seed")
            for step in itertools.count():
                struck, fates, wrong = interrupt(model.copy(folder), arguments.stage, way, step)
                shutil.rmtree(folder)
                if not struck:
                    break
                tally.update(steps=1, flagged=fates != {"dosed"}, wrong=bool(wrong))
                if wrong:
                    print(f"  step {step}: {wrong}")
        print(
            f"{firmware}, {way} at each of {tally['steps']} steps: {tally['flagged']} left a drop "
            f"flagged, and {tally['wrong']} went wrong",
            flush=True,
        )


if __name__ == "__main__":
    main()
