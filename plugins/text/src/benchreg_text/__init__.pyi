from ._agreement import annotator_pairs as annotator_pairs, pair_cases as pair_cases, span_agreement as span_agreement
from ._alignment.align import align as align, warn_of_cut_word as warn_of_cut_word, warn_of_repeats as warn_of_repeats
from ._alignment.hints import offset_alarms as offset_alarms, offset_hints as offset_hints
from ._alignment.mention import Mention as Mention, read_mentions as read_mentions
from ._alignment.reader import SpanReader as SpanReader
from ._checks import (
    UNFOUND as UNFOUND,
    span_problem as span_problem,
    text_digest as text_digest,
    text_problem as text_problem,
)
from ._corpus.annotations import Label as Label, Relation as Relation, Span as Span
from ._corpus.data_file import DataFile as DataFile
from ._corpus.document import Document as Document, Layout as Layout
from ._corpus.duplicates import report_duplicates as report_duplicates
from ._corpus.fields import CONFIDENCE as CONFIDENCE, Fields as Fields, listed as listed
from ._corpus.note import Entity as Entity, Event as Event, Note as Note
from ._corpus.offsets import quote_fits as quote_fits, stale_fix as stale_fix
from ._corpus.pairing import (
    is_saved_predictions as is_saved_predictions,
    pair_with_cases as pair_with_cases,
    saved_lines as saved_lines,
)
from ._corpus.place import Codes as Codes, Place as Place
from ._display.toolkit import (
    Outcome as Outcome,
    draw_scores as draw_scores,
    in_context as in_context,
    list_errors as list_errors,
)
from ._formats.declaration import Format as Format
from ._formats.general import read_documents as read_documents
from ._formats.side import Side as Side
from ._matching import (
    SCORE_BOUNDS as SCORE_BOUNDS,
    count_equal as count_equal,
    match_overlapping as match_overlapping,
    match_spans as match_spans,
    pair_spans as pair_spans,
    ratio as ratio,
)
from ._options import (
    CURVE_OPTION as CURVE_OPTION,
    MISSING_OPTION as MISSING_OPTION,
    THRESHOLD_OPTION as THRESHOLD_OPTION,
    UNRATED as UNRATED,
    check_threshold as check_threshold,
    read_pairs as read_pairs,
    threshold_alarms as threshold_alarms,
)
from ._outline import outline_of as outline_of, rows_of as rows_of
from ._patients import PATIENT_ID_NAMES as PATIENT_ID_NAMES, PERSONAL_NAMES as PERSONAL_NAMES
from ._ranking import rank_spans as rank_spans, span_curves as span_curves
from ._schema import rated as rated, refuse_idle_threshold as refuse_idle_threshold
from ._slices import slice_metric as slice_metric
