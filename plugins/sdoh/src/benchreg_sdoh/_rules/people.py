"""Decides whom each stretch of a sentence is about."""

import attrs

from benchreg_sdoh._rules.terms import Term

_NOBODY: frozenset[str] = frozenset()
_GENDERS = frozenset({"male", "female"})
_SUBSTANCES = frozenset({"tobacco", "alcohol", "drug"})
_DESCRIPTIONS = frozenset({"stance", "homeless", "unemployed", "retired", "disabled"})
_NEARBY_WORDS = 3
_SUBJECT_TERMS = 5


@attrs.define(eq=False, repr=False)
class People:
    """What the sentences so far have told about the patient and the others."""

    patient_gender: frozenset[str] = frozenset()
    other_genders: frozenset[str] = frozenset()
    last_subject: frozenset[str] = frozenset()
    in_family_history: bool = False
    under_heading: bool = False

    def patient_terms(self, sentence: list[Term], about_people: list[int]) -> list[Term]:
        """Return the sentence without what it says of other people. Sentences must come in order."""
        if self.in_family_history and self._leaves_family_history(sentence):
            self.in_family_history = False
        other = self.in_family_history
        if not about_people and not other:
            self.last_subject = _NOBODY
            return sentence
        subject = _NOBODY
        kept: list[Term] = []
        done = 0
        for index in about_people:
            kept += _marks(sentence[done:index]) if other else sentence[done:index]
            done = index
            tags = sentence[index].tags
            if "subject" in tags:
                if other and "who" in sentence[index - 1].tags:
                    continue
                other = self._is_other(tags)
                subject = tags if other else _NOBODY
            elif "person" in tags:
                self.other_genders |= tags & _GENDERS
                if not other and _is_described(sentence, index):
                    kept.pop()
                elif _is_subject(sentence, index) and not _lives_with_patient(sentence, index):
                    other, subject = True, tags
                elif not other and _is_located(sentence, index):
                    _drop_clause(kept)
            elif "possessive" in tags:
                if not other and not self.other_genders:
                    self.patient_gender = self.patient_gender or tags & _GENDERS
            elif "who" in tags or "apposed" in tags:
                other = other or _follows_person(sentence, index)
            elif "interview" in tags:
                # "Lives with his wife, who teaches, and denies alcohol" comes back to the patient.
                other = other and (bool(subject) or "break" not in sentence[index - 1].tags)
            elif "family_history" in tags:
                other = True
                self.under_heading = _is_heading(sentence, index)
                self.in_family_history = self.under_heading or "colon" in sentence[index + 1].tags
                if sentence[index - 1].category:
                    _drop_clause(kept)
            else:
                other = self.in_family_history = False
        self.last_subject = subject
        return kept + (_marks(sentence[done:]) if other else sentence[done:])

    def _leaves_family_history(self, sentence: list[Term]) -> bool:
        if "line" in sentence[0].tags and not self.under_heading:
            return True
        has_label = bool(sentence[1].category) and any("colon" in term.tags for term in sentence[2:4])
        return has_label or "interview" in sentence[1].tags

    def _is_other(self, tags: frozenset[str]) -> bool:
        """Say whether a subject such as "he" is someone other than the patient."""
        gender = tags & _GENDERS
        if "pronoun" in tags:
            if self.in_family_history and self.last_subject:
                return True
            if not gender:
                return bool(self.last_subject)
            if self.patient_gender:
                return gender != self.patient_gender and gender <= self.other_genders
            if gender <= self.last_subject:
                return True
        self.patient_gender = self.patient_gender or gender
        return False


def _marks(terms: list[Term]) -> list[Term]:
    """Return what is left of a stretch about someone else: its stops and breaks."""
    return [term for term in terms if "stop" in term.tags or "break" in term.tags]


def _is_subject(sentence: list[Term], index: int) -> bool:
    """Tell the subject of "his wife smokes" from the company in "lives with his wife" and the source in "wife says"."""
    person, following = sentence[index], sentence[index + 1]
    if "reports" in following.tags and following.first - person.after <= 1:
        return False
    if "household" in person.tags and any(term.category == "food_insecurity" for term in sentence[index : index + 5]):
        return False
    # A person after this many other terms is no subject, and the bound keeps the work linear.
    for earlier in reversed(sentence[max(0, index - 6) : index]):
        tags = earlier.tags
        if "stop" in tags:
            return True
        if "colon" in tags or "but" in tags:
            return not _answers_living_label(sentence, index)
        if "break" in tags:
            return _has_predicate(person, following) and not _is_joint_subject(sentence, index)
        if "governs" in tags or "locates" in tags or earlier.category:
            return "with" not in tags and _has_habit(sentence, index)
    return False


def _is_described(sentence: list[Term], index: int) -> bool:
    """Recognise "with an alcoholic father" and "her disabled son", where the topic belongs to the person."""
    topic = sentence[index - 1]
    if topic.after != sentence[index].first or topic.tags.isdisjoint(_DESCRIPTIONS):
        return False
    before = sentence[index - 2]
    return topic.first - before.after <= 1 and not before.tags.isdisjoint(("governs", "possessive"))


def _lives_with_patient(sentence: list[Term], index: int) -> bool:
    """Tell "her son lives with her" from "her son lives with her sister"."""
    for position in range(index + 1, min(index + 1 + _SUBJECT_TERMS, len(sentence) - 3)):
        if sentence[position].category:
            verb, link, company, following = sentence[position : position + 4]
            if verb.category != "living_status" or "with" not in link.tags or "object" not in company.tags:
                return False
            ends = following.first == company.after and not following.tags.isdisjoint(("stop", "break", "locates"))
            return ends or "possessive" not in company.tags
    return False


def _has_habit(sentence: list[Term], index: int) -> bool:
    """Recognise "says that her son smokes", "one son is a nurse" and "has a brother with alcoholism"."""
    following = sentence[index + 1]
    if following.first > sentence[index].after:
        return False
    if "with" in following.tags:
        return sentence[index + 2].category in _SUBSTANCES or "history" in sentence[index + 2].tags
    return "finite" in following.tags or "article" in following.tags


def _has_predicate(person: Term, following: Term) -> bool:
    """Tell "..., and her son is a smoker" from the end of the list "with wife, son and daughter in Ohio"."""
    if following.first - person.after > 1:
        return False
    return bool(following.category) or not following.tags.isdisjoint(
        ("affirms", "article", "was", "negation", "quit", "past", "onset", "colon", "now")
    )


def _is_joint_subject(sentence: list[Term], index: int) -> bool:
    """Recognise "he and his wife"."""
    link = index - 2 if "possessive" in sentence[index - 1].tags else index - 1
    subject = sentence[max(0, link - 1)]
    return "subject" in subject.tags and subject.after == sentence[link].first


def _answers_living_label(sentence: list[Term], index: int) -> bool:
    return any(term.category == "living_status" for term in sentence[max(0, index - 4) : index])


def _is_located(sentence: list[Term], index: int) -> bool:
    """Recognise "alcoholism in her father"."""
    preposition = index - 2 if "possessive" in sentence[index - 1].tags else index - 1
    if preposition < 1 or "locates" not in sentence[preposition].tags:
        return False
    topic = sentence[preposition - 1]
    named = "use" in topic.tags or topic.category in _SUBSTANCES
    return named and sentence[index].first - topic.after <= _NEARBY_WORDS


def _follows_person(sentence: list[Term], index: int) -> bool:
    """Recognise "her husband who" and "her husband, Sam, who"."""
    for before in reversed(sentence[max(0, index - 3) : index]):
        if "comma" not in before.tags:
            return "person" in before.tags and sentence[index].first - before.after <= _NEARBY_WORDS
    return False


def _is_heading(sentence: list[Term], index: int) -> bool:
    """Say whether the term opens its line, and has at most a colon after it."""
    following = sentence[index + 1]
    return index == 1 and ("line" in following.tags or ("colon" in following.tags and "line" in sentence[3].tags))


def _drop_clause(kept: list[Term]) -> None:
    while kept[-1].tags.isdisjoint(("stop", "break")):
        kept.pop()
