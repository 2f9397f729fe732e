"""The suite relations and the option concepts, as users meet them."""

import json

import pytest
from llm_server import ModelServer

import benchreg

TEXT = "Give zorvatin 10 mg and dravolol 5 mg for cough."
SPANS = [
    {"id": "T1", "label": "Drug", "start": 5, "end": 13, "concept": "D1"},
    {"id": "T2", "label": "Dose", "start": 14, "end": 19},
    {"id": "T3", "label": "Drug", "start": 24, "end": 32, "concept": "MESH:D2|D3"},
    {"id": "T4", "label": "Dose", "start": 33, "end": 37, "concept": "-1"},
    {"id": "T5", "label": "Sign", "start": 42, "end": 47, "concept": "D4"},
]


def link(head, tail, label="dose_of", **more):
    return {"label": label, "head": head, "tail": tail, **more}


def note(*relations, **more):
    return [{"id": "a", "text": TEXT, "spans": SPANS, "relations": list(relations), **more}]


GOLD = note(link("T2", "T1"), link("T4", "T3"))
CONCEPTS = note(link("D1", "D4", "treats"), link("D2", "D4", "treats"))


def counts(data, predictions=None, extractor=None, **options):
    report = benchreg.run("relations", data=data, predictions=predictions, extractor=extractor, options=options)
    overall = report.metrics["overall"]
    keys = ("gold_count", "prediction_count", "exact_matches", "overlap_matches")
    return tuple(overall[key] for key in keys if key in overall)


def test_a_dose_that_is_given_to_the_wrong_drug_scores_nothing():
    assert counts(GOLD, note(link("T2", "T3"), link("T4", "T1"))) == (2, 2, 0, 0)


def test_spans_that_are_counted_from_1_are_refused_on_either_side():
    unnamed = [{key: span[key] for key in ("label", "start", "end")} for span in SPANS]
    from_one = note(link(2, 1), link(4, 3), spans=unnamed)
    for gold, found, side in ((GOLD, from_one, "predictions"), (from_one, GOLD, "gold")):
        with pytest.raises(benchreg.Refusal, match=f"of the {side} seem to count spans from 1"):
            counts(gold, found)
    assert counts(GOLD, note(link(3, 2), link(1, 2), spans=unnamed)) == (2, 2, 1, 1)


def test_counting_from_1_is_refused_in_one_relation_and_in_every_form():
    unnamed = [{key: span[key] for key in ("label", "start", "end")} for span in SPANS]
    lone = note(link(2, 1), spans=unnamed)
    shorter = [{**span, "end": span["end"] - 1} for span in unnamed]
    with_ids = [{**span, "concept": f"D{number}"} for number, span in enumerate(unnamed, 1)]
    of_given = [{"id": "a", "relations": [link(2, 1)]}]
    for gold, found, options in (
        (GOLD, lone, {}),
        (lone, GOLD, {}),
        (GOLD, note(link(2, 1), spans=shorter), {"offsets": "as-written"}),
        (GOLD, note(link(1, 2), spans=unnamed), {"symmetric": "dose_of"}),
        (note(link("D2", "D1")), note(link(2, 1), spans=with_ids), {}),
        (note(link(1, 0), spans=unnamed), of_given, {"given_spans": True}),
    ):
        with pytest.raises(benchreg.Refusal, match="seem to count spans from 1"):
            counts(gold, found, **options)
    assert counts(GOLD, note(link(3, 2), spans=unnamed)) == (2, 1, 1, 1)
    assert counts(GOLD, note(link(1, 2), spans=unnamed)) == (2, 1, 0, 0)


def test_a_poor_system_that_counts_from_1_is_refused():
    unnamed = [{key: span[key] for key in ("label", "start", "end")} for span in SPANS]
    gold, found = [], []
    for number in range(40):
        about = {"id": number, "text": f"{TEXT} {number}"}
        gold += note(link("T2", "T1"), **about)
        found += note(link(2, 1) if number < 10 else link(1, 3), spans=unnamed, **about)
    with pytest.raises(benchreg.Refusal, match="seem to count spans from 1"):
        counts(gold, found)


UNNAMED = [{key: span[key] for key in ("label", "start", "end")} for span in SPANS]


@pytest.mark.parametrize(
    ("gold", "output", "options", "side"),
    [
        (GOLD, {"spans": UNNAMED, "relations": [link(2, 1), link(4, 3)]}, {}, "predictions"),
        (GOLD, [link(2, 1), link(4, 3)], {"given_spans": True}, "predictions"),
        (note(link(2, 1), link(4, 3), spans=UNNAMED), [link("10 mg", "zorvatin")], {}, "gold"),
    ],
)
def test_counting_from_1_is_refused_with_an_extractor_too(gold, output, options, side):
    with pytest.raises(benchreg.Refusal, match=f"of the {side} seem to count spans from 1") as refusal:
        counts(gold, extractor=lambda given: output, **options)
    assert refusal.value.code == "relations_extractor_contract_failed"


def test_an_extractor_that_uses_the_place_0_anywhere_is_scored_and_leaves_no_hint_in_its_report(tmp_path):
    gold = [*GOLD, *note(link("T2", "T1"), id="b", text=f"{TEXT} ")]

    def extract(text):
        return {"spans": UNNAMED, "relations": [link(2, 1), link(4, 3)] if text == TEXT else [link(0, 4)]}

    report = benchreg.run("relations", data=gold, extractor=extract, out=tmp_path / "run")
    assert (report.metrics["overall"]["prediction_count"], report.metrics["overall"]["exact_matches"]) == (3, 0)
    assert "counts" not in report.metadata
    assert benchreg.open_run(tmp_path / "run").report == report


def test_an_extractor_whose_offsets_count_from_1_is_refused():
    late = [{**span, "start": span["start"] + 1, "end": span["end"] + 1} for span in SPANS]
    output = {"spans": late, "relations": GOLD[0]["relations"]}
    with pytest.raises(benchreg.Refusal, match="offsets are counted differently"):
        counts(GOLD, extractor=lambda text: output)
    assert counts(GOLD, extractor=lambda text: output, offsets="as-written") == (2, 2, 0, 2)


def test_the_noes_of_an_extractor_are_not_scored_as_relations():
    output = {"spans": SPANS, "relations": [link("T2", "T1"), link("T2", "T3", "no")]}
    with pytest.raises(benchreg.Refusal, match="not related"):
        counts(GOLD, extractor=lambda text: output)
    assert counts(GOLD, extractor=lambda text: output, skip_labels="no") == (2, 1, 1, 1)


def test_bare_words_match_whatever_their_capitals():
    gold = [{"id": "a", "relations": [link("10 mg", "Zorvatin"), link("10 mg", "zorvatin")]}]
    assert counts(gold, [{"id": "a", "relations": [link("10  MG", "ZORVATIN")]}]) == (1, 1, 1)


def test_an_end_with_two_concepts_stands_for_each():
    assert counts(CONCEPTS, [{"id": "a", "relations": [link("D1|MESH:D2", "D4", "treats")]}]) == (2, 2, 2)


def test_a_system_whose_quotes_are_all_made_up_is_scored():
    assert counts(GOLD, [{"id": "a", "relations": [link("1 g", "aspirin")]}]) == (2, 1, 0, 0)


def test_a_part_of_a_word_is_still_found_after_many_unfound_quotes():
    found = [link(f"none {number}", "zorvatin") for number in range(1100)]
    assert counts(GOLD, [{"id": "a", "relations": [*found, link("10 mg", "orvatin")]}]) == (2, 1101, 0, 1)


def test_too_many_spans_on_one_character_are_refused():
    stacked = [{"id": "a", "text": "ab " * 200, "relations": [link([0, 2], [3, 5 + 3 * end]) for end in range(101)]}]
    with pytest.raises(benchreg.Refusal, match="cover one character"):
        counts(stacked, stacked)


def test_both_ends_must_overlap():
    found = [{"id": "a", "relations": [link([14, 16], [5, 13]), link([33, 37], [20, 24])]}]
    assert counts(GOLD, found) == (2, 2, 0, 1)


def test_direction_counts_unless_the_label_is_symmetric():
    found = note(link("T1", "T2"), link("T3", "T4"), link("T4", "T3"))
    assert counts(GOLD, found) == (2, 3, 1, 1)
    assert counts(GOLD, found, symmetric="Dose_Of") == (2, 2, 2, 2)


def test_a_repeat_counts_once_with_its_highest_confidence():
    twice = note(link("T2", "T1", confidence=0.2), link([14, 19], [5, 13], confidence=0.9))
    assert counts(twice, twice, threshold=0.5) == (1, 1, 1, 1)


def test_each_quote_that_is_not_in_the_text_is_a_false_positive():
    found = [link("10 MG", "zorvatin"), link("1 g", "zorvatin"), link("2 g", "zorvatin")]
    assert counts(GOLD, extractor=lambda text: found) == (2, 3, 1, 1)


def test_quotes_take_the_closest_places_and_then_the_next():
    text = "Zed 2.5 mg. Stop Zed. Later, Zed 5 mg, and then Zed, at 5 mg."
    gold = [{"text": text, "relations": [link([33, 37], [29, 32]), link([56, 60], [48, 51])]}]
    assert counts(gold, extractor=lambda text: [link("5 mg", "Zed")]) == (2, 1, 1, 1)
    assert counts(gold, extractor=lambda text: [link("5 mg", "Zed")] * 2) == (2, 2, 2, 2)


def test_given_spans_tell_nothing_of_the_relations():
    seen = []

    def extractor(given):
        seen.append(given)
        return [link(1, 0), link(given["spans"][3], given["spans"][2])]

    assert counts(GOLD, extractor=extractor, given_spans=True) == (2, 2, 2, 2)
    counts(note(link("T1", "T5"), spans=SPANS[::-1]), extractor=extractor, given_spans=True)
    assert seen[0] == seen[1] and seen[0]["text"] == TEXT
    assert seen[0]["spans"][1] == {"id": 1, "label": "Dose", "start": 14, "end": 19, "quote": "10 mg"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("found/a.ann", "R1\tdose_of Arg1:T2 Arg2:T1\n"),
        ("found.csv", "id,label,head,tail\na,dose_of,T2,T1\n"),
        ("found.csv", "id,label,head_id,tail_id\na,dose_of,T2,T1\n"),
    ],
)
def test_a_file_may_use_the_golds_ids_only_if_the_spans_are_given(name, content, write):
    path = write(name, content)
    path = path.parent if path.suffix == ".ann" else path
    assert counts(GOLD, path, given_spans=True) == (2, 1, 1, 1)
    with pytest.raises(benchreg.Refusal, match="given_spans"):
        counts(GOLD, path)


def test_concepts_have_only_the_exact_keys_and_take_links_of_spans():
    assert counts(CONCEPTS, [{"id": "a", "relations": [link("MESH:D1", "D4", "treats")]}]) == (2, 1, 1)
    assert counts(CONCEPTS, note(link("T3", "T5", "treats"), link("T4", "T5", "treats"))) == (2, 3, 1)


def test_offsets_that_count_from_1_are_corrected():
    found = [{"id": "a", "relations": [link([6, 14], [43, 48]), link([25, 33], [43, 48])]}]
    assert counts(note(link("T1", "T5"), link("T3", "T5")), found) == (2, 2, 2, 2)


def test_a_table_may_hold_both_sides_and_unrelated_pairs(write):
    rows = "id,head_start,head_end,tail_start,tail_end,label,prediction\na,0,2,3,5,1,0\na,0,2,6,8,0,1\na,3,5,6,8,1,1\n"
    path = write("pairs.csv", rows)
    with pytest.raises(benchreg.Refusal, match="skip_labels=0"):
        counts(path, path)
    assert counts(path, path, skip_labels="0") == (2, 2, 1, 1)


@pytest.mark.parametrize(
    ("gold", "found", "options", "message"),
    [
        ([{"text": TEXT, "answer": "accept", "spans": SPANS}], GOLD, {}, "has no relations"),
        (note(link("T2", "T9"), link("T4", "T3")), GOLD, {}, "neither a span's id nor words"),
        (note(link("T2", None)), GOLD, {}, "lacks its head or its tail"),
        (note(link("T2", "T1", related="no")), GOLD, {}, "says yes or no"),
        (note(link("T2", "T1", direction="left"), link("T4", "T3", direction="right")), GOLD, {}, "turn some"),
        (*[note(link("T2", "T1", relation="other"))] * 2, {}, "columns=label:relation"),
        (note(link("T2", "T1"), spans=[*SPANS, SPANS[0] | {"start": 6}]), GOLD, {}, "two spans have"),
        (GOLD, note(link({"concept": "D1"}, {"concept": "D2"})), {}, "the gold links mentions"),
        (GOLD, [{"id": "a", "relations": [link("1", "0")]}], {}, "no end of a predicted"),
        (CONCEPTS, [{"id": "a", "relations": [link([5, 13], [42, 47])]}], {}, "no concept ID"),
        (GOLD, [{"id": "a", "spans": SPANS}], {}, "have no label or head or tail"),
        (GOLD, note(link([2, 4], [1, 2]), spans=[], tokens=TEXT.split()), {}, "count tokens"),
        (GOLD, GOLD, {"threshold": 0.5}, "no prediction has a confidence"),
        (GOLD, GOLD, {"symmetric": "true"}, "symmetric=dose_of"),
    ],
)
def test_what_would_give_a_wrong_figure_is_refused(gold, found, options, message):
    with pytest.raises(benchreg.Refusal, match=message):
        counts(gold, found, **options)


@pytest.mark.parametrize(
    "content",
    [
        "id,label,head,tail\na,dose_of,10 mg,zorvatin\na,NA,NA,NA\n",
        "id,label,head_start,head_end,tail_start,tail_end\na,dose_of,14.0,19.0,5.0,13.0\na,none,NA,NA,NA,NA\n",
        "id,source,subject_id,label,e1_start,e1_end,e2_start,e2_end\na,model,77,dose_of,14,19,5,13\n",
        'id,note_id,type,relation,head,tail\nR1,a,letter,Dose Of,"(14, 19)","[5, 13]"\n',
    ],
)
def test_a_table_is_read_as_people_save_it(content, write):
    assert counts(GOLD, write("found.csv", content)) == (2, 1, 1, 1)


def test_spans_may_have_other_keys():
    spans = [{"span_id": number, "start": span["start"], "end": span["end"]} for number, span in enumerate(SPANS, 1)]
    assert counts(GOLD, [{"id": "a", "mentions": spans, "relations": [link(2, 1)]}]) == (2, 1, 1, 1)


def test_ids_that_number_the_relations_do_not_split_a_text(write):
    path = write(
        "gold.csv", f"id,text,label,head,tail\n1,{TEXT},dose_of,10 mg,zorvatin\n2,{TEXT},dose_of,5 mg,dravolol"
    )
    with pytest.raises(benchreg.Refusal, match="columns=id:id"):
        counts(path, extractor=lambda text: [])
    assert counts(path, path, columns="id:id") == (2, 2, 2, 2)


def test_an_export_that_has_lost_its_relations_is_refused(write):
    flat = [{"id": 1, "text": TEXT, "annotation_id": 1, "lead_time": 2, "label": []}]
    with pytest.raises(benchreg.Refusal, match="JSON-MIN"):
        counts(GOLD, write("min.json", json.dumps(flat)))
    entities = [{"id": 1, "label": "Drug", "start_offset": 5, "end_offset": 13}]
    broken = {"id": 1, "text": TEXT, "entities": entities, "relations": [{"from_id": 1, "to_id": 2, "type": "x"}]}
    with pytest.raises(benchreg.Refusal, match="lacks one of its two ends"):
        counts(write("doccano.jsonl", json.dumps(broken)), GOLD)


def test_a_label_that_repeats_the_text_is_not_in_the_report():
    found = note(link("T2", "T1", "zorvatin", confidence=0.5))
    assert "zorvatin" not in benchreg.run("relations", data=GOLD, predictions=found, options={"curve": True}).to_json()


def test_the_details_have_both_ends_of_each_error():
    found = note(link("T1", "T2"), link("T4", "T5"))
    details = benchreg.evaluate("relations", data=GOLD, predictions=found, details=True).details
    assert [row[1] for row in details.tables[0].rows] == ["wrong direction", "miss", "extra"]
    assert details.tables[0].rows[2][4:] == [
        "dose_of: «5 mg» 33-37 → «cough» 42-47",
        "Give zorvatin 10 mg and dravolol «5 mg» for «cough».",
    ]
    assert [TEXT[mark.start : mark.end] for mark in details.passages[0].marks if mark.kind == "extra"] == [
        "5 mg for cough"
    ]


@pytest.mark.parametrize("options", [[], ["--set", "given_spans=true", "--set", "symmetric=treats"]])
def test_saved_predictions_and_workers_give_the_same_figures(cli, options):
    live = cli("run", "relations", "--json", "--save-predictions", "saved.jsonl", *options)
    again = cli("run", "relations", "--json", "--predictions", "saved.jsonl", *options)
    first, second = json.loads(live.stdout), json.loads(again.stdout)
    assert first["metrics"] == second["metrics"]
    assert first["metadata"]["prediction_digest"] == second["metadata"]["prediction_digest"]
    assert cli("run", "relations", "--json", "--workers", "2", *options).stdout == live.stdout


def test_annotators_are_measured_against_each_other():
    other = note(link("T2", "T1"), link("T3", "T4"), link("T1", "T5", "treats"))
    found = benchreg.agree("relations", data={"ann": GOLD, "bo": other}, details=True)
    assert found.metrics["overall"] == {"relations": 5, "f1": 0.4, "exact_f1": 0.4}
    assert [row[1] for row in found.details.rows] == ["direction", "marked by one"]


@pytest.mark.parametrize(
    ("gold", "given_spans", "answer"),
    [
        (GOLD, False, link("10 mg", "zorvatin")),
        (GOLD, True, link(1, 0)),
        (CONCEPTS, False, link("D1", "MESH:D4", "treats")),
    ],
)
def test_a_language_model_gives_quotes_spans_or_concepts(gold, given_spans, answer):
    with ModelServer(lambda seen: {"relations": [answer]}) as server:
        found = counts(gold, extractor="llm", model="m", base_url=server.url, given_spans=given_spans)
    assert found[:3] == (2, 1, 1)
    assert ('"spans"' in server.seen[0].text) == given_spans


def linked(found, **options):
    return benchreg.run("spans", data=GOLD, predictions=found, options=options).metrics


def test_concepts_are_counted_once_in_a_text_and_at_each_mention(write):
    rows = "id,label,start,end,cui\na,Drug,5,13,mesh:D1\na,Drug,24,32,D2\na,Dose,33,37,D1\na,Sign,42,47,-1\n"
    metrics = linked(write("found.csv", rows), concepts=True)
    keys = ("gold_count", "prediction_count", "matches")
    assert [metrics["concepts"][key] for key in keys] == [4, 2, 2]
    assert [metrics["linked_mentions"][key] for key in keys] == [3, 3, 1]


def test_concepts_change_no_other_figure():
    gold = [{"id": "a", "text": TEXT, "spans": [span | {"status": "now"} for span in SPANS]}]
    found = [{"id": "a", "spans": [span | {"status": "now", "concept": "D9", "score": 0.5} for span in SPANS]}]
    options = {"attributes": "status", "curve": True}
    plain = benchreg.run("spans", data=gold, predictions=found, options=options).metrics
    more = benchreg.run("spans", data=gold, predictions=found, options=options | {"concepts": True}).metrics
    assert {key: more[key] for key in plain} == plain and more["concepts"]["matches"] == 0


def test_concepts_that_are_missing_or_given_twice_are_refused():
    with pytest.raises(benchreg.Refusal, match="no predicted span has a concept ID"):
        linked([{"id": "a", "spans": [SPANS[1]]}], concepts=True)
    twice = [{"id": "a", "spans": [SPANS[0] | {"concept": "Zorvatin", "cui": "D1"}]}]
    with pytest.raises(benchreg.Refusal, match="prediction_columns=concept:cui"):
        linked(twice, concepts=True)
    assert linked(twice, concepts=True, prediction_columns="concept:cui")["concepts"]["matches"] == 1


def test_a_language_model_is_asked_for_concepts():
    answer = {"spans": [{"label": "Drug", "quote": "zorvatin", "concept": "D1"}]}
    with ModelServer(lambda seen: answer) as server:
        options = {"model": "m", "base_url": server.url, "concepts": True}
        metrics = benchreg.run("spans", data=GOLD, extractor="llm", options=options).metrics
    assert metrics["linked_mentions"]["matches"] == 1 and "D4" not in json.dumps(server.seen[0].body)


@pytest.mark.parametrize("gold", ["CDR_sample.gold.PubTator", "CDR_sample.gold.BioC.xml"])
def test_the_figures_equal_those_of_the_biocreative_scorer(gold, outside_data):
    folder = outside_data / "published-scores" / "bc5cdr"
    assert counts(folder / gold, folder / "CDR_sample.test.CID.PubTator") == (123, 623, 90)
    found, options = folder / gold.replace("gold", "test.DNER"), {"labels": "Disease", "concepts": True}
    concepts = benchreg.run("spans", data=folder / gold, predictions=found, options=options).metrics["concepts"]
    assert (concepts["gold_count"], concepts["prediction_count"], concepts["matches"]) == (214, 206, 149)


def test_a_real_prodigy_export_has_263_distinct_relations(outside_data):
    path = outside_data / "real-exports" / "prodigy" / "annotations.jsonl"
    assert counts(path, path) == (263, 263, 263, 263)


def test_too_many_texts_are_refused_before_their_relations_are_read():
    gold = [*note(link("T1", 99)), *note(link("T1", 99), id="b")]
    with pytest.raises(benchreg.Refusal, match="more than 1 "):
        benchreg.run("relations", data=gold, predictions=gold, max_cases=1)


def test_a_few_relations_that_are_all_turned_round_raise_an_alarm():
    turned = note(link("T1", "T2"), link("T3", "T4"))
    assert "but for their direction" in benchreg.evaluate("relations", data=GOLD, predictions=turned).alarms()[0]
