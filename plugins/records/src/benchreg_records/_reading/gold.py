"""The gold, from its file to cases."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from benchreg import Refusal, Source, Table, is_missing, looks_like_heading, parse_json
from benchreg_records._form import Case, Field, Fields, Form, named
from benchreg_records._reading import notes
from benchreg_records._reading.checkboxes import MISSING_CODES
from benchreg_records._reading.cleaning import SKIPPED, Cleaner
from benchreg_records._reading.forms import describe, form_of, schema_checksum, seal
from benchreg_records._reading.layouts import read_side
from benchreg_records._reading.missing_codes import refuse_missing_codes
from benchreg_records._reading.schemas import Schema, read_schema, schema_of
from benchreg_records._reading.settings import is_selected
from benchreg_records._reading.side import Side, own_headings
from benchreg_records._reading.styles import gold_styles, shared_date_order
from benchreg_records._reading.survey import Seen, survey
from benchreg_records._values.spelling import Problem, Style

_EXAMPLE = Path(__file__).parent.parent / "data"


class Gold(NamedTuple):
    """What the reader of the predictions needs of the gold. `ids` also has the records that are not scored."""

    form: Form
    schema: Schema | None
    styles: Mapping[str, Style]
    ids: Mapping[str, Sequence[str]]
    keeps_commas: set[str]
    side: Side


class _GoldCleaner(Cleaner):
    """Counts the blanks, and gathers each record's faults."""

    def __init__(self, side: Side, styles: Mapping[str, Style]) -> None:
        default = Style(date_order=side.source.options["date_order"])
        super().__init__(styles, default, is_table=side.is_table and not side.is_long)
        self._skips = side.source.options["blank"] == "skip"
        self.blanks: Counter[str] = Counter()
        self.faults: list[tuple[str, str]] = []

    def blank(self, field: Field) -> Any:
        self.blanks[field.name] += 1
        return SKIPPED if self._skips else None

    def misfit(self, field: Field, problem: Problem, written: Any) -> str:
        self.faults.append((f"in {named([field.name])}, {problem.cause}", problem.mend))
        return ""

    def takes_several(self, field: Field, written: list[Any]) -> bool:
        return len(written) == 1


def load_cases(source: Source) -> Iterator[Case]:
    """The records of `--data`, of a Python caller, or of the bundled example."""
    schema = _schema(source)
    side = _read(source, schema)
    if not side.records:
        return
    # A record in which everything is skipped is no case.
    if source.options["blank"] != "skip":
        source.expect_cases(len(side.records))
    others = [_read_or_nothing(other, schema) for other in source.shared.get("references", ()) if other is not source]
    found = survey(side.records, {})
    form = form_of([side, *filter(None, others)], found, schema, source.options)
    if source.options["schema"]:
        # A path is never recorded, and sites with different schemas must not be pooled.
        source.settle(schema_checksum=schema_checksum(form))
    if others:
        _require_columns(side, form.fields, found)
    refuse_missing_codes(side, form.fields, found)
    styles = gold_styles(side, form.fields, found)
    form.date_order = shared_date_order(styles)
    cleaner = _GoldCleaner(side, styles)
    cleaner.keeps_commas = _lists_with_commas(side, form.fields, found)
    if side.is_redcap and any(not seen.values.isdisjoint(MISSING_CODES) for seen in found.values()):
        side.roles["unknown"] = "REDCap's missing-data codes"
    del found
    source.shared["gold"] = Gold(form, schema, styles, side.ids, cleaner.keeps_commas, side)
    source.shared["form"] = partial(describe, form.fields)

    _clean(side, form, cleaner)
    source.expect_cases(len(side.records))
    seal(form, side.records)
    _account(side, form, cleaner, is_inferred=schema is None)
    texts = _texts(side)
    id_names = notes.id_names(side)
    for place, (own, gold) in enumerate(zip(side.own_ids, side.records, strict=True)):
        yield Case(own, gold, form, texts[place], side.attributes[place], id_names)


def _is_example(source: Source) -> bool:
    return source.path is None and source.cases is None


def _schema(source: Source) -> Schema | None:
    if source.options["schema"]:
        return read_schema(Path(source.options["schema"]))
    if _is_example(source):
        return schema_of(parse_json((_EXAMPLE / "schema.json").read_text("utf-8")))
    return None


def _read(source: Source, schema: Schema | None) -> Side:
    """Under `agree`, every abstractor's values decide the types, so a reference may be read before its turn."""
    kept = source.shared.get("side")
    if isinstance(kept, Refusal):
        raise kept
    if isinstance(kept, Side):
        return _copy(kept)
    given: Any = source.cases if source.path is None else source.path
    if _is_example(source):
        given = _EXAMPLE / "records.jsonl"
        source.encodings[given] = "utf-8"
    side = Side("gold", source, str(source.path or ""), own_headings("columns", source.options["columns"]))
    if schema is not None:
        side.known_fields = schema.fields
    read_side(side, given, schema, partial(_may_be_field, source, schema))
    if side.is_saved:
        side.refuse("the records are saved predictions", "give them as --predictions, and the abstraction as --data")
    if "references" not in source.shared:
        return side
    source.shared["side"] = side
    return _copy(side)


def _copy(side: Side) -> Side:
    return evolve(side, records=list(side.records))


def _read_or_nothing(source: Source, schema: Schema | None) -> Side | None:
    """Another reference's refusal waits for its turn, so that it is reported under the right name."""
    try:
        return _read(source, schema)
    except Refusal as refusal:
        source.shared["side"] = refusal
        return None


def _may_be_field(source: Source, schema: Schema | None, heading: str) -> bool:
    named_below = [*(source.options["fields"] or ()), *(field.name for field in (schema.fields if schema else ()))]
    if any(name.casefold().startswith(f"{heading.casefold()}.") for name in named_below):
        return True
    is_declared = schema is None or schema.fields.find(heading.partition(".")[0]) or schema.fields.find(heading)
    return bool(is_declared) and is_selected(heading, source.options)


def _require_columns(side: Side, fields: Fields, found: Mapping[str, Seen]) -> None:
    present = {fields.find(key) for key in found}
    lacking = [field.name for field in fields if field not in present]
    if lacking and side.is_table and not side.is_long:
        cause = f"there is no column for {named(lacking)}, which another abstractor has"
        side.refuse(cause, "add it, or list it in --set skip_fields=NAME")


def _lists_with_commas(side: Side, fields: Fields, found: Mapping[str, Seen]) -> set[str]:
    """The lists in which a comma may be part of a value. It parts values only where nothing else does."""
    names = set()
    for key, seen in found.items():
        field = fields.find(key)
        if field is None or not field.is_list:
            continue
        text = "".join([*seen.values, *field.choices.values()])
        is_parted = seen.is_list or not side.is_table or side.is_long or any(mark in text for mark in ";|\n")
        if "," in "".join(field.choices.values()) or ("," in text and is_parted):
            names.add(field.name)
    return names


def _has_weight(side: Side, place: int) -> bool:
    attributes = side.attributes[place] if side.attributes else {}
    return not is_missing(attributes.get(side.source.pick_attributes.weights or ""))


def _clean(side: Side, form: Form, cleaner: _GoldCleaner) -> None:
    """Replace each record by its values, and drop those that have a fault or that nobody abstracted."""
    kept = []
    unabstracted = 0
    for place, record in enumerate(side.records):
        values = side.records[place] = cleaner.clean(form.fields, record)
        for cause, mend in cleaner.faults:
            side.fault(place, cause, mend)
        is_blank = len(values) == len(form.fields) and not any(values.values())
        unabstracted += is_blank and not cleaner.faults
        if is_blank and not cleaner.faults and _has_weight(side, place):
            side.source.unreviewed(side.file, side.lines[place])
        if not is_blank and not cleaner.faults:
            kept.append(place)
        cleaner.faults.clear()
    blank = side.source.options["blank"]
    if cleaner.blanks and side.is_table and blank is None:
        side.source.fault(
            "records_blank_undecided",
            f"the gold has {cleaner.blanks.total():,} blank or NA cells, in {named(cleaner.blanks)}",
            "add --set blank=unknown if the note does not say, or --set blank=skip if nobody abstracted them",
            file=side.file,
        )
    if cleaner.blanks and blank == "skip":
        side.source.count("skipped_values", cleaner.blanks.total())
    if unabstracted:
        side.source.count("skipped_records", unabstracted)
    side.keep(kept)


def _account(side: Side, form: Form, cleaner: Cleaner, *, is_inferred: bool) -> None:
    leaves = form.fields.leaves()
    by_type = defaultdict(list)
    for field in leaves:
        by_type[field.type_name].append(field.name)
    side.roles |= sorted(by_type.items()) if is_inferred else {"fields": [field.name for field in leaves]}
    side.left_out += cleaner.unread
    side.account()
    rows = [[field.name, field.type_name, field.unit] for field in leaves if looks_like_heading(field.name)]
    note = "The types come from the gold's values. A schema can set them." if is_inferred else ""
    side.source.show(Table("Fields", ["Field", "Type", "Unit"], rows, note))
    mixed = [field.name for field in leaves if field.allows_words]
    if is_inferred and mixed:
        side.source.warn(
            f"the gold has words among the numbers or dates of {named(mixed)}, and each is scored as an answer; "
            "list any that means no value in --set unknown=VALUE"
        )


def _texts(side: Side) -> list[str | None]:
    source = side.source
    texts = [text if isinstance(text, str) and text.strip() else None for text in side.texts]
    if not any(texts) and source.attributes is not None:
        texts = notes.read_notes(side)
    if not source.runs_extractor:
        return texts or [None] * len(side.records)
    if side.records and not any(texts):
        mend = "give --predictions or, for an extractor, the notes in a column text, here or in --attributes"
        side.refuse("no record has a text to read", mend)
    for place, text in enumerate(texts):
        if text is None:
            side.fault(place, "a record has no text to read", "give its note, or remove the record")
    return texts
