"""The scores in plain words."""

from typing import Any

from .collapse import FEWEST_INPUTS

_DEVIATIONS = 3  # of the floor over splits, within which KID cannot tell the sets apart


def _variety(results: dict[str, Any]) -> str:
    if results["distinct_inputs"] < FEWEST_INPUTS:
        return f"They come from fewer than {FEWEST_INPUTS} inputs, so a collapse would not show."
    if results["collapsed"]:
        return "They have collapsed: they vary little, or come in near-duplicates."
    return "No collapse shows."


def verdict(results: dict[str, Any]) -> str:
    kid, count = results["kid"], len(results["copies"])
    is_near = kid["value"] <= kid["floor"] + _DEVIATIONS * kid["floor_deviation"]
    copies = f"{count or 'None'} of the {results['synthetic_images']} synthetic images"
    sentences = [
        f"{copies} {'copies' if count < 2 else 'copy'} a real one{', and must not be shared' * bool(count)}.",
        _variety(results),
        f"KID is {kid['value']:.2f}, against {kid['floor']:.2f} between real images, "
        f"so it {'cannot tell' if is_near else 'tells'} the two sets apart.",
    ]
    return " ".join(sentences)
