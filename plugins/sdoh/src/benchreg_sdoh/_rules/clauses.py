"""Cuts a sentence into clauses of at most one category each, and joins a template's labels to their answers."""

import attrs

from benchreg_sdoh._rules.terms import Term

_NO_LINK: frozenset[str] = frozenset()
_OPENERS = frozenset({"negation", "subject", "affirms", "with"})
_LABEL_TAIL_WORDS = 3
_VERB_REACH_WORDS = 6


@attrs.define(eq=False, repr=False)
class Clause:
    """The terms between two breaks, with the tags of the break before (`link`) and of all its terms (`tags`).

    `topics` are the terms that name its `category`. `label` is the topic of the field or question that it answers.
    """

    opening: Term
    link: frozenset[str]
    terms: list[Term]
    topics: list[Term]
    tags: set[str]
    category: str = ""
    closing: Term = attrs.field(init=False)
    label: Term | None = None

    @property
    def word_count(self) -> int:
        return self.closing.first - self.opening.after

    def first_with(self, tag: str) -> Term | None:
        """Return the first term that has the tag."""
        for term in self.terms:
            if tag in term.tags:
                return term
        return None

    def leads_with(self, tag: str) -> bool:
        """Say whether a term with the tag comes before every topic."""
        term = self.first_with(tag)
        return term is not None and (not self.topics or term.first < self.topics[0].first)


def clauses(sentence: list[Term]) -> list[Clause]:
    """Return the clauses of a sentence, whose first and last terms are stops."""
    found: list[Clause] = []
    has_label = False
    clause = _open(sentence[0])
    for index in range(1, len(sentence)):
        term = sentence[index]
        tags = term.tags
        if "break" in tags or "stop" in tags:
            if "colon" in tags and clause.topics:
                has_label = True
                if "colon" in clause.link and found[-1].topics and _is_label(clause, term):
                    found.append(clause)
                    clause = _cut(clause, _last_topic_run(clause))
            # The comma of ", or" opens nothing.
            if "comma" not in clause.link or clause.opening.after < term.first:
                clause.closing = term
                found.append(clause)
            if "stop" not in tags:
                clause = Clause(term, tags, [], [], set())
            continue
        if term.category:
            if clause.category not in ("", term.category) and not _absorbs(clause, term):
                found.append(clause)
                clause = _cut(clause, _next_clause_start(clause, sentence[index + 1 : index + 3]), term)
            if clause.category in ("", term.category):
                clause.category = term.category
                clause.topics.append(term)
        clause.terms.append(term)
        clause.tags |= tags
    return _with_answers(found) if has_label else found


def _open(opening: Term) -> Clause:
    return Clause(opening, opening.tags, [], [], set())


def _absorbs(clause: Clause, topic: Term) -> bool:
    """Keep a topic of another category in the clause, where it is the object of the verb or names a place or trade."""
    last = clause.topics[-1]
    if topic.first - last.after > _VERB_REACH_WORDS:
        return False
    if clause.category == "employment":
        # "Works in a tobacco shop" names no habit, but "retired smoker" does.
        between = clause.terms[-1].tags
        return "employed" in last.tags and "stance" not in topic.tags and not between & {"negation", "extent", "quit"}
    if "verb" in last.tags and "product" in topic.tags and _takes(clause.category, topic.category):
        if any("product" in earlier.tags for earlier in clause.topics) or "negation" in clause.terms[-1].tags:
            return False
        clause.category, clause.topics = topic.category, []
        return True
    return "trade" in topic.tags


def _takes(verb: str, product: str) -> bool:
    return product == "drug" or (verb, product) == ("alcohol", "beverage")


def _next_clause_start(clause: Clause, ahead: list[Term]) -> int:
    """Say where "no tobacco no alcohol" divides: at the first opener after the last topic, else at the new topic."""
    start = len(clause.terms)
    if any("colon" in term.tags for term in ahead):
        return start
    # What is denied has no extent, so the one in "no tobacco rare alcohol" belongs to what follows.
    openers = _OPENERS | {"extent"} if "negation" in clause.terms[0].tags else _OPENERS
    for index in reversed(range(len(clause.terms))):
        term = clause.terms[index]
        if term.category:
            break
        if "answer" not in term.tags and not term.tags.isdisjoint(openers):
            start = index
    return start


def _is_label(clause: Clause, colon: Term) -> bool:
    if "question" in colon.tags:
        return True
    topic = clause.topics[-1]
    if "colon" in clause.link and "minor" in topic.tags and clause.terms[-1].after < colon.first:
        # In "Tobacco: 1 ppd  Exercise: none" the second colon belongs to a field that is no determinant.
        return False
    return colon.first - topic.after <= _LABEL_TAIL_WORDS


def _last_topic_run(clause: Clause) -> int:
    start = next(index for index in reversed(range(len(clause.terms))) if clause.terms[index] is clause.topics[-1])
    while start and "kind" in clause.terms[start - 1].tags:
        start -= 1
    return start


def _cut(clause: Clause, start: int, following: Term | None = None) -> Clause:
    """End the clause before its term number `start`, or before the term that follows it, and return the rest."""
    moved = clause.terms[start:]
    head = following if following and not moved else moved[0]
    boundary = Term("", _NO_LINK, head.start, head.start, head.first, head.first)
    clause.closing = boundary
    rest = _open(boundary)
    if moved:
        _fill(clause, clause.terms[:start], clause.category)
        _fill(rest, moved, next((term.category for term in moved if term.category), ""))
    return rest


def _fill(clause: Clause, terms: list[Term], category: str) -> None:
    clause.terms = terms
    clause.topics = [term for term in terms if category and term.category == category]
    clause.category = category if clause.topics else ""
    clause.tags = {tag for term in terms for tag in term.tags}


def _with_answers(found: list[Clause]) -> list[Clause]:
    """Replace each label by its answer. A label with no answer goes, and so do the labels listed with it."""
    joined: list[Clause] = []
    for index, clause in enumerate(found):
        if not clause.topics or "colon" not in clause.closing.tags or not _is_label(clause, clause.closing):
            joined.append(clause)
            continue
        answer = found[index + 1]
        question = "question" in clause.closing.tags
        if not question and not clause.tags.isdisjoint(("negation", "subject")):
            # "He smokes: a pack a day" is a statement.
            joined.append(clause)
            continue
        labels = [clause]
        while joined and joined[-1].label is None and labels[-1].link & {"comma", "and", "or"}:
            if not question and (not joined[-1].topics or joined[-1].tags & {"negation", "extent", "stance", "past"}):
                break
            labels.append(joined.pop())
        if answer.word_count == 0 or "blank" in answer.tags:
            continue
        if answer.topics:
            if answer.category == clause.category:
                answer.label = clause.topics[0]
            continue
        joined.extend(_answered(label, answer, question) for label in reversed(labels) if label.topics)
        # The answer now speaks through its labels, and must not qualify them a second time.
        answer.terms, answer.tags = [], set()
    return joined


def _answered(label: Clause, answer: Clause, question: bool) -> Clause:
    topic = next((term for term in label.topics if "minor" not in term.tags), label.topics[0])
    tags = answer.tags | label.tags & {"past", "use", "misuse", "with", "home"}
    terms = answer.terms
    if label.category == "living_status":
        terms = label.terms + terms
    if not question:
        tags |= topic.tags & {"quit", "was"}
    clause = Clause(answer.opening, frozenset({"colon"}), terms, [topic], tags, label.category, topic)
    clause.closing = answer.closing
    return clause
