"""The tutorial's commands and their costs, its predictor on the people whom it left unlabelled, and its equation.

python benchmarks/tutorial.py DATA
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from measure import measured

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
TASK = "heart failure"


def run_page(folder):
    commands = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    for command in commands:
        cost = measured("bash", "-ec", command, cwd=folder)
        print(f"{cost.cpu:.1f} CPU s: {command.split(' -')[0]}", cost.output if "causalmeta assess" in command else "")
    (folder / "nafld" / "assessed.csv").unlink()
    measured("bash", "-ec", commands[1].replace("-o cohort", "-o everyone"), cwd=folder)


def check(folder):
    import numpy as np
    import pandas as pd

    import causalmeta as cm

    own, everyone, predictor = (
        cm.read_cohort(folder / "cohort"),
        cm.read_cohort(folder / "everyone"),
        folder / "study" / "predictor",
    )
    rest = everyone.take(np.isnan(own.labels_of(TASK)))
    rivals = {name: cm.fit(own, learner=name).adapt(own, TASK) for name in ("age_sex", "logistic")}
    for name, each in ({"the tutorial's": predictor} | rivals).items():
        found = cm.validate(each, rest).summary()
        print(f"{name}: AUROC {found['auroc']:.3f} on the other {found['people']} people")

    history = own.history
    events = {"PATIENT_ID": own.ids[history.person], "ENDPOINT": np.array(history.codes)[history.code]}
    events = pd.DataFrame(events | {"YEARS_BEFORE": history.last_year - history.year})
    events.loc[events.index.repeat(history.count)].to_csv(folder / "history.csv", index=False)
    pd.DataFrame({"id": own.ids, **own.predictors}).to_csv(folder / "people.csv", index=False)
    script = f"python {predictor}/equation.py {predictor}/equation.csv people.csv history.csv > by_hand.csv"
    measured("bash", "-ec", script, cwd=folder)
    ratio = pd.read_csv(folder / "by_hand.csv")["risk"] / cm.predict(predictor, own)["risk"].to_numpy()
    print(
        f"equation.py differs from predict by at most {abs(ratio - 1).max():.5%} of a risk, over {len(ratio):,} people"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(Path(sys.argv[1], "nafld"), Path(scratch, "nafld")).chmod(0o755)
        run_page(Path(scratch))
        check(Path(scratch))
