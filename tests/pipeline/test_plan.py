from pathlib import Path

import pytest
import yaml

from causalmeta.data.errors import InputError
from causalmeta.pipeline import code_hash as hashing
from causalmeta.pipeline.plan import make_plan
from causalmeta.pipeline.study import Method

CONFIGS = Path(__file__).parents[2] / "config"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", [p for p in sorted(CONFIGS.glob("*.yaml")) if p.stem != "ukbb"], ids=lambda p: p.stem)
def test_shipped_configurations_are_valid(path):
    plan = make_plan(yaml.safe_load(path.read_text("utf-8")), [path])
    assert plan.results == Path("results", plan.config.name or path.stem)
    assert all(study.methods for study in plan.studies.values())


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
        ({"name": "../elsewhere"}, "name"),
    ],
)
def test_mistakes_are_refused_by_name(values, message):
    with pytest.raises(InputError, match=message):
        make_plan(values, [])


def test_the_oracle_is_fitted_on_the_reference_embeddings():
    study = make_plan({"learners": ["causal_vi", "hbm"], "embeddings": "chi2"}, []).studies["cohort"]
    expected = [
        Method("causal_vi", "chi2_reference", "oracle"),
        Method("causal_vi", "chi2", "simulated"),
        Method("hbm"),
    ]
    assert study.methods == expected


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
