"""The determinants and their statuses, and how SHAC's labels map to them."""

from collections.abc import Collection

from benchreg import match_name

_USE = ("current", "past", "none", "unknown")

#: Each determinant's statuses, in the order in which tables show them.
STATUSES: dict[str, tuple[str, ...]] = {
    "tobacco": _USE,
    "alcohol": _USE,
    "drug": _USE,
    "food_insecurity": _USE,
    "employment": (
        "employed",
        "unemployed",
        "retired",
        "disabled",
        "student",
        "homemaker",
        "former",
        "never",
        "unknown",
    ),
    "living_status": (
        "lives_alone",
        "lives_with_family",
        "lives_with_others",
        "homeless",
        "housed",
        "assisted_living",
        "former",
        "never",
        "future",
        "unknown",
    ),
}

SDOH_DETERMINANTS = tuple(sorted(STATUSES))

LABELS = frozenset((category, status) for category, statuses in STATUSES.items() for status in statuses)

#: SHAC's event types, with the determinant of each.
SHAC_EVENTS = {
    "Tobacco": "tobacco",
    "Alcohol": "alcohol",
    "Drug": "drug",
    "Employment": "employment",
    "LivingStatus": "living_status",
}

#: SHAC has no event for food, so a team's own corpus may add one that is labelled like a substance.
TEAM_EVENTS = {**SHAC_EVENTS, "FoodInsecurity": "food_insecurity"}

_NATIVE_USE = ("StatusTime", {"current": "current", "past": "past", "none": "none"})

#: For each determinant, the entity type of its `Status` argument and the status that each label gives.
#: None leaves the answer to the event's `Type` argument.
NATIVE_STATUSES: dict[str, tuple[str, dict[str, str] | dict[str, str | None]]] = {
    "tobacco": _NATIVE_USE,
    "alcohol": _NATIVE_USE,
    "drug": _NATIVE_USE,
    "food_insecurity": _NATIVE_USE,
    "employment": (
        "StatusEmploy",
        {
            "employed": "employed",
            "unemployed": "unemployed",
            "retired": "retired",
            "student": "student",
            "homemaker": "homemaker",
            "on_disability": "disabled",
        },
    ),
    "living_status": ("StatusTime", {"current": None, "past": "former", "future": "future"}),
}

NATIVE_LIVING_TYPES = {
    "alone": "lives_alone",
    "with_family": "lives_with_family",
    "with_others": "lives_with_others",
    "homeless": "homeless",
}

#: The entity types that carry a label, in an attribute named after the type with "Val" added.
LABELLED_TYPES = ("StatusTime", "StatusEmploy", "TypeLiving")


def listed_name(given: object, allowed: Collection[str], names: dict[str, str]) -> str | None:
    """The allowed name that a label spells, once renamed. A renaming that suits only another determinant is left."""
    if type(given) is not str:
        return None
    if not names:
        return match_name(given, allowed)
    old_name = match_name(given, names)
    renamed = names.get(old_name or "", given)
    return match_name(renamed, allowed) or match_name(given, allowed)
