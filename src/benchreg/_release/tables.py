"""Releases and pools as people read them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from benchreg._contract.display import Cell, Table
from benchreg._release.format import Release
from benchreg._release.pooling import Pool, Pooled
from benchreg._render.formats import Block, format_cell

WITHHELD = "withheld"


def release_blocks(release: Release) -> list[Block]:
    """The headline figures of a release, and what was done to them."""
    rows: list[list[Cell]] = [
        [
            f.system,
            f.label,
            WITHHELD if f.withheld else format_cell(f.value),
            f.numerator,
            f.denominator,
            f.standard_error,
        ]
        for f in release.figures
        if f.is_headline
    ]
    slices = len({figure.slice for figure in release.figures} - {"overall"})
    note = f"Slices and groups in the file: {slices:,}. "
    if release.min_cell:
        note += (
            f"Counts are rounded to a multiple of {release.rounded_to}, and values are taken from the rounded counts."
        )
    else:
        note += "The figures are exact."
    return [Table("", ["System", "Metric", "Value", "Numerator", "Denominator", "Standard error"], rows, note)]


def pool_blocks(pool: Pool, *, slices: bool = True) -> Iterator[Block]:
    """The sites, then each system's headline metrics and each difference, then the first figure of each slice."""
    rows: list[list[Cell]] = [
        [s.name, s.cases or WITHHELD, s.rounded_to or "exact", s.cluster or "none", s.signer or "not checked"]
        for s in pool.sites
    ]
    yield Table("Sites", ["Site", "Cases", "Rounded to", "Cluster", "Signed by"], rows)
    sections: dict[str, dict[str, Pooled]] = {}
    every = (*pool.pooled, *pool.differences)
    shown = [each for each in every if slices or each.slice == "overall"]
    for each in shown:
        title = each.system if each.reference is None else f"{each.system} minus {each.reference}"
        sections.setdefault(title, {}).setdefault(each.metric if each.slice == "overall" else each.slice, each)
    for title, figures in sections.items():
        yield _table(title, [*figures.values()], [site.name for site in pool.sites])
    if len(shown) < len(every):
        yield "Add --full to see each slice and group."
    yield "Pooled is from the summed counts. Random effects is the mean over sites like these."
    yield from pool.notes
    if pool.card.claim_limit:
        yield pool.card.claim_limit


def _table(title: str, figures: Sequence[Pooled], names: Sequence[str]) -> Table:
    rows: list[list[Cell]] = []
    for each in figures:
        values = {site.site: WITHHELD if site.withheld else site.value for site in each.sites}
        effects: list[Cell] = [None] * 3
        if found := each.random_effects:
            effects = [found.estimate, f"{format_cell(found.low)} to {format_cell(found.high)}", f"{found.i2:.0%}"]
        rates = [_as_rate(value, each) for value in (*map(values.get, names), each.value)]
        rows.append([each.label, *rates, *effects])
    return Table(title, ["Metric", *names, "Pooled", "Random effects", "95% interval", "I²"], rows)


def _as_rate(value: Cell, pooled: Pooled) -> Cell:
    """A release writes 1.0 as 1."""
    return float(value) if isinstance(value, int) and any(site.denominator for site in pooled.sites) else value
