"""The headings and keys that `labels` knows."""

from __future__ import annotations

import re
from collections.abc import Iterable

from benchreg import fold_name, looks_like_heading
from benchreg_text._corpus.fields import CONFIDENCE, fold_key
from benchreg_text._corpus.records import ID, TEXT

TEXTS = (*TEXT, "premise", "sentence")
#: These hold the text only in a file that has none of `TEXTS`.
OTHER_TEXTS = ("data", "sequence")
GOLD = ("labels", "label", "cats", "gold", "gold_label", "true_label", "y_true")
#: These may as well describe the case, so they hold the labels only where nothing else does.
CLASSES = ("class", "category")
PREDICTED = ("predicted_labels", "predicted_label", "predictions", "prediction", "predicted", "pred", "y_pred")
#: These hold a list, even where no cell has more than one item.
LISTS = ("labels", "predicted_labels")
STATEMENTS = ("label", "hypothesis", "statement")
VALUES = ("value", "truth", "present")
#: These are taken for the verdict only where a case's rows differ in them.
VERDICTS = (
    *("holds", "applies", "answer", "verdict", "entails", "entailed"),
    *("is_true", "is_present", "target", "y", "accepted", "is_accepted"),
)
#: The names in `--set columns=`, each with its role.
ROLES = {
    **dict.fromkeys(ID, "id"),
    **dict.fromkeys((*TEXTS, *OTHER_TEXTS), "text"),
    **dict.fromkeys((*GOLD, *CLASSES, *PREDICTED), "label"),
    **dict.fromkeys(STATEMENTS[1:], "statement"),
    **dict.fromkeys(VALUES, "value"),
    **dict.fromkeys(CONFIDENCE, "confidence"),
    **{name: name for name in ("text_digest", "confidences", "scores")},
}
KNOWN = tuple(name for name in ROLES if name != "data")

_PROGRESS = "reviewed checked verified validated approved adjudicated annotated labelled labeled double_coded done"
_STRATA = "sex gender site ward cohort arm group year batch fold split is_test is_train version index row"
_NOT_LABELS = frozenset(map(fold_key, f"{_PROGRESS} {_STRATA} schema_version lead_time latency".split()))
_OWNERS = "patient subject person note doc document case site hospital ward visit encounter study batch fold run task"
_OWNER_IDS = frozenset(fold_key(f"{owner}_id") for owner in f"{_OWNERS} user group cluster source annotation".split())
_PROCESS = """
    annotation annotator rater coder reviewer review reviewed author user by model system prompt run task version schema
    created updated modified exported predicted prediction at on date time timestamp datetime lead latency duration
    elapsed seconds ms tokens cost comment comments note notes remark remarks reason reasoning rationale explanation
    evidence quote source file filename path meta metadata attributes raw response status confidence confidences score
    scores probability prob index idx row line number no n unnamed 0 id name batch text sentence data sequence
    minutes min mins sec secs spent taken split fold labelled labeled annotated coded initials method certainty
    difficulty justification
"""
_PROCESS_WORDS = frozenset(_PROCESS.split())
_REMARKS = frozenset({"comment", "comments", "notes", "remarks", "rationale", "reasoning", "explanation", "by"})
_RESTATED = re.compile(r"(?:label|class|category)_(?:id|idx|index|num|number|code|name|text|str)")
_BOOKKEEPING = f"""
    {_PROGRESS} qc qa review check complete completed finished flag flagged include included exclude excluded
    skip skipped audited coded double second sampled duplicate parsed parse truncated cached retried retry
"""
_BOOKKEEPING_WORDS = frozenset(_BOOKKEEPING.split())
_FILLER = "is was has needs need to for not ok pass passed fail failed done manual manually"
_FILLERS = frozenset(_FILLER.split())
_ATTEMPT_WORDS = frozenset({"attempt", "attempts", "try", "retry", "retries", "retried", "rerun"})
_SYSTEM_WORD = re.compile(r"(?:^|_)(?:pred|predicted|prediction|model|system|output|llm|gpt\w*)(?:_|$)")
_AUTHOR = re.compile(
    r"who|\w+_by|(?:annotator|rater|coder|reviewer|abstractor|reader|labell?er|author|user|model|system|run)(?:_?name|_id)?"
)
_AFFIX = "p|prob|proba|probability|score|conf|confidence|pred|predicted|prediction"
_RATING = re.compile(rf"(?i)(?:{_AFFIX})[_ .](?P<after>.+)|(?P<before>.+)[_ .](?:{_AFFIX})")
_FURTHER_LABEL = re.compile(r"labels?_?\d+|(?:second|secondary|third|other|additional|extra)_labels?")
_CONFIDENCE_WORD = re.compile(r"(?:^|_)(?:p|prob\w*|conf\w*|scores?|likelihood|certainty|logits?|risk)(?:_|$)")


def is_one_of(heading: object, names: Iterable[str]) -> bool:
    """Whether a heading is one of these, in any case and punctuation."""
    return fold_key(heading) in map(fold_key, names)


def ends_in_id(heading: object) -> bool:
    """Whether a heading is like report_id."""
    return fold_name(str(heading)).endswith("_id")


def is_never_a_label(heading: object) -> bool:
    """Whether a column of 0 and 1 under this heading describes the case or the work, as fold and reviewed do."""
    key = fold_key(heading)
    return key in _NOT_LABELS or key in _OWNER_IDS or is_one_of(heading, CONFIDENCE)


def is_about_the_work(heading: object) -> bool:
    """Whether each side may well have its own values under this heading, as under comment or created_at."""
    if is_one_of(heading, (*ID, "status")):
        return False
    words = fold_name(str(heading)).split("_")
    return _PROCESS_WORDS.issuperset(words) or words[-1] in _REMARKS


def restates_the_label(heading: object) -> bool:
    """Whether a heading is like label_id or class_name, which differs wherever the label does."""
    return _RESTATED.fullmatch(fold_name(str(heading))) is not None


def may_be_bookkeeping(heading: object) -> bool:
    """Whether a heading is like qc_pass or needs_review, which is seldom a label but could be one."""
    words = set(fold_name(str(heading)).split("_")) - _FILLERS
    return bool(words) and words <= _BOOKKEEPING_WORDS


def may_be_a_systems(heading: object) -> bool:
    """Whether a heading is like model_output or gpt4."""
    return _SYSTEM_WORD.search(fold_name(str(heading))) is not None


def may_name_an_author(heading: object) -> bool:
    """Whether a heading is like reviewer, annotated_by or model."""
    return _AUTHOR.fullmatch(fold_name(str(heading))) is not None


def may_count_attempts(heading: object) -> bool:
    """Whether a heading is like attempt or is_retry."""
    return not _ATTEMPT_WORDS.isdisjoint(fold_name(str(heading)).split("_"))


def may_be_a_confidence(heading: object) -> bool:
    """Whether a heading has a word for a confidence, as y_score and proba do."""
    return _CONFIDENCE_WORD.search(fold_name(str(heading))) is not None


def rated_name(heading: object) -> str | None:
    """The label in a system's heading such as prob_food or food_pred, or None if it has no such form."""
    match = _RATING.fullmatch(str(heading))
    return (match["after"] or match["before"]) if match else None


def is_further_label(heading: object) -> bool:
    """Whether a heading is like label2 or secondary_label."""
    return _FURTHER_LABEL.fullmatch(fold_name(str(heading))) is not None


def shown(heading: object) -> str:
    """A heading for a message. A table with no header has data in its place, which is never shown."""
    return str(heading) if looks_like_heading(str(heading)) else "HEADING"
