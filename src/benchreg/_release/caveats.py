"""What the reader of a pool must be told about its sites and figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from benchreg._io.digest import canonical_json
from benchreg._release.format import Release

if TYPE_CHECKING:
    from benchreg._release.pooling import Pooled


def pool_warnings(releases: Mapping[str, Release], pooled: Sequence[Pooled]) -> Iterator[str]:
    def sides(values: Mapping[str, Any]) -> str:
        """The sites, grouped by their values, or "" where all agree."""
        grouped: dict[str, list[str]] = {}
        for name, value in values.items():
            grouped.setdefault(canonical_json(value), []).append(name)
        return " against ".join(", ".join(names) for names in grouped.values()) if len(grouped) > 1 else ""

    for name in dict.fromkeys(system.name for release in releases.values() for system in release.systems):
        ran = {site: system for site, release in releases.items() for system in release.systems if system.name == name}
        if absent := ", ".join(site for site in releases if site not in ran):
            yield f"{name} is not in the release of {absent}. Systems are matched by name, which `run --label` sets."
        if split := sides({site: system.code for site, system in ran.items() if system.code}):
            yield f"The code of {name} differs between sites: {split}."
        if split := sides({site: [system.version, system.options] for site, system in ran.items()}):
            yield f"The version or options of {name} differ between sites: {split}."
        if unknown := ", ".join(site for site, system in ran.items() if not system.code):
            yield f"Nothing shows which code {name} was at {unknown}."
        if alarmed := ", ".join(site for site, system in ran.items() if system.has_warnings):
            yield f"The run of {name} printed a warning at {alarmed}. Ask what it said."
    if split := sides({site: release.cluster for site, release in releases.items()}):
        yield f"The sites name different clusters, so their standard errors may not be alike: {split}."
    twins: dict[str, str] = {}
    for site, release in releases.items():
        counts = [[f.metric, f.numerator, f.denominator] for f in release.figures if f.numerator is not None]
        if counts and twins.setdefault(key := canonical_json(counts), site) != site:
            yield f"{twins[key]} and {site} give the same counts. If they are of the same data, it counts twice."
        named = [figure.label for figure in release.figures if figure.withheld]
        slices = [each.slice for each in pooled if site in each.withheld_by and each.slice != "overall"]
        if withheld := [*dict.fromkeys([*named, *slices])]:
            yield f"{site} withheld figures, which are pooled without it: {_listed(withheld)}."
    if not pooled:
        yield "Nothing can be pooled: every figure was withheld, or its metric has no terms."


def pool_notes(by_site: Mapping[str, Release], pooled: Sequence[Pooled]) -> Iterator[str]:
    releases = by_site.values()
    if any(release.min_cell for release in releases):
        yield "Values from rounded counts are approximate: 1.000 need not be a perfect score, nor 0.000 no difference."
    if small := [name for name, release in by_site.items() if _is_coarse(release)]:
        yield f"Rounding alone can move a headline rate by 0.1 or more at these sites: {_listed(small)}."
    if lacking := _slices_that_a_site_lacks(pooled):
        yield (
            f"Pooled without the sites whose data lacks them: {_listed(lacking)}. A figure that also counts the cases "
            "outside its slice, such as specificity, is then not that of all the sites' cases."
        )
    settings = [release.options for release in releases] + [s.options for r in releases for s in r.systems]
    if unknown := dict.fromkeys(name for options in settings for name, value in options.items() if value is None):
        yield f"Releases withhold these digests, so nothing shows that each site had the same: {', '.join(unknown)}."
    figures = (figure for release in releases for figure in release.figures if figure.is_headline)
    if labels := dict.fromkeys(f.label for f in figures if f.value is not None and f.numerator is None):
        yield f"Not pooled, as no counts add up to it: {', '.join(labels)}."


def _is_coarse(release: Release) -> bool:
    """Whether one step of rounding is a tenth of a headline figure's denominator."""
    return any(f.is_headline and f.denominator and f.denominator <= 10 * release.rounded_to for f in release.figures)


def _slices_that_a_site_lacks(pooled: Sequence[Pooled]) -> list[str]:
    """Groups are not among them, as a group's figures count its own cases alone."""
    sites = [((each.slice, each.system, site.site), site) for each in pooled for site in each.sites]
    present = {key for key, site in sites if site.withheld or site.numerator is not None}
    return sorted({key[0] for key, _ in sites if key not in present and not key[0].startswith("groups.")})


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:20]) + (f", and {len(names) - 20:,} more" if len(names) > 20 else "")
