"""Deciding how a file will be read: one column or key for each role, or a refusal that says how to choose."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from attrs import Factory, field, frozen

from benchreg import is_missing
from benchreg_text._corpus.fields import fold_key, plain, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, TEXT

if TYPE_CHECKING:
    from benchreg_text._formats.side import Side

Columns: TypeAlias = Mapping[str, Sequence[Any]]
#: Names in order of precedence. Those that stand together in a tuple are equals.
Names: TypeAlias = Sequence[str | Sequence[str]]


@frozen
class Role:
    """A job for one column or key. `name` is its name in `--set columns=`, and `headings` are the usual ones for it.

    `fits` says whether a column's values could do the job, where its heading does not settle that. `fallbacks` are
    tried in order, if the file has none of the `headings`. With `joins`, keys that no record has together share the
    role, as where two files were joined.
    """

    name: str
    headings: Sequence[str]
    fits: Callable[[Sequence[Any]], bool] | None = None
    fallbacks: Names = field(default=(), kw_only=True)
    joins: bool = field(default=False, kw_only=True)
    #: Whether a heading that is the role's own name wins, where the other side does not settle it.
    prefers_own_name: bool = field(default=False, kw_only=True)


@frozen
class Decision:
    """How one file is read. A reader follows it, and decides nothing.

    `roles` has the file's own heading or key for each role that is filled, and the role `id` pairs the two sides.
    `joined` has the further keys of a role that `joins`. `left_out` has every other one. `separator` parts the items of
    a list in a cell.
    """

    format: str
    roles: dict[str, str] = Factory(dict)
    left_out: tuple[str, ...] = ()
    separator: str = ""
    joined: dict[str, tuple[str, ...]] = field(factory=dict, kw_only=True)

    def keys(self, role: str) -> tuple[str, ...]:
        """All the keys that fill a `role`."""
        return (self.roles[role], *self.joined.get(role, ())) if role in self.roles else ()

    def values(self, role: str, columns: Columns, size: int) -> Sequence[Any]:
        """What each of the `size` rows of these `columns` has in a `role`, or None."""
        keys = self.keys(role)
        if not keys:
            return [None] * size
        values = columns[keys[0]]
        for key in keys[1:]:
            values = [other if value is None else value for value, other in zip(values, columns[key], strict=True)]
        return values


def id_role(side: Side) -> Role:
    """The role of the ID that pairs the two sides."""
    return Role("id", ID)


def other_id_headings(columns: Columns, side: Side) -> Sequence[str]:
    """For predictions that have nothing else to name their cases by, a tool's task or a note's file may."""
    if side.is_gold or not side.task or spelt((*ID, *TEXT, "text_digest", "data", "sentence"), columns):
        return ()
    return () if "text" in side.columns else ("task_id", "task", "file", "file_name")


def decide(format_name: str, columns: Columns, roles: Sequence[Role], side: Side, place: Place) -> Decision | None:
    """Give each of the `roles` its column, in turn, or refuse at `place` and give None.

    A heading that the user named for this `side` comes first. Of several candidates, those that are empty drop out, and
    so do those that the other side lacks, if it has any of them. Any that remain must hold the same values.
    """
    chosen = named_columns(columns, [role.name for role in roles], side)
    joined = {}
    for role in roles:
        if role.name in chosen:
            continue
        tiers = _candidates(role, columns, chosen.values())
        if not tiers:
            continue
        candidates = tiers[0]
        if len(candidates) > 1 and not (role.joins and _are_apart(candidates, columns)):
            candidates = _narrowed(role, candidates, columns, side)
            if len(candidates) > 1:
                refuse_candidates(role.name, candidates, place)
                return None
        for heading in flat(tiers[1:]) if role.joins else ():
            if heading not in candidates and _are_apart([*candidates, heading], columns):
                candidates.append(heading)
        chosen[role.name] = candidates[0]
        if len(candidates) > 1:
            joined[role.name] = tuple(candidates[1:])
    used = set(chosen.values()).union(*joined.values())
    left_out = tuple(str(heading) for heading in columns if heading not in used)
    return Decision(format_name, chosen, left_out, joined=joined)


def named_columns(headings: Collection[str], names: Collection[str], side: Side) -> dict[str, str]:
    """The file's own heading for each of these roles that `columns` or `prediction_columns` fills."""
    if not side.columns:
        return {}
    folded = {fold_key(heading): heading for heading in reversed(list(headings))}
    side.keys_met.update(folded)
    found = {}
    for name, wanted in side.columns.items():
        heading = wanted if wanted in headings else folded.get(fold_key(wanted))
        if name in names and heading is not None:
            found[name] = heading
    return found


def refuse_candidates(name: str, candidates: Sequence[str], place: Place) -> None:
    """Several known headings could fill the role `name`, and would give different results."""
    options = [f"--set {place.codes.columns_option}={name}:{heading}" for heading in candidates]
    mend = f"choose with {' or '.join(options)}" if place.codes.columns_option else "rename or remove all but one"
    place.invalid(f"the {name} could be under {' or '.join(candidates)}, which differ", mend)


def flat(names: Names) -> list[str]:
    """All the names, in order."""
    return [name for tier in names for name in ([tier] if isinstance(tier, str) else tier)]


def spelt(names: Sequence[str], headings: Collection[str]) -> list[str]:
    """Those of a file's `headings` that spell one of the `names`, in the order of the names."""
    order = {key: rank for rank, key in reversed(list(enumerate(map(fold_key, names))))}
    found = [heading for heading in headings if fold_key(heading) in order]
    return sorted(found, key=lambda heading: (order[fold_key(heading)], heading not in names))


def _candidates(role: Role, columns: Columns, taken: Collection[str]) -> list[list[str]]:
    """The free columns that could fill a role, in groups of equals."""
    free = [heading for heading in columns if heading not in taken]
    tiers = []
    for tier in (role.headings, *role.fallbacks):
        found = [heading for heading in spelt(flat([tier]), free) if role.fits is None or role.fits(columns[heading])]
        if found:
            tiers.append(found)
    return tiers


def _narrowed(role: Role, candidates: list[str], columns: Columns, side: Side) -> list[str]:
    filled = [heading for heading in candidates if not all(is_missing(plain(cell)) for cell in columns[heading])]
    candidates = filled or candidates[:1]
    if all(_are_alike(columns[candidates[0]], columns[other]) for other in candidates[1:]):
        return candidates[:1]
    if role.name == "id":
        return _narrowed_ids({heading: list(map(spelling, columns[heading])) for heading in candidates}, side)
    shared = [heading for heading in candidates if fold_key(heading) in side.other_keys]
    as_gold = [heading for heading in candidates if fold_key(heading) == side.gold_key(role.name)]
    candidates = as_gold or shared or candidates
    own = spelt([role.name], candidates) if role.prefers_own_name else []
    return own or candidates


def _narrowed_ids(ids: dict[str, list[str]], side: Side) -> list[str]:
    """A plain `id` is often a row's number, so it does not win by its name while another column fits the other side."""
    other = side.other_ids
    if not other:
        # Nothing is paired by ID, so the candidates differ only if they group the rows differently.
        groups = len(set(zip(*ids.values(), strict=True)))
        finest = [heading for heading, values in ids.items() if len(set(values)) == groups]
        is_harmless = len(finest) == len(ids) or groups == len(ids[next(iter(ids))])
        return finest[:1] if finest and is_harmless else list(ids)
    fitting = [heading for heading, values in ids.items() if side.could_pair(values)]
    shared = [heading for heading in ids if fold_key(heading) in other]
    if len(shared) > 1:
        own_rows = set(zip(*(ids[heading] for heading in shared), strict=True))
        their_rows = set(zip(*(other[fold_key(heading)] for heading in shared), strict=True))
        if their_rows <= own_rows and len({len(own_rows), *(len(set(ids[heading])) for heading in shared)}) == 1:
            return shared[:1]
        return [heading for heading in shared if heading in fitting] or shared
    if shared and (fold_key(shared[0]) != "id" or not fitting or side.gold_has_twin_ids):
        return shared
    return fitting or list(ids)


def _are_alike(first: Sequence[Any], second: Sequence[Any]) -> bool:
    pairs = zip(map(plain, first), map(plain, second), strict=True)
    return all(one == other or spelling(one) == spelling(other) != "" for one, other in pairs)


def _are_apart(headings: Sequence[str], columns: Columns) -> bool:
    """Whether no row has a value under two of these headings."""
    rows = zip(*(columns[heading] for heading in headings), strict=True)
    return all(sum(value is not None for value in row) < 2 for row in rows)
