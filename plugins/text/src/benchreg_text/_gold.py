"""What both tasks do around their gold: checks on its labels, what extractors may ask for, and pairing."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from benchreg import Source, Table, UsageError, fold_name, match_name
from benchreg_text._checks import is_sentence, text_digest
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.pairing import pair_with_cases
from benchreg_text._corpus.place import Place
from benchreg_text._formats.side import Side, gold_side
from benchreg_text._limits import MAX_LABELS
from benchreg_text._options import read_columns, read_pairs
from benchreg_text._schema import spelling_key
from benchreg_text._task import Case

#: Reads one side's gold as notes with their places, and counts every label that it meets, even a skipped one.
Reader: TypeAlias = Callable[[Side, Counter[str]], Iterator[tuple[Case, Place]]]

_DATA = Path(__file__).parent / "data"
_TOO_MANY_TO_BE_RIGHT = 20
_TWO_NUMBERINGS = (
    "the predictions' ids fit both the gold's own ids and its task numbers, which pair them differently",
    "for the gold's own, name their key with --set columns=id:KEY; for task numbers, head the predictions' column "
    "task_id and add --set prediction_columns=id:task_id",
)


def read_gold(task: str, source: Source, read: Reader, example: Callable[[Case], dict[str, Any]]) -> Iterator[Case]:
    """The cases of `--data`, or the bundled ones. `example` shows a case of the training split to an extractor."""
    options = source.options
    is_bundled = source.path is None and source.cases is None
    side = gold_side(task, source, _DATA / f"{task}.jsonl" if is_bundled else source.path)
    labels: Counter[str] = Counter()
    cases, texts = [], []
    for case, place in read(side, labels):
        cases.append(case)
        if source.validating and case.text:
            texts.append((case.text, place))
        yield case
    left_out_ids = [name for name, _ in source.shared.get("left_out", ())]
    source.shared["gold_ids"] = [case.id for case in cases] + left_out_ids
    kept = sorted({*(options["labels"] or labels)} - {*(options["skip_labels"] or ())})
    train = options["train"] or (_DATA / f"{task}-train.jsonl" if is_bundled else None)
    source.shared["label_set"] = lambda: kept
    source.shared["training"] = lambda: [example(case) for case in _training(task, source, train, read, cases)]
    if cases and not source.has_faults:
        _check_labels(labels, kept, len(cases), side)
    if source.validating:
        from benchreg_text._corpus.duplicates import report_duplicates

        if not source.has_faults and not _is_prose(labels, len(cases)):
            rows = [(label, labels[label]) for label in kept]
            source.show(Table("Gold labels", ["Label", "Count"], [*rows[:100], ("all", sum(n for _, n in rows))]))
        report_duplicates(texts, source)


def _is_prose(labels: Counter[str], cases: int) -> bool:
    """Labels that are sentences and hardly ever repeat are the texts, in the wrong column."""
    lone = sum(count == 1 and is_sentence(label) for label, count in labels.items())
    return cases >= 5 and 2 * lone > labels.total() and 5 * lone >= 4 * cases


def _check_labels(labels: Counter[str], kept: list[str], cases: int, side: Side) -> None:
    root, options = side.root, side.root.source.options
    if len(labels) > MAX_LABELS:
        root.too_large(f"the gold has more than {MAX_LABELS:,} labels", "check which column holds the labels")
    elif _is_prose(labels, cases):
        mend = "labels are named in the report, so check the columns; --set columns=label:HEADING chooses another"
        root.invalid("nearly every case has a sentence of its own as a label, so the labels look like texts", mend)
        return
    named = {*(options["labels"] or ()), *read_pairs(options, "map").values()}
    spellings: dict[str, list[str]] = {}
    for label in kept:
        if label in labels:
            spellings.setdefault(spelling_key(label), []).append(label)
    for alike in spellings.values():
        if len(alike) < 2:
            continue
        first, second = alike[:2]
        if first not in named and second not in named:
            mend = f"join them with --set map={second}:{first}, or keep them apart with --set map={second}:{second}"
            root.invalid(f"the gold has both {first} and {second}, which may be one label", mend)
    for option in ("labels", "skip_labels"):
        listed = options[option] or ()
        for name in listed:
            if name in labels:
                continue
            near = match_name(name, labels)
            if near and near not in listed:
                root.invalid(f"{option} names {name}, and the gold has {near}", "spell it as the gold does")
            else:
                root.warn(
                    f"{option} names {name}, which no gold has",
                    "check its spelling, and use the name that map gives it",
                )
    if not any(labels[label] for label in kept):
        root.warn("the gold has nothing to find, so there can only be false positives", "check --data and the options")


def _training(task: str, source: Source, path: str | Path | None, read: Reader, scored: list[Case]) -> list[Case]:
    """The training split's notes, without any whose text is scored."""
    if path is None:
        raise UsageError(
            "This extractor learns from a training split. Name one with --set train=PATH, or score another system "
            "with --extractor or --predictions."
        )
    own = Source(Path(path), options={**source.options, "per": None})
    # Another split of a public suite lies in the same cache.
    own.is_pinned = source.is_pinned and Path(path).parent in Path(source.path or "").parents
    # It shares the gold's options, and need not name its annotators.
    own.shared["is_training"] = True
    notes = [case for case, _ in read(gold_side(task, own, path), Counter()) if case.text]
    held_out = {" ".join((note.text or "").split()) for case in scored for note in case.notes or [case]}
    kept = [note for note in notes if " ".join((note.text or "").split()) not in held_out]
    if len(kept) < len(notes):
        warn = logging.getLogger("benchreg").warning
        warn("%d of the %d training texts are also scored, and were left out.", len(notes) - len(kept), len(notes))
    if not kept:
        raise UsageError("The training split has no text that is not also scored. Name another with --set train=PATH.")
    return kept


def warn_if_all_gold(
    pairs: Iterator[tuple[Case, Any]], side: Side, as_gold: Callable[[Any], Iterable[Any]]
) -> Iterator[tuple[Case, Any]]:
    """The cases with their rows. A file that also holds the gold scores perfectly if the wrong part of it is read."""
    right = 0
    for case, rows in pairs:
        yield case, rows
        if tuple(as_gold(rows)) != case.gold:
            yield from pairs
            return
        right += bool(case.gold)
    if right and "other_answers" in side.root.source.shared:
        mend = f"name the system's own with --set prediction_columns={side.root.source.shared['other_answers']}"
        side.root.invalid("every prediction equals its gold, and the file has other answers that were not read", mend)
    elif right >= (1 if side.is_shared else _TOO_MANY_TO_BE_RIGHT):
        mend = "name the system's column or key with --set prediction_columns=label:HEADING, or spans:KEY"
        side.root.warn("every prediction equals its gold, so the gold may have been scored against itself", mend)


def pair_predictions(
    documents: Iterable[Document], cases: Iterable[Case], side: Side, missing: str
) -> Iterator[tuple[Case, Document | None]]:
    """Every case with its prediction. Those for texts that the gold leaves unannotated are counted, and not scored."""
    source = side.root.source
    cases, documents = list(cases), list(documents)
    left_out = source.shared.get("left_out", [])
    task_ids = source.shared.get("task_ids")
    if task_ids:
        source.shared["other_ids"] = {0: task_ids}
    if "other_ids" in source.shared:
        _renumber(documents, {*(case.id for case in cases), *(name for name, _ in left_out)}, side)
    if left_out:
        ids = {name for name, _ in left_out} - {None, *(case.id for case in cases)}
        digests = {digest for _, digest in left_out} - {None, *(text_digest(case.text or "") for case in cases)}
        count = len(documents)
        documents = [
            one
            for one in documents
            if one.id not in ids and (text_digest(one.text) if one.text else one.text_digest) not in digests
        ]
        source.count("predictions_for_unannotated_texts", count - len(documents))
    return pair_with_cases(documents, cases, side.root, missing=missing)


def _renumber(documents: list[Document], known: set[str | None], side: Side) -> None:
    """A tool may know a text by two IDs, such as its task's number and its data's own. Predictions may use either."""
    source = side.root.source
    names = {document.id for document in documents} - {None}
    heading = fold_name(str(source.shared.get("predictions_roles", {}).get("id", "id")))
    is_task_number = heading.startswith("task")
    if heading != "id" and not is_task_number and not names.isdisjoint(known):
        return
    for numbering in source.shared["other_ids"].values():
        if not names <= numbering.keys() or all(numbering[name] == name for name in names):
            continue
        if is_task_number or not names <= known:
            for document in documents:
                document.id = numbering.get(document.id)
        elif "id" not in read_columns(source.options, "columns") and not all(map(_has_text, documents)):
            side.root.invalid(*_TWO_NUMBERINGS)
        return


def _has_text(document: Document) -> bool:
    return document.text is not None or document.text_digest is not None
