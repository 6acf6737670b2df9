from dataclasses import replace

import numpy as np
import pytest
from worlds import clinic

import causalmeta as cm
from causalmeta.core.cohort import Task
from causalmeta.core.errors import InputError
from causalmeta.core.icd import find_codes
from causalmeta.embeddings import common_names, encoder, names, similarity
from causalmeta.embeddings.by_name import place_by_name
from causalmeta.io.embedding_files import read_embeddings

CLINIC = clinic(300)[0]
ICD10 = ("E11", "I20", "I25", "J43")
QUICK = {"learner": "boosting"}


def named(sources=ICD10, target="J44", codes=None):
    tasks = [task if isinstance(task, Task) else Task(task, "source") for task in sources]
    tasks.append(target if isinstance(target, Task) else Task(target, "target"))
    return replace(CLINIC, tasks=tuple(tasks), history=replace(CLINIC.history, codes=codes or ICD10))


def embed(cohort, **settings):
    return names.embed(cohort, names.Settings(**settings), 0, cohort.task_names)


def nearest(z):
    return z.axes[z.values[-1].argmax()].removesuffix("@names")


@pytest.fixture
def offline(monkeypatch):
    def load(folder):
        raise OSError("no network")

    monkeypatch.delenv(encoder.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(encoder, "_load", load)


@pytest.fixture
def online():
    try:
        encoder.encode(["asthma"])
    except encoder.NoEncoderError:
        pytest.skip("the sentence encoder is not on this machine, and cannot be downloaded")


@pytest.mark.parametrize(
    ("sources", "target", "closest"),
    [
        (ICD10, "J44", "J43"),
        (ICD10, "e10.9", "E11"),
        (ICD10, Task("lungs", "target", codes=("lungs", "J40-J42", "J44")), "J43"),
        (ICD10, Task("task_7", "target", "Asthma"), "J43"),
        (ICD10, "COPD", "J43"),
        (("250", "413", "492", "V22"), "COPD", "492"),
        (("250", "413", "492", "V22"), "496", "492"),
        (("250", "413", "492", "V22"), "V27", "V22"),
    ],
)
def test_codes_are_placed_by_their_relatives_with_no_labels_and_no_encoder(offline, sources, target, closest):
    z = embed(named(sources, target, sources))
    assert z.axes == tuple(f"{axis}@names" for axis in (*sources, "age", "sex=male"))
    assert nearest(z) == closest
    assert not z.labels_used.any() and not any(z.notes)
    np.testing.assert_allclose(np.diag(z.values[:4]), 1)
    np.testing.assert_allclose(z.values[:4, :4], z.values[:4, :4].T)


def test_every_common_name_has_codes_in_both_vocabularies():
    for icd10, icd9 in common_names.CODES.values():
        assert find_codes(icd10, "icd10") and find_codes(icd9, "icd9")


def test_a_subdivision_differs_from_its_category():
    sources = ("M35.0", "M31.6", "K75", "E83")
    assert nearest(embed(named(sources, "M35.3", sources))) == "M35.0"
    rows = [embed(named(target=code)).values[-1] for code in ("E83.1", "E83.5")]
    assert abs(rows[0] - rows[1]).max() > 0.01


@pytest.mark.parametrize("target", ["task_7", "A10", "Outcome 2", "zorblax", Task("copy", "target", codes=("E11",))])
def test_a_target_without_a_name_of_its_own_is_blank_and_changes_no_source(offline, caplog, target):
    z, usual = embed(named(target=target)), embed(named())
    assert np.isnan(z.values[-1]).all()
    assert "global prior" in z.notes[-1] and z.tasks[-1] in caplog.text
    assert z.axes == usual.axes
    np.testing.assert_array_equal(z.values[:-1], usual.values[:-1])


def test_two_sources_of_one_name_are_blank():
    z = embed(named(("E11.9", "E119", "I25", "J43")))
    assert np.isnan(z.values).all(axis=1).tolist() == [True, True, False, False, False]


def test_the_vocabulary_can_be_set():
    cohort = named(("V22", "V27", "V45", "V58"), "V23", ("V22", "V27", "V45", "V58"))
    assert embed(cohort, vocabulary="icd9").meanings[0] == "ICD9:V22"
    assert embed(cohort).meanings[0] == "ICD10:V22"
    assert np.isnan(embed(cohort, vocabulary="none").values).all()


def test_a_code_that_few_people_have_names_no_axis():
    history = named().history
    code = history.code.copy()
    code[0] = 4
    assert "B20@names" not in embed(replace(named(), history=replace(history, code=code, codes=(*ICD10, "B20")))).axes


@pytest.mark.parametrize("through_a_file", [False, True])
def test_a_stored_model_places_a_target_that_it_never_saw(offline, tmp_path, through_a_file):
    cohort = named(
        (Task("ihd", "source", codes=("I20", "I25")), "E11", "J45", "J43"), codes=("I20", "E11", "J45", "N18")
    )
    cm.fit(cohort, cm.embed(cohort) if through_a_file else None, **QUICK).save(tmp_path / "model")
    model = cm.load_model(tmp_path / "model")
    later = replace(cohort, tasks=(*cohort.tasks[:-1], Task("I21", "target")))
    placement = place_by_name(model.fitted, later.with_roles([], ["I21"]), "I21")
    np.testing.assert_allclose(placement.mean, embed(later).values[-1])
    risks = [model.adapt(later, "I21", embeddings=z).predict(later) for z in (None, cm.embed(later))]
    np.testing.assert_allclose(risks[0]["risk"], risks[1]["risk"], atol=1e-6)


def test_rows_that_do_not_follow_from_the_names_place_no_new_target(caplog):
    z = cm.embed(named())
    model = cm.fit(named(), z.with_columns(z["task"].gather([1, 2, 3, 0, 4])), **QUICK)
    assert np.isnan(place_by_name(model.fitted, named(target="I21"), "I21").mean).all()
    assert "do not follow" in caplog.text


def test_fit_takes_the_names_or_says_that_there_are_none(offline, caplog):
    model = cm.fit(named())
    assert model.fitted.learner == "causal_laplace" and not caplog.text
    model.adapt(named(target="task_7"), "task_7")
    assert "task_7 gets the global prior" in caplog.text
    assert cm.fit(CLINIC).fitted.learner == "hierarchical"
    assert "no usable names" in caplog.text
    assert np.isnan(read_embeddings(cm.embed(CLINIC)).values).all()


def test_a_missing_encoder_stops_embed_and_leaves_fit_the_codes(offline, caplog, tmp_path):
    cohort = named(target="smokers_lung")
    with pytest.raises(InputError, match="CAUSALMETA_ENCODER=FOLDER"):
        cm.embed(cohort)
    with pytest.raises(InputError, match="holds no sentence encoder"):
        cm.embed(cohort, encoder=tmp_path)
    assert cm.fit(cohort, **QUICK).fitted.uses_embeddings
    assert "CAUSALMETA_ENCODER=FOLDER" in caplog.text


def test_free_text_lies_near_its_code(online):
    z = embed(named(target=Task("T", "target", "Chronic obstructive lung disease")))
    np.testing.assert_allclose(z.values[-1], embed(named()).values[-1], atol=0.15)


def test_the_encoder_is_read_from_a_folder_and_no_other_will_do(online, tmp_path, monkeypatch):
    cohort = named(target="smokers_lung")
    encoder._load(None).save(str(tmp_path), create_model_card=False)
    np.testing.assert_allclose(embed(cohort, encoder=tmp_path).values, embed(cohort).values, atol=2e-4)
    monkeypatch.setattr(similarity, "encode", lambda texts, folder: encoder.encode(texts)[:, ::-1])
    with pytest.raises(InputError, match="is not sentence-transformers"):
        embed(cohort)
