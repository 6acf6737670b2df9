"""A predictor's explanation, for the terminal."""

from collections.abc import Mapping
from typing import Any

SHOWN = 5
RANDOM_SAMPLE = "The level of risk takes the labelled people for a random sample. If they are not, give --prevalence."
MODEL_LABELLED = "The expert's answers are model-labelled: they come from a language model, not from a clinician."
LEVELS = {
    "unknown": "With no labels and no --prevalence, the level of risk is unknown. Use the risks to rank people only.",
    "bounded": "No case is labelled, so the risks may be far too high. Give --prevalence, or label some cases.",
}


def describe(explanation: Mapping[str, Any]) -> str:
    data = " (simulated data)" * explanation["simulated"]
    lines = [f"{explanation['learner']} for {explanation['task']}, adapted on {explanation['labels']:,} labels{data}"]
    if explanation.get("saw_test_people"):
        lines.append("Its embeddings rest on GWAS that saw the test people, so its scores there are upper bounds.")
    lines += borrowing(explanation)
    if sources := explanation.get("sources"):
        lines.append("Borrows most from: " + ", ".join(f"{s['source']} {s['weight']:.2f}" for s in sources[:SHOWN]))
    if drivers := explanation.get("drivers"):
        lines.append(f"Strongest predictors ({explanation.get('ratio', 'odds')} ratio, 90% interval):")
        width = max(len(driver["feature"]) for driver in drivers[:SHOWN])
        row = "  {feature:{width}}  {odds_ratio:.2f} ({low:.2f} to {high:.2f})  {per}"
        lines += [row.format(width=width, **{"per": "per SD"} | driver) for driver in drivers[:SHOWN]]
    lines += filter(None, [_level(explanation)])
    return "\n".join(lines)


def borrowing(explanation: Mapping[str, Any]) -> list[str]:
    lines = [MODEL_LABELLED] if explanation.get("model_labelled") else []
    if weights := explanation.get("prior_weights"):
        lines.append("Weight of each prior: " + ", ".join(f"{name} {share:.0%}" for name, share in weights.items()))
    parts = explanation.get("embeddings", {})
    if (
        parts
        and not explanation["embedding_blank"]
        and (list(parts) != ["embedding"] or explanation["embedding_counted"] < 1)
    ):
        lines.append("Weight of each embedding: " + ", ".join(map(_part, parts.items())))
    if explanation.get("embedding_blank"):
        lines.append("The target's embedding is blank, so it plays no part. An expert's answers can place it.")
    if shift := explanation.get("out_of_distribution"):
        lines.append(
            f"Lies {shift['distance']:.1f} times as far from the sources' centre as a typical source, "
            f"and farther than {shift['beyond_share_of_sources']:.0%} of them"
        )
    return lines


def _level(explanation: Mapping[str, Any]) -> str:
    """Where the level of risk comes from."""
    if explanation["level"] in LEVELS:
        return LEVELS[explanation["level"]]
    if prevalence := explanation.get("prevalence"):
        return f"The population's mean risk is the prevalence that was given, {100 * prevalence:g}%."
    return "The level of risk rests on the sampling weights." if explanation.get("weighted") else RANDOM_SAMPLE


def _part(item: tuple[str, Mapping[str, float]]) -> str:
    name, part = item
    caveat = f" (it counts {part['counted']:.0%}, being blank or made from labels that were also adapted on)"
    return f"{name} {part['weight']:.0%}" + caveat * (part["counted"] < 1)
