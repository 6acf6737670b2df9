"""The paper's synthetic experiments on one miniature world."""

import re
import shutil

import polars as pl
import pytest
import yaml

QUICK = {"outer_steps": 10}
CONFIG = {
    "cohort": None,
    "learners": {
        **dict.fromkeys(("causal_vi", "hbm", "maml", "dkt"), QUICK),
        **{name: {"learned_features": 0} for name in ("causal_laplace", "hierarchical")},
        "bnn": {"steps": 5, "learning_rate": 0.0123},
    },
    "paper_experiments": {
        "seeds": 1,
        "questions": 2,
        "generator": {"source_tasks": 6, "people_per_task": 200, "shifts": [3, 0.5]},
    },
}
RESULTS = "results/mine"


def run(cli, folder, *arguments, config=CONFIG, status=0):
    (folder / "mine.yaml").write_text(yaml.safe_dump(config))
    done = cli("run", *arguments, "--cores", 2, "--configfile", "mine.yaml", cwd=folder, status=status)
    return done.stdout + done.stderr


def planned(cli, folder, target, **changes):
    """The dry run's rules, and the seeds of their outputs."""
    config = CONFIG | {"paper_experiments": CONFIG["paper_experiments"] | changes}
    text = run(cli, folder, target, "--dry-run", config=config)
    outputs = " ".join(re.findall(r"^ +output: (.*)", text, re.MULTILINE))
    rules = re.findall(r"^ *(?:local)?rule (\w+):", text, re.MULTILINE)
    return set(rules), set(re.findall(r"/(?:seed|cohort)(\d+)/", outputs))


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiments")
    run(cli, folder, "paper_experiments", "claims")
    return folder


def read(folder, name):
    return pl.read_csv(folder / RESULTS / f"{name}.csv", infer_schema_length=None)


@pytest.mark.parametrize("name", [*(f"figure{number}" for number in range(1, 7)), "bound"])
def test_each_figure_comes_with_its_numbers_and_says_that_they_are_simulated(folder, name):
    stem = folder / RESULTS / "figures" / name
    assert stem.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert "Simulated data: the paper's generator; 1 seed." in stem.with_suffix(".txt").read_text()
    assert set(read(folder, f"figures/{name}")["data"]) == {"simulated"}


def test_figure_2_plots_equation_11_at_each_targets_own_shift(folder):
    metrics = pl.read_parquet(folder / RESULTS / "private/synthetic/scores/metrics.parquet")
    losses = dict(metrics.filter(task="task_6", budget="70", embedding="none").select("learner", "log_loss").rows())
    point = read(folder, "figures/figure2").filter(metric="negative_transfer", learner="hbm", budget=70, shift=3)
    assert point["mean"].item() == pytest.approx(losses["hbm"] - losses["bnn"], rel=5e-4)  # shared to four digits


def test_figure_3_follows_the_farthest_target_to_the_end_of_its_interview(folder):
    numbers = read(folder, "figures/figure3").filter(learner="causal_vi", embedding="noisy", budget=10)
    traced = numbers.drop_nulls("questions")
    assert traced.select("shift", "questions").rows() == [(3, 0), (3, 1), (3, 2)]
    assert traced["mean"][-1] == numbers.filter(pl.col("questions").is_null(), shift=3)["mean"].item()


def test_the_errors_vanish_where_the_experiment_says_they_do(folder):
    theory = read(folder, "tables/theory")
    assert ((theory["causal_error"] > 1e-9) == (theory["embedding"] != "truth")).all()
    assert ((theory["expert_error"] > 1e-9) == (theory["embedding"] == "noisy")).all()
    assert (theory["mismatch"] <= theory["bound"]).all()


def test_an_interview_starts_at_the_sources_mean(folder):
    start = read(folder, "figures/figure5").filter(panel="Shift 3", questions=0, posterior="paper", tau=1)
    distance = read(folder, "tables/theory").filter(embedding="truth", shift=3)["ood_error"].item()
    assert start["mean"].item() == pytest.approx(distance / 4**0.5)


def test_tables_2_and_5_give_the_settings_in_force(folder):
    chosen = {"learner": "bnn", "setting": "learning_rate"}
    assert read(folder, "tables/table2").filter(**chosen).select(pl.col("value", "paper").cast(float)).row(0) == (
        0.0123,
        0.003,
    )
    assert read(folder, "tables/table5").filter(**chosen)["range"].item().startswith("log-uniform from")


def test_every_section_has_claims_and_one_world_settles_none(folder):
    claims = read(folder, "tables/claims")
    assert set(claims["section"]) == {"6", "7.1", "C.1", "C.2", "C.3"}
    assert set(claims["method"]) == {"paper", "default"}
    assert set(claims["verdict"]) == {"unclear"}


def test_a_deleted_figure_is_redrawn_alone(cli, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / RESULTS / "figures/figure2.png").unlink()
    assert planned(cli, copy, "figure2") == ({"figure", "figure2"}, set())


def test_a_new_seed_runs_alone(cli, folder):
    rules, seeds = planned(cli, folder, "paper_experiments", seeds=2)
    assert "fit" in rules
    assert seeds == {"1"}


def test_a_new_query_budget_refits_nothing(cli, folder):
    rules, _ = planned(cli, folder, "paper_experiments", questions=3)
    assert {"elicit", "placement_errors", "adapt"} <= rules and "fit" not in rules


def test_without_the_experiments_a_target_says_what_to_add(cli, tmp_path):
    text = run(cli, tmp_path, "figure2", config={"cohort": {"kind": "synthetic"}}, status=2)
    assert "Add `paper_experiments:" in text
