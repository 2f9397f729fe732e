"""What is particular to each tool's files."""

import json
import logging

import pytest
import tool_writers as tools
from tool_writers import documents

import benchreg
from benchreg_text._labels.task import LabelsTask
from benchreg_text._plugin import provide_cases
from benchreg_text._spans.task import SpansTask

TEXT, OTHER = "Takes zorvatin for a dry cough", "Stopped pelmarol after a rash"
TASKS = {"spans": SpansTask(), "labels": LabelsTask()}
DRUG, SIGN = ("Drug", 6, 14), ("Sign", 21, 30)


@pytest.fixture
def path(corpus):
    return lambda files: corpus(files) / (next(iter(files)) if len(files) == 1 else "")


@pytest.fixture
def gold(path):
    """Read files as a suite's gold, and give that of each text by its ID."""

    def read(files, suite="spans", **options):
        declared = {option.name: option.default for option in TASKS[suite].options}
        given = {name: (value,) if name in ("columns", "attributes") else value for name, value in options.items()}
        source = benchreg.Source(path(files), options=declared | given)
        cases = list(provide_cases(suite, source))
        if suite == "labels":
            return {case.id: list(case.gold) for case in cases}
        return {case.id or case.text: [(row[0], row[2], row[3]) for row in case.gold] for case in cases}

    return read


def refusal(read, *arguments, **options):
    with pytest.raises(benchreg.Refusal) as caught:
        read(*arguments, **options)
    return f"{caught.value.cause} {caught.value.mend}"


def region(span, text=TEXT, target="text", **more):
    label, start, end = span
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label], **more}
    return {"id": f"r{start}", "from_name": f"on_{target}", "to_name": target, "type": "labels", "value": value}


def choice(control, *values, kind="choices"):
    return {"from_name": control, "to_name": "text", "type": kind, "value": {kind: list(values)}}


def task(*annotations, number=1, data=None, **more):
    done = [{"completed_by": 1, "result": results} for results in annotations]
    return {"id": number, "data": data or {"text": TEXT}, "annotations": done, **more}


def studio(*tasks):
    return {"export.json": json.dumps(tasks)}


def flat(*rows):
    own = {"annotator": 1, "annotation_id": 1, "lead_time": 1.5}
    return {"export.json": json.dumps([{**row, **own, **row} for row in rows])}


def test_label_studios_text_is_the_one_that_has_the_regions_words(gold):
    data = {"text": "A summary for the front desk.", "note": TEXT}
    assert gold(studio(task([region(DRUG)], data=data))) == {"1": [DRUG]}


def test_label_studios_text_is_the_only_field_with_sentences(gold):
    data = {"note": TEXT, "note_id": "n1", "ward": "3a"}
    assert gold(studio(task([choice("topic", "fall")], data=data)), "labels") == {"n1": ["fall"]}


def test_label_studio_regions_on_two_texts_need_a_choice(gold):
    export = studio(task([region(DRUG), region(("Drug", 8, 16), OTHER, "plan")], data={"text": TEXT, "plan": OTHER}))
    assert "columns=text:KEY" in refusal(gold, export)
    assert gold(export, columns="text:plan") == {"1": [("Drug", 8, 16)]}


def test_one_persons_second_annotation_counts_once_if_it_is_the_same(gold):
    assert gold(studio(task([region(DRUG), region(SIGN)], [region(SIGN), region(DRUG)]))) == {"1": [DRUG, SIGN]}
    assert "more than once" in refusal(gold, studio(task([region(DRUG)], [region(SIGN)])))


def test_a_rating_is_no_label_unless_it_is_named(gold):
    export = studio(task([choice("topic", "fall"), {"from_name": "sure", "type": "rating", "value": {"rating": 4}}]))
    assert gold(export, "labels") == {"1": ["fall"]}
    assert gold(export, "labels", columns="label:sure") == {"1": ["4"]}


def test_a_score_inside_a_regions_value_meets_the_threshold(path):
    found = [{"result": [region(DRUG, score=0.9), region(SIGN, score=0.1)]}]
    export = path(studio(task([region(DRUG)], predictions=found)))
    report = benchreg.run("spans", data=export, predictions=export, options={"threshold": 0.5})
    assert report.metrics["overall"]["exact_f1"] == 1


def test_an_export_with_no_predictions_cannot_be_both_sides(path):
    for files in (studio(task([region(DRUG)])), tools.label_studio_min(tools.random_notes(0))):
        export = path(files)
        assert "no predictions" in refusal(benchreg.run, "spans", data=export, predictions=export)


def test_an_imported_field_may_be_named_as_the_prediction(path):
    tasks = [task([choice("topic", "fall")], data={"text": TEXT, "model": "fever"})]
    for files in (studio(*tasks), flat({"text": TEXT, "model": "fever", "id": 1, "topic": "fall"})):
        export, options = path(files), {"prediction_columns": "label:model"}
        by_label = benchreg.run("labels", data=export, predictions=export, options=options).metrics["by_label"]
        assert (by_label["fall"]["false_negatives"], by_label["fever"]["false_positives"]) == (1, 1)


def test_a_tasks_meta_reaches_its_case(path):
    tasks = [task([], number=n, data={"text": f"Note {n}"}, meta={"ward": "ab"[n % 2]}) for n in range(1, 5)]
    assert not benchreg.validate("spans", data=path(studio(*tasks)), by="ward").faults


def test_json_min_reads_the_answers_after_the_tasks_number_and_no_imported_field(gold):
    rows = [{"text": TEXT, "label": "fever", "id": 1, "topic": "fall"}, {"text": OTHER, "label": "fall", "id": 2}]
    assert gold(flat(*rows), "labels")["1"] == ["fall"]


def test_json_min_keeps_yes_or_no_questions_apart_as_the_json_does(gold):
    answers = [("Yes", "No"), ("No", "Yes")]
    texts = dict(zip((TEXT, OTHER), answers, strict=True))
    rows = [{"text": text, "id": n, "food": a, "car": b} for n, (text, (a, b)) in enumerate(texts.items(), 1)]
    tasks = [
        task([choice("food", r["food"]), choice("car", r["car"])], number=r["id"], data={"text": r["text"]})
        for r in rows
    ]
    assert gold(flat(*rows), "labels") == gold(studio(*tasks), "labels")


HEADER = "annotation_id,annotator,id,label,lead_time,text,topic\n"


def test_a_csv_that_does_not_tell_answers_from_imported_fields_is_refused(gold):
    export = {"export.csv": f"{HEADER}1,al,1,fever,2,{TEXT},fall\n2,al,2,fall,2,{OTHER},fever\n"}
    assert "label or topic" in refusal(gold, export, "labels")
    assert gold(export, "labels", columns="label:topic") == {"1": ["fall"], "2": ["fever"]}
    # A field that is filled where nobody has answered came with the task.
    export["export.csv"] += ",,3,fall,,Nobody has read this.,\n"
    assert gold(export, "labels") == {"1": ["fall"], "2": ["fever"]}


def test_label_studios_csv_may_have_its_headings_in_other_capitals(gold):
    content = tools.label_studio_csv(tools.random_notes(0))["export.csv"]
    header, _, rows = content.partition("\n")
    assert gold({"a.csv": f"{header.title().replace('_', ' ')}\n{rows}"}) == gold({"a.csv": content})


def test_a_column_beside_label_is_left_out_unless_the_predictions_answer_it(path):
    export = path({"export.csv": f"{HEADER}1,al,1,fever,2,{TEXT},urgent\n2,al,2,fall,2,{OTHER},routine\n"})
    found = [{"id": 1, "labels": ["fever"]}, {"id": 2, "labels": ["fall"]}]
    assert benchreg.run("labels", data=export, predictions=found).metrics["overall"]["micro_f1"] == 1
    found[0]["labels"].append("urgent")
    assert "label or topic" in refusal(benchreg.run, "labels", data=export, predictions=found)


def test_an_imported_label_is_no_answer_where_the_tasks_had_an_id_of_their_own(gold):
    assert "label or topic" in refusal(gold, flat({"id": 1, "text": TEXT, "label": "old", "topic": "fall"}), "labels")
    assert gold(flat({"id": 1, "text": TEXT, "ward": "3a", "label": "fall"}), "labels") == {"1": ["fall"]}


def test_label_studios_csv_is_known_when_it_is_saved_as_a_workbook(tmp_path):
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.active.append(HEADER.strip().split(","))
    workbook.active.append([1, "al", 1, "fall", 2, TEXT, "fall"])
    workbook.save(tmp_path / "export.xlsx")
    assert "Label Studio" in refusal(benchreg.run, "labels", data=tmp_path / "export.xlsx", extractor=lambda _: [])


def test_a_key_that_is_named_in_vain_is_refused(gold):
    export = studio(task([region(DRUG)], data={"text": TEXT, "old": [[0, 5, "Drug"]]}))
    assert "takes no spans from it" in refusal(gold, export, columns="spans:old")


def test_a_text_does_not_count_twice(gold):
    notes = tools.random_notes(0)
    assert "same id" in refusal(gold, tools.doccano([*notes, notes[0]]))
    assert "format=bioc or --set format=pubtator" in refusal(
        gold, {"a.xml": tools.bioc_xml(notes)["corpus.xml"], "b.txt": tools.pubtator(notes)["corpus.txt"]}
    )
    copies = {f"xml/{name}": content for name, content in tools.i2b2(notes).items()}
    assert gold(tools.brat(notes) | copies) == gold(tools.brat(notes))


def test_doccanos_imported_id_pairs_and_so_does_its_own_number(path):
    records = [{"id": 7, "text": TEXT, "note_id": "n1", "label": [[6, 14, "Drug"]], "Comments": []}]
    export = path({"all.jsonl": records})
    for name in (7, "n1"):
        plain = [{"id": name, "text": TEXT, "spans": [{"label": "Drug", "start": 6, "end": 14}]}]
        for data, predictions in ((export, plain), (plain, export)):
            assert benchreg.run("spans", data=data, predictions=predictions).metrics["overall"]["exact_f1"] == 1


def test_doccanos_unread_texts_are_no_gold(gold):
    files = {"al.jsonl": [{"id": 1, "data": TEXT, "label": [[6, 14, "Drug"]]}]}
    assert gold(files | {"unknown.jsonl": [{"id": 2, "data": OTHER, "label": []}]}) == {"1": [DRUG]}


def test_doccanos_older_export_names_a_user_in_each_span(gold):
    spans = [{"label": s[0], "start_offset": s[1], "end_offset": s[2], "user": n} for n, s in enumerate((DRUG, SIGN))]
    export = {"export.jsonl": [{"id": 1, "text": TEXT, "annotations": spans}]}
    assert "several annotators" in refusal(gold, export)
    assert gold(export, annotator="1") == {"1": [SIGN]}


def test_doccanos_intents_are_labels_and_its_slots_are_spans(gold):
    export = {"all.jsonl": [{"id": 1, "text": TEXT, "cats": ["refill"], "entities": [[6, 14, "Drug"]], "Comments": []}]}
    assert (gold(export), gold(export, "labels")) == ({"1": [DRUG]}, {"1": ["refill"]})


def answer(*spans, **more):
    listed = [dict(zip(("label", "start", "end"), span, strict=True)) for span in spans]
    return {"text": TEXT, "_input_hash": 1, "_view_id": "ner_manual", "answer": "accept", "spans": listed, **more}


@pytest.mark.parametrize("later", [[("Drug", 0, 5)], [("Sign", 6, 14)]])
def test_a_prodigy_answer_that_corrects_an_earlier_one_is_not_joined_to_it(later, gold):
    assert gold({"out.jsonl": [answer(DRUG), answer(SIGN)]}) == {TEXT: [DRUG, SIGN]}
    assert "prodigy review" in refusal(gold, {"out.jsonl": [answer(DRUG), answer(*later)]})


def test_a_systems_spans_may_stand_beside_prodigys_own(path):
    export = path({"out.jsonl": [answer(DRUG, SIGN, predictions=[[6, 14, "Drug"]])]})
    assert benchreg.run("spans", data=export, predictions=export).metrics["overall"]["exact_recall"] == 0.5


def test_an_answer_that_prodigy_does_not_write_is_refused(gold):
    assert "not accept" in refusal(gold, {"out.jsonl": [answer(DRUG, answer="Accept")]})


def test_prodigys_answers_about_single_spans_are_no_gold(gold):
    assert "ner.manual" in refusal(gold, {"out.jsonl": [answer(DRUG, _view_id="ner")]})


def test_a_prodigy_label_that_was_ignored_or_never_asked_is_unanswered(path):
    asked = [(TEXT, "food", "accept"), (TEXT, "rent", "ignore"), (OTHER, "rent", "reject")]
    export = path({"out.jsonl": [{"text": text, "label": label, "answer": said} for text, label, said in asked]})
    found = [{label.name: label.holds for label in document.labels} for document in documents(export, "labels")]
    assert found == [{"food": True, "rent": None}, {"food": None, "rent": False}]


def suggestion(span, **verdict):
    where = {"cui": span[0], "start": span[1], "end": span[2], "value": TEXT[span[1] : span[2]]}
    return {"user": "al", "validated": True, "correct": False, **where, **verdict}


@pytest.mark.parametrize("verdict", [{"killed": True}, {"deleted": True}, {"irrelevant": True}, {"validated": False}])
def test_a_medcat_suggestion_is_gold_only_if_it_was_confirmed(verdict, gold):
    annotations = [suggestion(DRUG, alternative=True), suggestion(SIGN, **verdict)]
    export = {"projects": [{"documents": [{"id": 9, "name": "n1", "text": TEXT, "annotations": annotations}]}]}
    assert gold({"export.json": export}) == {"n1": [DRUG]}


@pytest.mark.parametrize("wrap", [lambda meta: [meta], lambda meta: {"Status": meta}])
def test_medcats_meta_annotations_are_attributes(wrap, gold):
    annotation = suggestion(DRUG, correct=True, meta_anns=wrap({"name": "Status", "value": "Affirmed"}))
    export = {"projects": [{"documents": [{"id": 9, "name": "n1", "text": TEXT, "annotations": [annotation]}]}]}
    assert gold({"export.json": export}, columns="label:Status") == {"n1": [("Affirmed", 6, 14)]}


def test_langextracts_own_ids_and_loose_words_do_not_get_in_the_way(path):
    loose = {
        "extraction_class": "Drug",
        "extraction_text": "Zorvatine",
        "char_interval": {"start_pos": 6, "end_pos": 14},
    }
    unplaced = [{"extraction_class": "Sign", "extraction_text": words} for words in ("dry cough", "fever")]
    found = path({"out.jsonl": [{"extractions": [loose, *unplaced], "text": TEXT, "document_id": "doc_9f3c01ab"}]})
    data = [{"id": "n1", "text": TEXT, "spans": [[6, 14, "Drug"], [21, 30, "Sign"]]}]
    overall = benchreg.run("spans", data=data, predictions=found).metrics["overall"]
    assert (overall["prediction_count"], overall["exact_matches"]) == (3, 2)


def bioc(text, *annotations, **more):
    listed = []
    for quote, *locations in annotations:
        places = [{"offset": offset, "length": length} for offset, length in locations]
        listed.append({"infons": {"type": "Sign"}, "text": quote, "locations": places})
    return {"id": "1", "passages": [{"offset": 0, "infons": {}, "text": text, "annotations": listed}], **more}


@pytest.mark.parametrize(
    "wrap", [lambda one: {"documents": [one]}, lambda one: {"PubTator3": [one]}, lambda one: [one], lambda one: one]
)
def test_bioc_may_count_bytes_and_may_have_fragments(wrap, gold):
    document = bioc("Café: dry, bad cough", ("cough", (16, 5)))
    assert gold({"c.json": wrap(document)}) == {"1": [("Sign", 15, 20)]}
    document = bioc("Has a dry, bad cough", ("dry cough", (6, 3), (15, 5)))
    assert gold({"c.json": wrap(document)}) == {"1": [("Sign", 6, 20)]}


@pytest.mark.parametrize(("start", "text"), [(9, "Hi.      Flu"), (4, "Hi. Flu")])
def test_biocs_annotations_tell_whether_its_passages_offsets_are_right(start, text, path):
    (passage,) = bioc("Flu", ("Flu", (start, 3)))["passages"]
    passages = [{"offset": 0, "text": "Hi."}, passage | {"offset": 9}]
    (document,) = documents(path({"c.json": {"id": "1", "passages": passages}}))
    assert document.text == text


def test_a_bioc_relation_may_join_two_concepts(path):
    infons = {"entity2": "D2", "entity1": "D1", "type": "Association", "novel": "No"}
    (document,) = documents(path({"c.json": bioc(TEXT, relations=[{"infons": infons}])}))
    assert [(one.label, one.head, one.tail) for one in document.relations] == [("Association", "D1", "D2")]


def tagged(text, tags):
    return f"<Task><TEXT><![CDATA[{text}]]></TEXT><TAGS>{tags}</TAGS></Task>"


def test_medtator_has_fragments_and_offsets_that_count_crlf(gold):
    assert gold({"a.xml": tagged(TEXT, '<Sign spans="6~14,25~30" text="zorvatin ... cough"/>')}) == {
        "a": [("Sign", 6, 30)]
    }
    assert gold({"a.xml": tagged("Hi.\r\nHas flu", '<Sign spans="9~12" text="flu"/>')}) == {"a": [("Sign", 9, 12)]}


@pytest.mark.parametrize("name", ["a", "a.txt", "a.txt.xml"])
def test_a_medtator_note_is_known_with_or_without_its_suffixes(name, path):
    data = path({"a.txt.xml": tagged(TEXT, '<Drug spans="6~14" text="zorvatin"/>')})
    report = benchreg.run("spans", data=data, predictions=[{"id": name, "spans": [[6, 14, "Drug"]]}])
    assert report.metrics["overall"]["exact_f1"] == 1


def test_a_notes_own_text_may_lie_beside_its_xml(gold):
    assert gold({"a.txt": TEXT, "a.txt.xml": tagged(TEXT, '<Drug spans="6~14"/>')}) == {"a": [DRUG]}


def test_tags_of_a_whole_note_are_labels(gold):
    tags = '<ASPIRIN met="met"/><KETO met="not met"/><Smoker spans="-1~-1" id="S0" status="past"/>'
    assert gold({"a.xml": tagged(TEXT, tags)}, "labels") == {"a": ["ASPIRIN", "Smoker=past"]}


def test_xml_that_defines_an_entity_is_refused(gold):
    content = '<!DOCTYPE Task [<!ENTITY a "aaaa">]><Task><TEXT>&a;</TEXT><TAGS/></Task>'
    assert "entities" in refusal(gold, {"a.xml": content})


def tsv(layers, *rows, text="A dry cough"):
    return "\n".join(["#FORMAT=WebAnno TSV 3.3", *layers, "", "", f"#Text={text}", *rows])


def test_webanno_has_stacked_spans_parts_of_tokens_and_escapes(gold):
    layers = ["#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue", "#T_SP=webanno.custom.F|value"]
    rows = ["1-1\t0-1\tA\tDT\t_", "1-2\t2-5\tdry\tJJ\tx\\|y[1]|a\\_b[2]", "1-3\t6-11\tcough\tNN\tx\\|y[1]"]
    rows.append("1-3.1\t6-8\tco\t_\t*")
    assert gold({"a.tsv": tsv(layers, *rows)}) == {"a": [("F", 6, 8), ("a_b", 2, 5), ("x|y", 2, 11)]}


def test_a_webanno_token_must_be_at_its_offsets(gold):
    content = tsv(["#T_SP=webanno.custom.F|value"], "1-1\t0-1\tA\t_", "1-2\t3-6\tdry\tSign")
    assert "not at its offsets" in refusal(gold, {"a.tsv": content})


def test_webannos_slots_are_relations(path):
    slot = "ROLE_webanno.custom.Frame:args_webanno.custom.FrameArgsLink"
    layers = [f"#T_SP=webanno.custom.Frame|{slot}|webanno.custom.Word|value", "#T_SP=webanno.custom.Word|"]
    rows = [
        "1-1\t0-1\tA\t_\t_\t_\t*",
        "1-2\t2-5\tdry\t_\t_\t_\t*[3]",
        "1-3\t6-11\tcough\tcount;kind\t1-1;1-2[3]\tSign\t_",
    ]
    (document,) = documents(path({"a.tsv": tsv(layers, *rows)}))
    assert [(one.label, one.head.label, one.tail.start) for one in document.relations] == [
        ("count", "Sign", 0),
        ("kind", "Sign", 2),
    ]


def test_a_lone_layer_with_no_label_needs_a_choice(gold):
    files = {"a.tsv": tsv(["#T_SP=webanno.custom.Finding|kind"], "1-1\t0-1\tA\t_", "1-2\t2-5\tdry\tSign")}
    assert "columns=label:kind or --set columns=label:layer" in refusal(gold, files)
    assert gold(files, columns="label:kind") == {"a": [("Sign", 2, 5)]}
    assert gold(files, columns="label:layer") == gold(files, attributes="kind") == {"a": [("Finding", 2, 5)]}


def test_webannos_text_pairs_with_the_original_whatever_stood_between_its_sentences(path):
    content = tsv(
        ["#T_SP=webanno.custom.F|value"], "1-1\t0-3\tHi.\t_", "", "#Text=Flu", "2-1\t5-8\tFlu\tSign", text="Hi."
    )
    found = [{"id": "a", "text": "Hi.\n\nFlu\n", "spans": [[5, 8, "Sign"]]}]
    assert benchreg.run("spans", data=path({"a.tsv": content}), predictions=found).metrics["overall"]["exact_f1"] == 1


def project(states):
    content = tools.xmi(TEXT, [("Finding", 'begin="6" end="14" label="Drug"', "<status>now</status>")])
    files = {"exportedproject.json": {"source_documents": [{"name": n, "state": s} for n, s in states.items()]}}
    for name in states:
        files |= {f"curation/{name}/CURATION_USER.xmi": content, f"curation/{name}/TypeSystem.xml": tools.TYPE_SYSTEM}
    return files


def test_an_unfinished_inception_document_is_no_gold(gold):
    assert gold(project({"a.txt": "CURATION_FINISHED", "b.txt": "CURATION_IN_PROGRESS"})) == {"a": [DRUG]}
    assert "marked as finished" in refusal(gold, project({"b.txt": "CURATION_IN_PROGRESS"}))


def test_an_inception_feature_may_have_several_values(path):
    (document,) = documents(path(project({"a.txt": "CURATION_FINISHED"})))
    assert document.items[0].attributes["status"] == ["now"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Give\tO\n1 000\tB-Dose\nmg\tI-Dose\n", {"Give 1 000 mg": [("Dose", 5, 13)]}),
        ("Give O\n1 000 B-Dose\nmg I-Dose\n", {"Give 1 000 mg": [("Dose", 5, 13)]}),
        ("Has\tO\nHBV\tB-Hepatitis B\n", {"Has HBV": [("Hepatitis B", 4, 7)]}),
        ("Has\tO\n \tO\nflu\tB-Sign\n", {"Has   flu": [("Sign", 6, 9)]}),
        ("Has VB\tO\nflu NN\tB-Sign\n", {"Has flu": [("Sign", 4, 7)]}),
        ("Has B-VP O\nnone B-NP O\n", {"Has none": []}),
        ("1 Has O\n2 flu B-Sign\n", {"Has flu": [("Sign", 4, 7)]}),
        ("Has O -\n# B-Sign -\n", {"Has #": [("Sign", 4, 5)]}),
    ],
)
def test_conll_as_people_save_it(content, expected, gold, monkeypatch):
    assert gold({"g.conll": content}) == expected
    monkeypatch.setattr("benchreg_text._formats.conll.BATCH", 1)
    assert gold({"g.conll": content}) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [("Has O\nno O\nHBV B-Hepatitis B\n", "blank"), ("1\tHas\tO\tO\n2\tflu\tB-Sign\tO\n", "columns=label:3")],
)
def test_conll_that_could_be_read_in_two_ways_is_refused(content, words, gold):
    assert words in refusal(gold, {"g.conll": content})


def test_a_run_says_which_tool_it_read_and_what_it_left_out(path, caplog):
    caplog.set_level(logging.INFO, "benchreg")
    results = [region(DRUG), {"from_name": "remark", "type": "textarea", "value": {"text": ["Hm."]}}]
    export = studio(task(results, data={"text": TEXT, "ward": "3a"}))
    benchreg.run("spans", data=path(export), extractor=lambda _: [])
    assert all(words in caplog.text for words in ("Label Studio", 'key "ward"', 'control "remark"'))


def test_conll_is_known_by_its_tags_though_its_first_token_has_a_blank(gold):
    assert gold({"g.txt": "1\tNew York\tB-Place\t-\n2\tflu\tO\t-\n"}) == {"New York flu": [("Place", 0, 8)]}
