"""For the section on whether the effect of the focus is stable."""

from regreport.analysis.judgement import Judgement
from regreport.report import contrasts
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import say


def checks(r: Results) -> dict[str, Judgement]:
    """By name. Empty without a focus."""
    return {own.name: own for own in r.trust.stability or []}


def _name(r: Results, variant: str, n: int) -> str:
    return say("stability_variant", name=variant, rows=n, left_out=r.fit.n - n)


def variants(r: Results) -> list[Json]:
    """Each contrast under each analysis. Where there are several contrasts, each heads its own rows."""
    assert r.stability
    shown, rows = [own for own in r.stability.variants if own.contrasts], []
    for place, reported in enumerate(shown[0].contrasts):
        comparison, places = contrasts.label(r, reported), contrasts.shown(reported)["places"]
        if len(shown[0].contrasts) > 1:
            rows.append({"analysis": comparison, "heading": True, "marked": False})
        for variant in shown:
            own = variant.contrasts[place]
            rows.append(
                plain(own)
                | contrasts.shown(own)
                | {"analysis": _name(r, variant.name, variant.n), "comparison": comparison, "n": variant.n}
                # The classical errors are shown only for comparison with sounder ones.
                | {"places": places, "heading": False, "marked": own.unsettles and variant.name != "classical"}
                | {"shift": own.shift if variant.name in ("trimmed", "curved") else ""}
            )
    return rows
