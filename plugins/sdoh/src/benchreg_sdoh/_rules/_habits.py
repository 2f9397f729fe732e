"""Tobacco, alcohol, drugs and food insecurity: the determinants that are current, past, none or unknown."""

from benchreg_sdoh._rules._clauses import Clause
from benchreg_sdoh._rules._mention import Mention, is_aside, is_denied, trigger_of

CATEGORIES = frozenset({"tobacco", "alcohol", "drug", "food_insecurity"})

_ASIDE = "aside"
_LISTED = frozenset({"comma", "and", "or"})
_NEW_STATEMENT = frozenset({"subject", "finite", "affirms", "article", "resumed"})
_OWN_STANCE = _NEW_STATEMENT | {"stance", "extent", "now", "recent", "onset", "was", "past", "quit", "unknown"}
_ANSWERS = (_OWN_STANCE | {"negation", "product", "misuse", "lapsed"}) - {"subject"}
_PRESENT = frozenset({"now", "finite", "resumed", "recent"})
_SUPPORT = frozenset({"use", "misuse", "negation", "quit", "hardship"})
_LOOK_AHEAD_CLAUSES = 8
_SHORT_CLAUSE_WORDS = 5


def habits(clauses: list[Clause], previous: list[Mention]) -> list[Mention]:
    """Return a sentence's habits. Those of the sentence before may be revised by it ("She quit in May.")."""
    found: list[Mention] = []
    bare: list[Mention] = []
    carried = None
    for index, clause in enumerate(clauses):
        if carried and not _continues_list(clauses, index, carried):
            carried = None
        if clause.category in CATEGORIES:
            status = _status(clause, carried)
            if status != _ASIDE and _is_supported(clause, carried):
                firm = not clause.tags.isdisjoint(_PRESENT)
                mention = Mention(clause.category, status, trigger_of(clause), [clause], firm)
                if bare and _covers_list(clause, len(bare)):
                    for earlier in bare:
                        earlier.status = status
                if status != "current" or not clause.tags.isdisjoint(_OWN_STANCE):
                    bare = []
                else:
                    bare.append(mention)
                found.append(mention)
            carried = None if clause.label or _is_self_contained(clause) else status
        elif clause.category:
            carried = carried if clause.category == "beverage" else None
            carried = "none" if clause.category == "beverage" and is_denied(clause) else carried
            bare, previous = [], []
        elif clause.tags:
            if found or previous:
                _qualify(found or previous, clause, same_sentence=bool(found))
            carried = _status_to_carry(clause) or carried
    return _merged(found, previous) if found else found


def _status(clause: Clause, carried: str | None) -> str:
    tags = clause.tags
    if "unknown" in tags and (tags.isdisjoint(("finite", "quit", "past")) or clause.leads_with("unknown")):
        return "unknown"
    if "resumed" in tags:
        return "current"
    if is_aside(clause) or (clause.label and tags.isdisjoint(_ANSWERS) and clause.topics[0] is clause.label):
        return _ASIDE
    denied = is_denied(clause)
    if "enough" in clause.topics[0].tags:
        return _food_status(clause, denied or carried == "none")
    if denied:
        ended = "quit" in tags or "lapsed" in tags or (clause.label and "now" in tags)
        return "past" if ended and "never" not in tags else "none"
    if carried in ("none", "unknown", _ASIDE):
        return carried
    if "quit" in tags:
        return "past"
    if not tags.isdisjoint(("now", "recent")) or ("onset" in tags and "was" not in tags):
        return "current"
    if "finite" in tags and "was" not in tags:
        return "current"
    if "past" in tags or "was" in tags:
        return "current" if "onset" in tags and "past" not in tags else "past"
    return carried or "current"


def _food_status(clause: Clause, denied: bool) -> str:
    """Read a phrase about having enough: "cannot afford food" is a need, and "no trouble affording food" is none."""
    if denied == ("hardship" in clause.tags):
        return "none"
    return "past" if "past" in clause.tags else "current"


def _is_supported(clause: Clause, carried: str | None) -> bool:
    """Say whether a word with an everyday sense ("pot", "opioids") is meant as a habit here."""
    for topic in clause.topics:
        if "medicine" in topic.tags:
            if "misuse" in clause.tags:
                return True
        elif "vague" not in topic.tags or carried or clause.label or not clause.tags.isdisjoint(_SUPPORT):
            return True
    return False


def _is_self_contained(clause: Clause) -> bool:
    """Say whether the clause's negation is a prefix or an answer ("nonsmoker", "alcohol: none"), so opens no list."""
    if "negation" not in clause.tags:
        return False
    negation = clause.first_with("negation")
    return negation is not None and ("prefix" in negation.tags or negation.first >= clause.topics[0].first)


def _covers_list(clause: Clause, earlier_items: int) -> bool:
    """Say whether a cue after the topic also covers the bare topics before it: "tobacco and alcohol are denied"."""
    if clause.label or clause.link.isdisjoint(_LISTED) or ("comma" in clause.link and earlier_items == 1):
        return False
    if not clause.tags.isdisjoint(("subject", "finite", "extent")):
        return False
    topic = clause.topics[0]
    cues = [term for term in clause.terms if not term.tags.isdisjoint(("answer", "past", "quit", "unknown"))]
    return bool(cues) and cues[0].first > topic.first


def _continues_list(clauses: list[Clause], index: int, carried: str) -> bool:
    """Say whether a clause is one more item under the status of those before it."""
    clause = clauses[index]
    if clause.label or "but" in clause.link:
        return False
    if "or" in clause.link:
        return "subject" not in clause.tags
    if "colon" in clause.link and clauses[index - 1].topics:
        return False
    if clause.tags.isdisjoint(_OWN_STANCE):
        return "negation" not in clause.tags
    if carried != "none" or not clause.tags.isdisjoint(_NEW_STATEMENT):
        return False
    # "Denies tobacco, heavy drinking or drugs" is one list, and "no tobacco, rare beer or wine" is not.
    for later in clauses[index + 1 : index + _LOOK_AHEAD_CLAUSES]:
        if later.link.isdisjoint(_LISTED) or "negation" in later.tags or not later.tags.isdisjoint(_NEW_STATEMENT):
            break
        if "or" in later.link:
            return later.category in CATEGORIES and later.category != clause.category and "quit" not in clause.tags
    return False


def _status_to_carry(clause: Clause) -> str | None:
    """Return what a clause with no topic passes on to a list, as in "denies depression, tobacco or alcohol"."""
    if "unknown" in clause.tags:
        return "unknown" if "colon" in clause.closing.tags or "or" in clause.closing.tags else None
    if "negation" in clause.tags and "answer" not in clause.tags and "quit" not in clause.tags:
        return "none"
    if "negation" in clause.tags and "never" in clause.tags:
        return "none"
    return _ASIDE if "aside" in clause.tags and "comma" not in clause.closing.tags else None


def _qualify(mentions: list[Mention], clause: Clause, *, same_sentence: bool) -> None:
    """Let a clause with no topic revise the last habit: "..., but quit in 1990", "..., not any more"."""
    mention, tags = mentions[-1], clause.tags
    denied = "negation" in tags
    status = None
    if "resumed" in tags or (same_sentence and mention.status == "past" and {"now", "extent"} <= tags and not denied):
        status = "current" if mention.status != "none" else None
    elif "quit" in tags:
        if same_sentence or "loose" not in tags or "past" in tags or "dated" in tags:
            status = "past" if "never" not in tags or not denied else None
    elif denied and mention.status == "current" and not mention.firm:
        if not tags.isdisjoint(("now", "lapsed")) and clause.word_count <= _SHORT_CLAUSE_WORDS:
            status = "past"
        elif clause.word_count == 1 and mention.clauses[0].word_count <= 2 and "or" not in clause.closing.tags:
            status = "none"
    elif (
        "past" in tags
        and same_sentence
        and not denied
        and (mention.status == "none" or not mention.firm)
        and "onset" not in tags
    ):
        only_time = all(not term.tags.isdisjoint(("past", "extent", "use", "was", "governs")) for term in clause.terms)
        if "but" in clause.link if mention.status == "none" else only_time and clause.word_count <= _SHORT_CLAUSE_WORDS:
            status = "past"
    if status:
        mention.status = status
        mention.firm = status == "current"
    if status or same_sentence:
        mention.clauses.append(clause)


def _merged(found: list[Mention], previous: list[Mention]) -> list[Mention]:
    """Keep one mention for each thing said of a category, as the rest only add detail."""
    kept: list[Mention] = []
    latest = {mention.category: mention for mention in previous}
    own: dict[tuple[str, str], Mention] = {}
    for mention in found:
        earlier = own.get((mention.category, mention.status)) or latest.get(mention.category)
        in_sentence = earlier is not None and earlier.trigger.start >= found[0].trigger.start
        if earlier is None or not _joins(earlier, mention, in_sentence):
            kept.append(mention)
            earlier = mention
        latest[mention.category] = own[mention.category, earlier.status] = earlier
    return kept


def _joins(earlier: Mention, later: Mention, in_sentence: bool) -> bool:
    """Fold the later mention into the earlier one where both tell of one habit, and say whether that was done."""
    minor = "minor" in later.trigger.tags
    statuses = {earlier.status, later.status}
    if not in_sentence and statuses == {"current", "past"} and not minor:
        # A bare "history of smoking" takes its time from what is said beside it.
        for mention in (earlier, later):
            if "history" in mention.clauses[0].tags and not mention.firm:
                mention.status = "past"
        return False
    if not in_sentence and not (minor and (later.category != "drug" or len(statuses) == 1)):
        return False
    if len(statuses) > 1:
        if later.category == "drug" and (minor or "minor" in earlier.trigger.tags or "none" in statuses):
            return False
        if later.category == "tobacco" and statuses == {"current", "none"}:
            return False
        if statuses == {"current", "past"}:
            current = earlier if earlier.status == "current" else later
            if current.firm:
                return False
            earlier.status = "past"
        elif earlier.status in ("none", "unknown"):
            if not in_sentence:
                return False
            earlier.status, earlier.trigger = later.status, later.trigger
    if in_sentence and "minor" in earlier.trigger.tags and not minor:
        earlier.trigger = later.trigger
    earlier.firm = earlier.firm or (later.firm and later.status == "current")
    earlier.clauses.extend(later.clauses)
    return True
