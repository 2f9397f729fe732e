"""Properties of the suite relations, on seeded random notes in every format."""

import csv
import io
import itertools
import json
import random
import re
from dataclasses import replace

import pytest
import tool_writers as tools
from tool_writers import SPAN_WRITERS, lines, random_notes

import benchreg


def linked_notes(seed):
    """Notes in which a span may be the end of several relations."""
    chance = random.Random(seed)
    notes = []
    for note in random_notes(seed):
        pairs = list(itertools.permutations(range(len(note.spans)), 2))
        chosen = chance.sample(pairs, min(len(pairs), 3))
        notes.append(replace(note, relations=[(chance.choice(["treats", "causes"]), *pair) for pair in chosen]))
    return notes


def partly_right(notes):
    changed = []
    for note in notes:
        turned = [("treats", tail, head) for _, head, tail in note.relations[1:2]]
        changed.append(replace(note, relations=[*note.relations[:1], *turned, ("other", 1, 0)][: len(note.relations)]))
    return changed


def records(notes, end, spans=None):
    found = []
    for note in notes:
        relations = [
            {"label": label, "head": end(note, head), "tail": end(note, tail)} for label, head, tail in note.relations
        ]
        record = {"id": note.id, "text": note.text, "relations": relations}
        found.append(record | ({"spans": spans(note)} if spans else {}))
    return found


def offsets(note, index):
    return {"start": note.spans[index][1], "end": note.spans[index][2]}


def inline(notes):
    return {"notes.jsonl": lines(records(notes, offsets))}


def pairs(notes):
    return {"notes.json": json.dumps(records(notes, lambda note, index: note.spans[index][1:3]))}


def by_id(notes):
    def spans(note):
        own = [{"id": f"T{index}", "label": span[0], **offsets(note, index)} for index, span in enumerate(note.spans)]
        return own[::-1]

    return {"notes.jsonl": lines(records(notes, lambda note, index: f"T{index}", spans))}


def by_index(notes):
    def spans(note):
        return [[start, end, label] for label, start, end, _ in note.spans]

    return {"notes.jsonl": lines(records(notes, lambda note, index: index, spans))}


def rows_of(notes, headings, cells, delimiter=","):
    content = io.StringIO()
    writer = csv.writer(content, delimiter=delimiter)
    writer.writerow(headings)
    for note in notes:
        for label, head, tail in note.relations:
            writer.writerow([note.id, note.text, label, *cells(note, note.spans[head]), *cells(note, note.spans[tail])])
        if not note.relations:
            writer.writerow([note.id, note.text] + [""] * (len(headings) - 2))
    return {"notes.csv": content.getvalue()}


def table(notes):
    headings = ["id", "text", "label", "head_start", "head_end", "tail_start", "tail_end"]
    return rows_of(notes, headings, lambda note, span: span[1:3])


def table_with_words(notes):
    ends = [f"{end} {part}" for end in ("Arg1", "Arg2") for part in ("Start", "End", "Text", "Type")]
    headings = ["Note ID", "Note Text", "Relation", *ends]
    return rows_of(notes, headings, lambda note, span: [*span[1:3], note.quote(span), span[0]], ";")


def concept_table(notes):
    return rows_of(notes, ["id", "text", "label", "head", "tail"], lambda note, span: [f"MESH:{span[3]}"])


def concept_records(notes):
    return {"notes.jsonl": lines(records(notes, lambda note, index: {"concept": note.spans[index][3]}))}


TOOLS = [writer for writer, (_, has_relations) in SPAN_WRITERS.items() if has_relations]
OF_CONCEPTS = [concept_records, concept_table, tools.pubtator]
OF_MENTIONS = [
    inline,
    pairs,
    by_id,
    by_index,
    table,
    table_with_words,
    *(one for one in TOOLS if one != tools.pubtator),
]
every_format = pytest.mark.parametrize("writer", OF_MENTIONS + OF_CONCEPTS, ids=lambda writer: writer.__name__)


@pytest.fixture
def path(corpus):
    return lambda files: corpus(files) / (next(iter(files)) if len(files) == 1 else "")


def plainest(writer):
    return concept_records if writer in OF_CONCEPTS else inline


def outcome(data, predictions, **options):
    report = benchreg.run("relations", data=data, predictions=predictions, options=options)
    return report.metrics, {key: value for key, value in report.metadata.items() if key.endswith("_digest")}


@every_format
@pytest.mark.parametrize("seed", range(3))
def test_the_same_relations_give_the_same_report(writer, seed, path):
    gold = linked_notes(seed)
    found, plain = partly_right(gold), plainest(writer)
    options = {"symmetric": "causes"} if seed == 2 else {}
    expected = outcome(path(plain(gold)), path(plain(found)), **options)
    assert 0 < expected[0]["overall"]["exact_f1"] < 1
    assert outcome(path(writer(gold)), path(plain(found)), **options) == expected
    assert outcome(path(plain(gold)), path(writer(found)), **options) == expected


@every_format
def test_the_order_of_texts_and_relations_changes_nothing(writer, path):
    notes = linked_notes(3)
    found = path(plainest(writer)(partly_right(notes)))
    turned = [replace(note, relations=note.relations[::-1]) for note in notes[::-1]]
    assert outcome(path(writer(turned)), found) == outcome(path(writer(notes)), found)


@every_format
def test_a_perfect_system_scores_1_and_one_that_mislabels_0(writer, path):
    notes = linked_notes(4)
    wrong = [replace(note, relations=[("other", *ends) for _, *ends in note.relations]) for note in notes]
    for found, score in ((notes, 1), (wrong, 0)):
        assert outcome(path(writer(notes)), path(writer(found)))[0]["overall"]["exact_f1"] == score


@pytest.mark.parametrize("writer", [table, table_with_words, concept_table])
def test_no_change_to_a_cell_is_lost(writer, path):
    notes = linked_notes(5)
    [(name, content)] = writer(notes).items()
    found = path(writer(notes))
    before = outcome(found, found)
    delimiter = ";" if writer is table_with_words else ","
    header, first, *rest = csv.reader(io.StringIO(content), delimiter=delimiter)
    for column, cell in enumerate(first):
        # The label of an end is no part of the score.
        if header[column].endswith("Type"):
            continue
        changed = io.StringIO()
        row = [*first[:column], str(int(cell) + 2) if cell.isdecimal() else f"q{cell}", *first[column + 1 :]]
        csv.writer(changed, delimiter=delimiter).writerows([header, row, *rest])
        try:
            assert outcome(path({name: changed.getvalue()}), found) != before, header[column]
        except benchreg.Refusal as refusal:
            assert refusal.code.endswith("_invalid")


@every_format
def test_any_damage_gives_a_result_or_a_refusal_that_shows_no_text(writer, path):
    chance, notes = random.Random(writer.__name__), linked_notes(6)
    files, gold = writer(notes), path(plainest(writer)(notes))
    values = ["null", "true", "-1", "2.5", '""', '"x"', "[]", "[[]]", "[1]", "[1, 2]", "{}", "[{}]", '"\\ud800"']
    for _ in range(20):
        name = chance.choice(sorted(files))
        content = files[name]
        if ".json" in name:
            value = chance.choice(list(re.finditer(r'(?<=": )(?:"(?:\\.|[^"\\])*"|\w+|[\[{][^][{}]*[]}])', content)))
            damaged = content[: value.start()] + chance.choice(values) + content[value.end() :]
        else:
            at = chance.randrange(len(content) + 1)
            damaged = content[:at] + chance.choice(["", "\t", "\n", ",", "[", '"', "-1", "9999"]) + content[at + 2 :]
        data = path(files | {name: damaged})
        for given in ({"data": data}, {"data": gold, "predictions": data}):
            found = benchreg.validate("relations", **given)
            said = repr([(one.code, one.cause, one.mend, one.detail) for one in (*found.faults, *found.warnings)])
            assert "_failed" not in said and "zorvatin" not in said, damaged


def most_pairs(gold, predicted, fits):
    """A maximum matching, by trying every one."""
    if not gold:
        return 0
    first, *rest = gold
    sizes = [most_pairs(rest, predicted, fits)]
    for other in predicted:
        if fits(first, other):
            sizes.append(1 + most_pairs(rest, [one for one in predicted if one is not other], fits))
    return max(sizes)


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_overlap_is_a_maximum_matching_at_every_threshold(is_symmetric):
    chance = random.Random(7)

    def relations():
        spans = [(start, start + chance.randint(1, 4)) for start in chance.choices(range(8), k=10)]
        ends = sorted({tuple(sorted(pair)) for pair in zip(spans[:5], spans[5:], strict=True)})
        return [tuple(chance.sample(pair, 2)) for pair in ends]

    def fits(first, second):
        directions = [second, second[::-1]] if is_symmetric else [second]
        return any(all(a[0] < b[1] and b[0] < a[1] for a, b in zip(first, own, strict=True)) for own in directions)

    def record(number, own):
        rated = [{"label": "r", "head": h, "tail": t, "confidence": 1 - n / 10} for n, (h, t) in enumerate(own)]
        return {"id": str(number), "relations": rated}

    cases = [(relations(), relations()) for _ in range(60)]
    gold, found = ([record(number, case[side]) for number, case in enumerate(cases)] for side in (0, 1))
    options = {"symmetric": "r"} if is_symmetric else {}
    scores = []
    for kept in range(1, 6):
        overall = outcome(gold, found, threshold=1.05 - kept / 10, **options)[0]["overall"]
        assert overall["overlap_matches"] == sum(most_pairs(own, other[:kept], fits) for own, other in cases)
        scores.append(overall["overlap_f1"])
    assert outcome(gold, found, curve=True, **options)[0]["overall"]["best_f1"] == pytest.approx(max(scores))


def test_plain_spans_are_read_as_the_full_checks_read_them(monkeypatch):
    def outcome(gold, found):
        try:
            return benchreg.run("relations", data=gold, predictions=found, options={"given_spans": True}).to_dict()
        except benchreg.Refusal as refusal:
            return refusal.cause

    def record(chance):
        spans = []
        for number in range(3):
            start = chance.choice([*range(12)] * 4 + [-1, "2", 2.0, None])
            span = {"id": f"T{number}", "start": start, "end": int(start or 0) + chance.choice([1, 2, 3] * 6 + [0, 30])}
            spans.append(span | chance.choice([{}, {"label": " Drug"}, {"label": "TRUE"}, {"label": 1.0}]))
        relations = [{"label": "r", "head": "T0", "tail": chance.choice(["T1", spans[2]])}]
        return [{"id": 1, "text": "Zed 5 mg,\r\né daily", "spans": spans, "relations": relations}]

    chance = random.Random(0)
    inputs = [(record(chance), record(chance)) for _ in range(80)]
    quickly = [outcome(*sides) for sides in inputs]
    monkeypatch.setattr("benchreg_text._relations.span_table._is_plain", lambda item: False)
    assert quickly == [outcome(*sides) for sides in inputs]
    assert 10 < sum(isinstance(one, str) for one in quickly) < 70
