from pathlib import Path

import pytest
import yaml

from causalmeta.cohorts.base import load_source
from causalmeta.core.errors import InputError
from causalmeta.evaluation.metrics import observed_risk
from causalmeta.pipeline import code_hash as hashing
from causalmeta.pipeline.plan import make_plan

CONFIGS = Path(__file__).parents[2] / "config"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_configurations_are_valid(path):
    values = yaml.safe_load(path.read_text("utf-8"))
    if values["cohort"]["kind"] in ("ukbb", "records"):  # whose files must be there
        values["cohort"] = {"kind": "biobank"}
    plan = make_plan(values, [path])
    assert plan.results == Path("results", plan.config.name or path.stem)
    assert all(study.methods for study in plan.studies.values())


def test_nafld_is_read_by_its_configuration_alone(shared_data):
    Path("resources").symlink_to(shared_data)
    study = make_plan(yaml.safe_load((CONFIGS / "nafld.yaml").read_text()), []).studies["cohort"]
    cohort = load_source(study.kind).build(study.cohort, 0).cohort
    assert len(study.cohort_files) == 3 and cohort.targets == ["heart failure", "stroke"]
    assert observed_risk(cohort.outcomes_of("heart failure")) == pytest.approx(0.052, abs=0.001)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"seed": 3}, "unknown key 'seed'"),
        ({"split": {"test_share": 0.2}}, "split.test_share"),
        ({"cohort": {"kind": "synthetic", "shift": [1]}}, "unknown key 'shift'"),
        ({"cohort": {"kind": "nhans"}}, "Did you mean 'nhanes'"),
        ({"learners": {"hbm": {"rate": 1}}}, "learners: hbm: unknown key 'rate'"),
        ({"embeddings": ["chi"]}, "Did you mean 'chi2'"),
        ({"target_embeddings": ["answers"]}, "Give both"),
        ({"label_budgets": [10], "headline_budget": 20}, "not among"),
        ({"label_budgets": ["5 patients"]}, "no label budget"),
        ({"folds": 2, "leave_one_out": True}, "not both"),
        ({"cohort": {"kind": "meps"}, "leave_one_out": True}, "set `folds`"),
        ({"cohort": {"targets": ["I21"]}, "embeddings": "mr"}, "cannot be auto"),
        ({"embeddings": {"icp": {"alpha": 0.2}, "names+icp": {"icp": {"alpha": 0.3}}}}, "two sets of settings"),
        ({"name": "../elsewhere"}, "name"),
    ],
)
def test_mistakes_are_refused_by_name(values, message):
    with pytest.raises(InputError, match=message):
        make_plan(values, [])


def test_by_default_a_study_uses_only_what_a_user_has():
    study = make_plan({"cohort": {"kind": "nhanes"}}, []).studies["cohort"]
    expected = ["causal_laplace-names-own", "hierarchical-none-none", "logistic-none-none", "age_sex-none-none"]
    assert [method.name for method in study.methods] == expected and study.repeats == 16


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"embeddings": ["chi2", "mr", "truth"]}, ["chi2-labels", "mr-own", "truth-oracle"]),
        ({"target_embeddings": "simulated"}, ["correlation-simulated"]),
        ({"cohort": {"kind": "synthetic"}}, ["correlation-oracle", "correlation-simulated"]),
        ({"embeddings": ["names", "chi2"], "target_embeddings": "oracle"}, ["names-own", "chi2_reference-oracle"]),
        ({"embeddings": "Names, ICP", "target_embeddings": "oracle"}, ["names+icp_reference-oracle"]),
        ({"like": {"I21": ["I20"]}}, ["names-own", "names-like"]),
        ({"answers": CONFIGS / "../benchmarks/meps_model_labelled_answers.csv"}, ["names-own", "names-model_labelled"]),
    ],
)
def test_each_row_is_named_for_what_it_used(values, expected):
    methods = make_plan({"learners": "causal_vi"} | values, []).studies["cohort"].methods
    assert [f"{method.embedding}-{method.origin}" for method in methods] == expected


def test_gwas_that_saw_the_test_people_mark_every_embedding_that_holds_them():
    values = {"embeddings": {"names": None, "names+mr": {"mr": {"overlapping_gwas": True}}}}
    assert make_plan(values, []).studies["cohort"].overlapping == ["mr", "names+mr"]


def test_two_files_of_one_name_do_not_share_results():
    first, second = Path("a/study.yaml"), Path("b/study.yaml")
    first.parent.mkdir()
    first.touch()
    make_plan({}, [first]).claim_results()
    with pytest.raises(InputError, match="Set another `name`"):
        make_plan({}, [second])
    assert make_plan({"name": "other"}, [second]).results == Path("results/other")


def test_the_code_hash_follows_imports_and_ignores_comments(tmp_path, monkeypatch):
    monkeypatch.setattr(hashing, "PACKAGE", tmp_path)

    def hashed(used="X = 1", unused="Y = 1"):
        files = {"script": "from causalmeta import stage", "stage": "def f():\n  from causalmeta.used import X"}
        for name, text in (files | {"used": used, "unused": unused}).items():
            (tmp_path / f"{name}.py").write_text(text)
        hashing._read.cache_clear()
        return hashing.code_hash.__wrapped__(tmp_path / "script.py")

    assert hashed() == hashed(used='"""About."""\nX = 1  # one') == hashed(unused="Y = 2") != hashed(used="X = 2")


def test_the_code_hash_covers_the_weights_beside_a_module(tmp_path, monkeypatch):
    monkeypatch.setattr(hashing, "PACKAGE", tmp_path)

    def hashed(used=b"1", unused=b"1"):
        files = {"script.py": b"import causalmeta.a.net", "a/net.py": b"", "a/b/__init__.py": b""}
        for name, content in (files | {"a/trained/w.safetensors": used, "a/b/w.safetensors": unused}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        hashing._shipped.cache_clear()
        return hashing.code_hash.__wrapped__(tmp_path / "script.py")

    assert hashed() == hashed(unused=b"2") != hashed(used=b"2")
