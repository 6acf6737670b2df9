from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.linear_model import PoissonRegressor

import causalmeta as cm
from causalmeta.cohorts import biobank
from causalmeta.cohorts.simulator import population
from causalmeta.cohorts.simulator.genome import genetic_risk
from causalmeta.cohorts.simulator.mechanisms import PAPER, PAPER_PEOPLE
from causalmeta.cohorts.simulator.styles import STYLES
from causalmeta.cohorts.simulator.world import NEW_YEARS_DAYS, live
from causalmeta.cohorts.study.records import day_of
from causalmeta.report.cohort_tables import characteristics

OWN_DISEASES = {"people": 500, "sources": ["N18", "I10", "ihd=I20+I25.1"], "targets": ["F32", "I21"]}


@pytest.fixture(scope="module")
def small():
    return cm.cohort("biobank", seed=3, **OWN_DISEASES)


@pytest.mark.parametrize("style", STYLES)
def test_every_export_style_gives_the_simulators_cohort(small, tmp_path, style):
    biobank.export(biobank.Settings(**OWN_DISEASES), 3, tmp_path, style, gp_measurements=5)
    cohort = cm.cohort("ukbb", folder=tmp_path, sources=OWN_DISEASES["sources"], targets=OWN_DISEASES["targets"])
    assert (cohort.checksum(), cohort.tasks, cohort.title) == (small.checksum(), small.tasks, small.title)
    assert cohort.simulated
    assert (list(cohort.ids), list(cohort.environment)) == (list(small.ids), list(small.environment))


def test_an_export_replaces_an_earlier_one_whole_or_not_at_all(tmp_path):
    for people in (100, 50):
        biobank.export(biobank.Settings(people=people), 0, tmp_path / "meds", "meds")
    assert pl.read_parquet(tmp_path / "meds/data/0.parquet")["subject_id"].n_unique() == 51
    biobank.export(biobank.Settings(people=50), 0, tmp_path / "ukb", "ukbconv-r")
    with pytest.raises(cm.InputError, match=r"participant\.tab is of an earlier export"):
        biobank.export(biobank.Settings(people=50), 1, tmp_path / "ukb", "rap")
    assert not (tmp_path / "ukb/participant.csv").exists()


def test_labels_follow_from_the_simulated_lives():
    settings = biobank.Settings(people=3_000)
    cohort, lives = biobank.build(settings, 1).cohort, biobank.simulate(settings, 1, until_year=1990).lives
    index, end = day_of(date(2011, 1, 1)), day_of(date(2017, 1, 1))
    eligible = np.flatnonzero(lives.population.eligible)
    assert list(cohort.ids) == [str(9_000_001 + person) for person in eligible]
    for code, onsets in lives.onsets.items():
        onset, lost, death = onsets[eligible], lives.population.lost[eligible], lives.death[eligible]
        np.testing.assert_array_equal(cohort.labels_of(code), np.where(onset < index, np.nan, onset < end))
        days = np.min([onset, lost, death, np.full(len(onset), end - 1)], axis=0) - index + 1
        years = cohort.outcomes_of(code).follow_up.years
        np.testing.assert_allclose(years, np.where(onset < index, np.nan, days / 365.25), atol=0.002)


def test_loss_that_depends_on_age_changes_nobodys_diseases():
    whole, thinned = (cm.cohort("biobank", people=6_000, yearly_loss=loss).outcomes_of("I10") for loss in (0, 0.1))
    stayed, age = whole.counted & ~thinned.lost, cm.cohort("biobank", people=6_000).predictors["age"]
    np.testing.assert_array_equal(thinned.labels[stayed], whole.labels[stayed])
    near_60 = whole.counted & (abs(age - 60) < 3)
    assert thinned.lost[near_60].sum() / thinned.follow_up.years[near_60].sum() == pytest.approx(0.105, rel=0.12)
    assert age[thinned.lost].mean() > age[stayed].mean() + 2


def test_automatic_sources_have_a_true_embedding():
    built = biobank.build(biobank.Settings(people=2_000, targets=["I21"], max_sources=12), 0)
    assert len(built.cohort.sources) == 12
    assert np.isfinite(built.truth.select(built.cohort.task_names).values).any(axis=1).all()


def test_at_the_papers_size_it_matches_tables_3_and_4():
    cohort = cm.cohort("biobank", people=PAPER_PEOPLE)
    assert len(cohort) == PAPER_PEOPLE
    assert len(cohort.history.codes) >= 304
    assert np.unique(cohort.history.year).tolist() == list(range(1990, 2011))
    for code, mechanism in PAPER.items():
        assert np.nansum(cohort.labels_of(code)) == pytest.approx(mechanism.share * PAPER_PEOPLE, rel=0.08)
    table = {(name, level): rest for name, level, _, *rest in characteristics(cohort).rows()}
    for name, (mean, sd, *_) in (population.ANALYTES | {"age": (59.4, 8.1)}).items():
        assert table[name, None][1:] == pytest.approx([mean, sd], rel=0.03)
    percents = {("sex", "male"): 45.0, ("bmi_category", "obese"): 25.8, ("bmi_category", "underweight"): 0.5}
    percents |= {("smoking", "current"): 10.4, ("smoking", "never"): 55.0, ("alcohol", "low"): 22.7}
    assert [table[key][0] for key in percents] == pytest.approx(list(percents.values()), abs=0.4)


def test_a_hazard_model_recovers_the_true_effects_only_with_the_hidden_confounder():
    world = biobank.draw_world(biobank.Settings(), 5)
    people = population.draw_population(100_000, 5, "test")
    lives, causes = live(world, people, "test"), ["E11", "I10", "J45"]
    # Whether each cause came earlier is constant within a calendar year, and nobody dies before 2011.
    rows, exposure, ill = [], [], []
    static = np.column_stack(
        [people.factors, (people.age - 60) / 10, genetic_risk(world.variants, "I25", len(people), 5, "test")]
    )
    for year in range(15, 21):
        start, stop = NEW_YEARS_DAYS[year : year + 2]
        onset = lives.onsets["I25"]
        free = onset >= start
        earlier = [lives.onsets[cause] < start for cause in causes]
        rows.append(np.column_stack([*earlier, np.full(len(people), year / 10), static])[free])
        ill.append(onset[free] < stop)
        exposure.append((np.minimum(onset[free], stop) - start + 1) / 365)
    x, exposure, ill = np.vstack(rows), np.concatenate(exposure), np.concatenate(ill)

    def effects(columns):
        model = PoissonRegressor(alpha=0, solver="newton-cholesky")
        return model.fit(x[:, :columns], ill / exposure, sample_weight=exposure).coef_[:3]

    truth = world.embeddings(biobank.Settings()).select(["I25"]).with_axes(causes).values[0]
    assert truth.tolist() == [0.6, 0.7, 0]
    assert effects(None) == pytest.approx(truth, abs=0.15)
    assert (effects(4)[:2] > truth[:2] + 0.25).all()


def test_a_gwas_sample_has_instruments_and_linkage():
    settings = biobank.Settings(sources=["I10"], targets=["N18"])
    world = biobank.draw_world(settings, 0)
    sample = biobank.genetic_sample(world, [disease for disease, _ in settings.diseases], 30_000)
    assert sample.genotypes.mean(axis=0) / 2 == pytest.approx(sample.variants["frequency"].to_numpy(), abs=0.015)
    assert np.corrcoef(sample.genotypes[:, :6].T)[2] == pytest.approx([0.5, 0.9, 1, 0.8, 0.4, 0], abs=0.03)
    for code, ill in sample.diagnosed.items():
        own = (sample.variants["disease"] == code).fill_null(False).to_numpy()
        z = np.corrcoef(sample.genotypes[:, own].T, ill)[-1, :-1] * np.sqrt(len(ill))
        assert (z * np.sign(sample.variants["effect"].to_numpy()[own]) > norm.isf(1e-5 / 2)).sum() >= 8


def test_truth_is_named_by_task_and_one_seed_gives_one_world():
    settings = biobank.Settings(people=100, sources={"sugar": ["E11"]}, targets=["I10"])
    built = biobank.build(settings, 0)
    assert built.truth.with_axes(["sugar"]).values[1, 0] == PAPER["I10"].causes["E11"]
    assert built.cohort.checksum() == biobank.build(settings, 0).cohort.checksum()
    assert built.cohort.checksum() != biobank.build(settings, 1).cohort.checksum()
