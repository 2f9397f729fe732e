"""The five checks. Each yields what is wrong in sentences, which hold no source text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchreg.testing._contract import contract_problems
from benchreg.testing._leaks import Corpus, leak_problems
from benchreg.testing._literals import fixed_strings
from benchreg.testing._subject import Subject
from benchreg.testing._trial import Outcome, observe

_CASES_NAMED = 5
_OTHER_HASH_SEEDS = (2, 3)


def contract(subject: Subject) -> Iterator[str]:
    """The run ends in a report, and the task gives the host all that it counts on."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        seen = observe(subject.trial, out=folder) if subject.here.run else subject.here
        if seen.run is None:
            yield seen.outcome.problem
        else:
            yield from contract_problems(seen.run, seen.cases, folder)


def determinism(subject: Subject) -> Iterator[str]:
    """A second run gives the same bytes, and so do new processes in which strings hash differently."""
    first = subject.here.outcome
    if first.problem:
        yield first.problem
        return
    change = _change(first, observe(subject.trial).outcome)
    if change:
        yield f"On a second run, {change} Seed any randomness, read no clock, and keep no state between calls."
        return
    if subject.fresh.problem:
        yield f"In a new process there was no report. {subject.fresh.problem}"
        return
    for seed in _OTHER_HASH_SEEDS:
        change = _change(subject.fresh, subject.in_new_process(hash_seed=seed))
        if change:
            yield f"From one process to the next, {change} Sort sets before using their order, and avoid hash()."
            return


def order(subject: Subject) -> Iterator[str]:
    """Each case gets the same result in reverse order, and again in a shuffled one."""
    if subject.fresh.problem:
        yield subject.fresh.problem
        return
    change = _change(subject.fresh, subject.in_new_process(reordered=True), whole_report=False)
    if change:
        fix = "Let nothing carry over from one case to the next, not even the state of a random generator."
        yield f"With the cases reordered and repeated, {change} {fix}"


def network(subject: Subject) -> Iterator[str]:
    """Nothing but a declared loopback endpoint is tried, even where the failure is swallowed."""
    outcome = subject.here.outcome
    # What is tried only once, as on import, shows only where nothing has been imported yet.
    attempts = outcome.blocked or subject.fresh.blocked
    if attempts:
        times = "once" if attempts == 1 else f"{attempts:,} times"
        yield (
            f"The network was tried {times}, and blocked. "
            "Fetch models beforehand, switch off update checks and telemetry, or declare the extractor's `endpoint`."
        )
    elif outcome.problem:
        yield outcome.problem


def source_text(subject: Subject, allow: Iterable[str]) -> Iterator[str]:
    """Neither the report nor a tally repeats the cases' text."""
    seen = subject.here
    if seen.run is None or seen.resolved is None:
        yield seen.outcome.problem
        return
    corpus = Corpus(seen.run, seen.cases)
    # Tests, and small suites, spell out their cases in the same files as their labels.
    fixed = []
    for text in fixed_strings(subject.trial, seen.resolved):
        if not (text in corpus.texts and " " in text):
            fixed.append(text)
    fixed += map(str, [*subject.trial.options.values(), *seen.resolved.options.values()])
    fixed += [allow] if isinstance(allow, str) else allow
    yield from leak_problems(seen.run, corpus, fixed)


def _change(before: Outcome, after: Outcome, *, whole_report: bool = True) -> str | None:
    """The earliest stage at which two runs part, as the end of a sentence."""
    if after.problem:
        return f"there was no report. {after.problem}"
    if before.results.keys() != after.results.keys():
        return "the cases got other digests."
    for part, name in enumerate(("prediction", "tally")):
        changed = []
        for number, digest in enumerate(before.digests, 1):
            earlier = {result[part] for result in before.results[digest]}
            later = {result[part] for result in after.results[digest]}
            if earlier != later:
                changed.append(str(number))
        if changed:
            listed = ", ".join(changed[:_CASES_NAMED])
            if len(changed) > _CASES_NAMED:
                listed += ", ..."
            return f"the {name} changed for {len(changed):,} of {len(before.digests):,} ({before.noun} {listed})."
    if whole_report and before.report != after.report:
        return "the report changed, though no prediction or tally did."
    return None
