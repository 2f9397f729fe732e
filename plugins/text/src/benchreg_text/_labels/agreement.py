"""Annotators' labels against each other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from math import fsum
from typing import Any, TypeAlias

from benchreg import Options, Table, cohen_kappa, krippendorff_alpha
from benchreg_text._agreement import pair_cases as pair_cases, title_and_text
from benchreg_text._matching import ratio
from benchreg_text._task import Case

#: The number of cases with each tuple of answers, which has one for each annotator of the case.
Answers: TypeAlias = Counter[tuple[Hashable, ...]]


def agreement(cases: Sequence[Mapping[str, Case]], names: Sequence[str], options: Options) -> tuple[Any, Table]:
    """Kappa and alpha: over the classes where every case has one label, and else as a mean over the labels."""
    answers = Counter(tuple(case.gold for case in versions.values()) for versions in cases)
    by_size = Counter(map(len, cases))
    flags: defaultdict[str, Answers] = defaultdict(Counter)
    for golds, count in answers.items():
        for label in {label for gold in golds for label in gold}:
            flags[label][tuple(label in gold for gold in golds)] += count
    by_label = {}
    for label, own in sorted(flags.items()):
        marked = own.total()
        for size, count in by_size.items():
            own[(False,) * size] = count - sum(times for said, times in own.items() if len(said) == size)
        by_label[label] = {"marked_cases": marked, **_figures(own, len(names))}

    overall = _figures(Counter(dict(answers.items())), len(names))
    if any(len(gold) != 1 for golds in answers for gold in golds):
        for key in ("cohen_kappa", "krippendorff_alpha"):
            defined = [value for own_figures in by_label.values() if (value := own_figures[key]) is not None]
            overall[key] = ratio(fsum(defined), len(defined))

    disputes: list[list[str]] = []
    for number, versions in enumerate(cases, 1):
        sets = [set(case.gold) for case in versions.values()]
        if disputed := set.union(*sets) - set.intersection(*sets):
            title, text = title_and_text(versions, number)
            said = (", ".join(versions[name].gold) or "(nothing)" if name in versions else "" for name in names)
            disputes.append([title, ", ".join(sorted(disputed)), *said, " ".join(text.split()), ""])
    table = Table("Disputes", ["Case", "Disputed", *names, "Text", "Decision"], disputes)
    return {"overall": overall, "by_label": by_label}, table


def _figures(answers: Answers, annotators: int) -> dict[str, float | None]:
    return {
        "agreement": ratio(sum(count for said, count in answers.items() if len(set(said)) == 1), answers.total()),
        "cohen_kappa": cohen_kappa(answers) if annotators == 2 else None,
        "krippendorff_alpha": krippendorff_alpha(answers),
    }
