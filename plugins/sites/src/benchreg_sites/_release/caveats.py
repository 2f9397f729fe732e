"""The warnings and notes about a pool's sites and figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from benchreg import digest
from benchreg_sites._release.format import Release
from benchreg_sites._release.pool_format import Pooled
from benchreg_sites._release.poolable import disagreement, systems_by_name
from benchreg_sites._release.released_options import hidden_alike


def pool_warnings(releases: Mapping[str, Release], pooled: Sequence[Pooled]) -> Iterator[str]:
    """What may be wrong with a pool, and cannot be settled from its releases."""
    for name, ran in systems_by_name(releases).items():
        absent = ", ".join(site for site in releases if site not in ran)
        if absent:
            yield f"{name} is not in the release of {absent}. Systems are matched by name, which `run --label` sets."
        options = hidden_alike([system.options for system in ran.values()])
        split = disagreement(dict(zip(ran, options, strict=True)))
        if split:
            yield f"The output of {name} was read with other options at some sites: {split}."
        unknown = ", ".join(site for site, system in ran.items() if not system.code)
        if unknown:
            yield f"The code of {name} is not recorded for {unknown}, so check that every site ran the same."
        alarmed = ", ".join(site for site, system in ran.items() if system.has_warnings)
        if alarmed:
            yield f"The run of {name} printed a warning at {alarmed}. Ask what it said."
    split = disagreement({site: release.cluster for site, release in releases.items()})
    if split:
        yield f"The sites name different clusters, so their standard errors may not be alike: {split}."
    twins: dict[str, str] = {}
    for site, release in releases.items():
        counts = [[f.metric, f.numerator, f.denominator] for f in release.figures if f.numerator is not None]
        if counts:
            twin = twins.setdefault(digest(counts), site)
            if twin != site:
                yield f"{twin} and {site} give the same counts. If they are of the same data, it counts twice."
        withheld = _withheld(site, pooled)
        if withheld:
            yield f"{site} withheld these figures, so they are pooled without it: {_listed(withheld)}."
    if not pooled:
        yield "Nothing can be pooled: every figure was withheld, or is not a ratio of counts."


def pool_notes(by_site: Mapping[str, Release], pooled: Sequence[Pooled]) -> Iterator[str]:
    """How to read a pool."""
    releases = by_site.values()
    if any(release.min_cell for release in releases):
        yield (
            "A protected site gives its counts as classes, so its figures and the pooled ones are ranges that hold the "
            "exact figure. A range is not a confidence interval. The confidence intervals allow for the ranges too."
        )
    weighted = ", ".join(site for site, release in by_site.items() if release.is_weighted)
    if weighted:
        yield (
            f"The rates of {weighted} are from a weighted sample. In a pooled figure, such a site counts for the sum "
            "of its weights, which should be the size of its cohort."
        )
    lacking = _slices_that_a_site_lacks(pooled)
    if lacking:
        yield f"Pooled without the sites whose data lacks them: {_listed(lacking)}."
    settings = [release.options for release in releases] + [s.options for r in releases for s in r.systems]
    unknown = dict.fromkeys(name for options in settings for name, value in options.items() if value is None)
    if unknown:
        yield f"Releases leave out these options, so check that every site used the same: {', '.join(unknown)}."
    figures = (figure for release in releases for figure in release.figures if figure.is_headline)
    labels = dict.fromkeys(f.label for f in figures if f.range and not f.counts)
    if labels:
        yield f"Not pooled, because they are not ratios of counts: {', '.join(labels)}."


def _withheld(site: str, pooled: Sequence[Pooled]) -> list[str]:
    """What a site withheld. A slice or a figure is named whole only if the site gave none of it."""
    given = [each for each in pooled if site not in each.withheld_by]
    given_slices = {each.slice for each in given}
    given_metrics = {each.metric for each in given}
    names = []
    for each in pooled:
        if site not in each.withheld_by:
            continue
        if each.slice != "overall" and each.slice not in given_slices:
            names.append(each.slice)
        elif each.metric in given_metrics:
            names.append(f"{each.label} of {each.system}")
        else:
            names.append(each.label)
    return [*dict.fromkeys(names)]


def _slices_that_a_site_lacks(pooled: Sequence[Pooled]) -> list[str]:
    """Groups are not among them, as a group's figures count its own cases alone."""
    lacking = set()
    for each in pooled:
        is_lacking = any(site.range_low is None and site.numerator is None and not site.withheld for site in each.sites)
        if is_lacking and each.slice != "overall" and not each.slice.startswith("groups."):
            lacking.add(each.slice)
    return sorted(lacking)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:20]) + (f", and {len(names) - 20:,} more" if len(names) > 20 else "")
