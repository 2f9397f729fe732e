"""The cases of `labels`, from the gold's entries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple

from benchreg import Source, is_missing
from benchreg_text._checks import text_digest
from benchreg_text._classes import Classes, one_spelling_each, polarity, yes_and_no
from benchreg_text._corpus.fields import spelling
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.place import Place
from benchreg_text._formats.side import Side
from benchreg_text._gold import read_gold
from benchreg_text._labels.answers import BLANK, Answers
from benchreg_text._labels.cells import identities, interpret
from benchreg_text._labels.deciding_gold import decide_gold
from benchreg_text._labels.documents import document_entries
from benchreg_text._labels.entries import Entries, joined_attributes, read_entries
from benchreg_text._labels.gold_reading import GoldReading
from benchreg_text._labels.inputs import Others, open_inputs
from benchreg_text._labels.layout import Draft, Layout, Shape, Undecided
from benchreg_text._labels.left_out import check_annotators
from benchreg_text._schema import Schema, schema_of
from benchreg_text._task import Case

#: What a case's gold says of each label that it names: true, false, or None where nobody filled it in.
Verdicts = tuple[tuple[str, bool | None], ...]

_DOUBTS = ("?", "??", "-", "--", "-9", "-99", "-999", "tbd", "TBD")


class _Gold(NamedTuple):
    labels: tuple[str, ...]
    unanswered: tuple[str, ...]


def load_cases(source: Source) -> Iterator[Case]:
    """The cases of the suite labels."""
    read = partial(_read_cases, source)
    yield from read_gold("labels", source, read, lambda case: {"text": case.text, "labels": list(case.gold)})
    classes = source.shared["gold reading"].classes
    if classes.is_settled:
        # A model that chooses among classes must still be offered both.
        source.shared["label_set"] = lambda: sorted([classes.yes, classes.no])


def _read_cases(scored: Source, side: Side, labels: Counter[str]) -> Iterator[tuple[Case, Place]]:
    """One side's cases, which are the training split's unless their source is the `scored` one."""
    source = side.root.source
    if source is not scored and scored.shared["gold reading"].classes.is_settled:
        source.settle(labels=None)
    files, entries = _read_files(side)
    schema = schema_of(source.options, is_gold=True)
    verdicts = interpret(entries.answers, partial(_verdicts, schema), entries.place, identities(entries.answers))
    counts = Counter(verdicts)
    changes = _respellings(counts, schema)
    if changes:
        verdicts = [changes[own] for own in verdicts]
        counts = Counter(verdicts)
    empty = _unanswered_cases(counts, schema)
    if empty:
        entries, verdicts = _without_unanswered(entries, verdicts, empty, source)
        counts = Counter(verdicts)
    if source is scored and not source.options["per"]:
        source.expect_cases(len(entries))
    _refuse_marks_of_doubt(counts, side)
    classes = _settle_classes(counts, files, source, may_settle=source is scored and "references" not in source.shared)
    reading = source.shared["gold reading"] = GoldReading(files, entries, classes)
    for peer in source.shared.get("references", ()):
        if peer is not source and "gold reading" in peer.shared:
            check_annotators(peer.shared["gold reading"], reading, side, schema)
    golds = _count_labels(counts, labels, source)
    for _, layout in files:
        # The option skip_labels may also name a column that is to be left out.
        labels.update(dict.fromkeys(schema.skipped.intersection(map(str, layout.left_out)), 0))
    notes = _notes(entries, list(map(golds.__getitem__, verdicts)), labels, classes)
    if source.options["per"]:
        return _patients(notes, entries, source.options["per"])
    places = map(entries.place, range(len(notes))) if source.validating else [side.root] * len(notes)
    return zip(notes, places, strict=True)


def _notes(entries: Entries, golds: Sequence[_Gold], labels: Counter[str], classes: Classes) -> list[Case]:
    """A case for each entry. They are made by column, which takes a third of the time."""
    columns: dict[str, Iterable[Any]] = {name: repeat(value) for name, value in Case._field_defaults.items()}
    columns["id"] = entries.ids
    columns["text"] = entries.texts
    columns["gold"] = map(attrgetter("labels"), golds)
    columns["unanswered"] = map(attrgetter("unanswered"), golds)
    columns["attributes"] = entries.attributes
    columns["gold_names"] = repeat((labels,))
    columns["classes"] = repeat(classes)
    rows = zip(*(columns[name] for name in Case._fields), strict=False)
    return list(map(tuple.__new__, repeat(Case), rows))


def _read_files(side: Side) -> tuple[list[tuple[Grid, Layout]], Entries]:
    inputs = open_inputs(side)
    entries = document_entries(inputs.documents, side)
    files = []
    for grid in inputs.grids:
        try:
            layout = decide_gold(Draft(grid, side, Others(side)))
        except Undecided:
            continue
        files.append((grid, layout))
        entries.extend(read_entries(grid, layout))
    return files, entries


def _verdicts(schema: Schema, answers: Answers, place: Place) -> Verdicts:
    """A label holds if it does under any of the names that `map` joins."""
    said: dict[str, bool] = {}
    found: dict[str, bool | None] = {}
    for answer in answers:
        name, holds, confidence = answer
        if holds is None and confidence not in (0, 1, None):
            place.invalid("a gold label has a confidence", "give gold as true or false, or as 1 or 0")
            continue
        label = "" if answer is BLANK else schema.name(name, place)
        if label is None:
            continue
        if holds is None and confidence is None:
            found.setdefault(label, None)
            continue
        holds = bool(confidence if holds is None else holds)
        if said.setdefault(spelling(name), holds) != holds and schema.keeps(label):
            mend = "keep one of the rows, or leave the label out with --set skip_labels=LABEL"
            place.invalid("a case has one label as both true and false", mend)
        found[label] = found.get(label) or holds
    return tuple(sorted(found.items()))


def _respellings(counts: Mapping[Verdicts, int], schema: Schema) -> dict[Verdicts, Verdicts]:
    """The verdicts with one spelling for each label, if the gold has one in several, such as Yes and yes."""
    names: Counter[str] = Counter()
    for own, count in counts.items():
        for label, _ in own:
            names[label] += count
    del names[""]
    changes = one_spelling_each(names, {*schema.named, *schema.skipped})
    if not changes:
        return {}
    respelt = {}
    for own in counts:
        found: dict[str, bool | None] = {}
        for label, holds in own:
            label = changes.get(label, label)
            found[label] = found.get(label) or holds
        respelt[own] = tuple(sorted(found.items()))
    return respelt


def _unanswered_cases(different: Collection[Verdicts], schema: Schema) -> set[Verdicts]:
    """The verdicts of the cases at which nobody filled in anything that is scored."""
    scored = {label for own in different for label, _ in own if label and schema.keeps(label)}
    empty = set()
    for own in different:
        blanks = {label for label, holds in own if holds is None}
        if blanks and (len(blanks) == len(own) or (scored and scored <= blanks)):
            empty.add(own)
    return empty


def _without_unanswered(
    entries: Entries, verdicts: list[Verdicts], empty: set[Verdicts], source: Source
) -> tuple[Entries, list[Verdicts]]:
    """A case whose verdicts are `empty` is no gold. A prediction for it is not a stray."""
    kept = []
    for index, own in enumerate(verdicts):
        if own not in empty:
            kept.append(index)
            continue
        text = entries.texts[index]
        place = entries.place(index)
        if not is_missing(entries.attributes[index].get(source.pick_attributes.weights or "")):
            source.unreviewed(place.file, place.line)
        source.count("unannotated_texts")
        source.shared.setdefault("left_out", []).append((entries.ids[index], text_digest(text) if text else None))
        mend = 'fill it in; if a word such as NA is a label, write it as a list: ["NA"]'
        place.warn("a case's label was never filled in, so it is not gold and was left out", mend)
    return entries.pick(kept), [verdicts[index] for index in kept]


def _refuse_marks_of_doubt(counts: Mapping[Verdicts, int], side: Side) -> None:
    """Beside a yes and a no, a mark such as ? is more likely no answer than a third class."""
    names = {label for own in counts for label, _ in own}
    # In -1, 0 and 1, the -1 is as often a class, as in sentiment.
    marks = names & ({*_DOUBTS} if "1" in names else {*_DOUBTS, "-1"})
    schema = schema_of(side.root.source.options, is_gold=True)
    answers = names - marks
    if marks and len(answers) == 2 and yes_and_no(answers) and marks.isdisjoint({*schema.named, *schema.skipped}):
        mark = min(marks)
        mend = f"leave those cells blank, and their cases are not scored; if it is a class, add --set map={mark}:{mark}"
        side.root.invalid(f"a gold of yes and no also has {mark}, which may mean that nobody knows", mend)


def _settle_classes(
    counts: Mapping[Verdicts, int], files: Sequence[tuple[Grid, Layout]], source: Source, *, may_settle: bool
) -> Classes:
    """Unless the user has chosen between them, a yes-or-no task is scored by its positive class."""
    names = frozenset(label for own in counts for label, _ in own)
    is_single = all(sum(holds is True for _, holds in own) == 1 for own in counts)
    is_wide = any(layout.shape is Shape.COLUMNS for _, layout in files)
    pair = yes_and_no(names) if is_single and not (is_wide and len(names) == 1) else None
    if pair is None:
        is_one_question = len(names) == 1 and (is_wide or not is_single) and polarity(*names) is not False
        return Classes(names, False, next(iter(names)), "") if is_one_question else Classes(names, is_single)
    options = source.options
    is_settled = may_settle and not options["labels"] and set(pair).isdisjoint(options["skip_labels"] or ())
    if is_settled:
        source.settle(labels=[pair[0]])
    return Classes(names, is_single, *pair, is_settled)


def _count_labels(counts: Mapping[Verdicts, int], labels: Counter[str], source: Source) -> dict[Verdicts, _Gold]:
    """The scored part of each different gold. Every label is counted in `labels`, even a skipped one."""
    schema = schema_of(source.options, is_gold=True)
    golds = {}
    for own, count in counts.items():
        labels.update({label: count if holds else 0 for label, holds in own})
        held = [label for label, holds in own if holds]
        kept = tuple(filter(schema.keeps, held))
        unanswered = tuple(label for label, holds in own if holds is None and schema.keeps(label))
        if schema.only or schema.skipped:
            source.count("skipped_gold", count * (len(held) - len(kept)))
        if unanswered:
            source.count("unanswered_labels", count * len(unanswered))
        golds[own] = _Gold(kept, unanswered)
    return golds


def _patients(notes: Sequence[Case], entries: Entries, per: str) -> Iterator[tuple[Case, Place]]:
    """One case for the notes that share a value under `per`."""
    groups: dict[str, list[int]] = {}
    for index, patient in enumerate(entries.patients):
        if patient:
            groups.setdefault(patient, []).append(index)
        else:
            mend = "fill it in, or check the name"
            entries.place(index).invalid("a note has no value in the column that per names", mend)
    # Where one patient's ID is that of another's note, a table's column id could mean either.
    pairs = zip(entries.ids, entries.patients, strict=True)
    id_names = (per,) if any(name in groups and name != patient for name, patient in pairs) else (per, "id")
    for patient, indexes in groups.items():
        attributes = entries.attributes[indexes[0]]
        for index in indexes[1:]:
            if entries.attributes[index] != attributes:
                attributes = joined_attributes(attributes, entries.attributes[index], entries.place(index))
        case = _patient([notes[index] for index in indexes])
        yield case._replace(id=patient, attributes=attributes, id_names=id_names), entries.place(indexes[0])


def _patient(notes: list[Case]) -> Case:
    """A patient has a label if any note has it. Only one whose every note says no is a no."""
    notes.sort(key=lambda note: note.text or "")
    texts = [note.text for note in notes if note.text is not None]
    gold = {label for note in notes for label in note.gold}
    classes = notes[0].classes or Classes()
    if classes.yes in gold:
        gold.discard(classes.no)
    unanswered = {label for note in notes for label in note.unanswered} - gold
    return notes[0]._replace(
        text="\n\n".join(texts) if len(texts) == len(notes) else None,
        gold=tuple(sorted(gold)),
        notes=tuple(notes),
        unanswered=tuple(sorted(unanswered)),
    )
