"""Whether the workflow gives the same tables however it is run, and however it is interrupted.

    python benchmarks/reproducibility.py FOLDER WAY ... [--configfile FILE]

Each way runs in a folder of its own under FOLDER, and is compared with `two-cores`, which is run first unless it is
there. `full-disk` and `slurm` need root.
"""

import argparse
import os
import sys
import time
from functools import partial
from pathlib import Path

from measure import CAUSALMETA

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from workflow.ways import differences, disk_filled, killed, numbers, on_cores, on_slurm, work_left


def main():
    ways = {"two-cores": partial(on_cores, 2), "one-core": partial(on_cores, 1), "killed": killed}
    ways |= {"full-disk": disk_filled, "slurm": on_slurm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("ways", nargs="+", choices=ways)
    parser.add_argument("--configfile", type=Path)
    arguments = parser.parse_args()
    root, configuration = arguments.folder.resolve(), arguments.configfile
    command = [CAUSALMETA, "run", "all", *(["--configfile", configuration.resolve()] if configuration else [])]
    for way in dict.fromkeys(["two-cores", *arguments.ways]):
        folder = root / way
        if way == "two-cores" and folder.exists():
            continue
        folder.mkdir(parents=True)
        wall, cpu = time.perf_counter(), sum(os.times()[2:4])
        story = ways[way](folder, command) or "finished"
        print(f"{way}: {story}; {time.perf_counter() - wall:.0f} s elapsed, {sum(os.times()[2:4]) - cpu:.0f} CPU s")
        differing = differences(root / "two-cores", folder)
        print(f"  Of {len(numbers(folder))} files, these differ: {differing or 'none'}.")
        print(f"  A second run: {work_left(folder, command) or 'does nothing'}", flush=True)


if __name__ == "__main__":
    main()
