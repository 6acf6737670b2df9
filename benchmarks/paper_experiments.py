"""The time that the paper's synthetic experiments take, and how little runs again after a change.

python benchmarks/paper_experiments.py FOLDER [--config config/paper.yaml]

Results already in FOLDER are kept, so give an empty one to time the whole run.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import yaml
from measure import CAUSALMETA, measured

from causalmeta.pipeline.launch import workflow_root

FIGURES = [f"figure{number}" for number in range(1, 7)]


def snakemake(folder, config, *arguments):
    """Prints the wall and CPU seconds, the jobs of each rule, and the seeds that they belong to."""
    (folder / "paper.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    cpu, wall, _, text = measured(CAUSALMETA, "run", *arguments, "-p", "-c2", "--configfile", "paper.yaml", cwd=folder)
    jobs = Counter(re.findall(r"^ *(?:local)?rule (\w+):", text, re.MULTILINE))
    seeds = sorted(set(map(int, re.findall(r"^ +output: \S*/seed(\d+)/", text, re.MULTILINE))))
    print(f"  {wall:.1f} s wall, {cpu:.1f} s CPU; jobs: {dict(jobs)}; seeds: {seeds}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", type=Path, default=workflow_root() / "config/paper.yaml")
    arguments = parser.parse_args()
    folder, config = arguments.folder, yaml.safe_load(arguments.config.read_text()) | {"name": "paper"}
    experiments = config["paper_experiments"]
    folder.mkdir(parents=True, exist_ok=True)

    print(f"All experiments, {experiments['seeds']} seeds")
    snakemake(folder, config, "paper_experiments")
    for figure in FIGURES:
        print(f"Redrawing {figure}")
        (folder / f"results/paper/figures/{figure}.png").unlink()
        snakemake(folder, config, figure)
    for change in ({"seeds": experiments["seeds"] + 1}, {"questions": 10}):
        print(f"Dry run after setting {change}")
        snakemake(folder, config | {"paper_experiments": experiments | change}, "paper_experiments", "--dry-run")


if __name__ == "__main__":
    main()
