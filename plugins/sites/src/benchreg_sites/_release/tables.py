"""Releases and pools as people read them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from benchreg import Cell, Table, format_cell
from benchreg_sites._release.format import Figure, Release
from benchreg_sites._release.pool_format import WITHHELD, Pool, Pooled
from benchreg_sites._release.ranges import range_text


def release_blocks(release: Release) -> list[Table | str]:
    """The headline figures of a release, and what was done to them."""
    headlines = [figure for figure in release.figures if figure.is_headline]
    slices = len({figure.slice for figure in release.figures} - {"overall"})
    note = f"Slices and groups in the file: {slices:,}. "
    if release.is_weighted:
        note += "The counts of its rates are weighted, which widens any classes by the weights. "
    if not release.min_cell:
        rows: list[list[Cell]] = [
            [f.system, f.label, format_cell(f.value), f.numerator, f.denominator, f.standard_error] for f in headlines
        ]
        columns = ["System", "Metric", "Value", "Numerator", "Denominator", "Standard error"]
        return [Table("", columns, rows, note + "The figures are exact.")]
    note += (
        f"Counts are given in classes: 0 to {release.rounded_to - 1}, and so on. Each range holds the exact figure, "
        "and is not a confidence interval. Value is the middle of a range that is at most 0.1 wide."
    )
    columns = ["System", "Metric", "Range", "Value", "Numerator", "Denominator"]
    return [Table("", columns, [_protected_row(figure) for figure in headlines], note)]


def _protected_row(figure: Figure) -> list[Cell]:
    if figure.range is None:
        return [figure.system, figure.label, WITHHELD, "", "", ""]
    counts = [range_text(*ends) if ends else "" for ends in (figure.numerator_range, figure.denominator_range)]
    value = "" if figure.value is None else format_cell(figure.value)
    return [figure.system, figure.label, range_text(*figure.range, is_proportion=figure.is_proportion), value, *counts]


def pool_blocks(pool: Pool, *, slices: bool = True) -> Iterator[Table | str]:
    """The sites, then each system's headline metrics and each difference, then the first figure of each slice."""
    rows: list[list[Cell]] = []
    for site in pool.sites:
        counts = "protected" if site.min_cell else "exact"
        rows.append([site.name, site.cases_text, counts, site.cluster or "none", site.signer or "not checked"])
    yield Table("Sites", ["Site", "Cases", "Counts", "Cluster", "Signed by"], rows)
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
    yield "Pooled is from the summed counts. Random effects is the figure at a typical site, with its 95% CI."
    yield from pool.notes
    if pool.card.claim_limit:
        yield pool.card.claim_limit


def _table(title: str, figures: Sequence[Pooled], names: Sequence[str]) -> Table:
    rows: list[list[Cell]] = []
    for each in figures:
        values = {}
        for site in each.sites:
            values[site.site] = WITHHELD if site.withheld else each.text(site.range_low, site.range_high)
        effects: list[Cell] = [None] * 3
        found = each.random_effects
        if found:
            interval = each.text(found.low, found.high, is_exact=each.is_exact)
            effects = [each.text(found.range_low, found.range_high), interval, f"{found.i2:.0%}"]
        rows.append([each.label, *map(values.get, names), each.text(each.low, each.high), *effects])
    return Table(title, ["Metric", *names, "Pooled", "Random effects", "95% CI", "I²"], rows)
