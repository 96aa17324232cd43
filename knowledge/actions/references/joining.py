"""Working out each material's reference: from its file, the entries that match it, and a person's corrections.

Nothing here is recorded in the history. It follows from rows that are, so undoing an import also undoes its joins.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain
from uuid import UUID

from knowledge.actions.derived import refresh_materials
from knowledge.messages import say
from knowledge.models import Extraction, Material, MaterialType, Name, State, Switches, TextPart
from knowledge.models.batching import batches
from knowledge.models.materials import MATCH_KEY
from knowledge.models.wording import worded
from knowledge.text.folding import digest
from knowledge.text.references.fields import (
    Fields,
    authors_of,
    have_other_authors,
    have_other_titles,
    made_up_key,
    may_be_one_work,
    written_name,
    year_of,
)

# A name such as `Full Text.pdf` tells nothing.
_MOST_BEARERS = 20


def refresh_references(changed: Sequence[Material]) -> list[Material]:
    """Call it under the vault's lock, once their names are stored. Returns all whose reference or join it altered."""
    rows = sorted(_region(changed), key=lambda one: (one.created_at, one.id))
    leaders = _leaders([one for one in rows if one.state != State.TRASHED])
    followers: dict[UUID, list[Material]] = defaultdict(list)
    for row in rows:
        if row.id in leaders:
            followers[leaders[row.id].id].append(row)
    altered = []
    for row in rows:
        settled = (_reference(row, followers[row.id]), leaders[row.id].id if row.id in leaders else None)
        if settled != (row.reference, row.joined_to):
            row.reference, row.joined_to = settled
            altered.append(row)
    for row in altered:
        Material.objects.filter(id=row.id).update(reference=row.reference, joined_to=row.joined_to)
    refresh_materials(altered)
    return altered


def _is_entry(material: Material) -> bool:
    return material.type == MaterialType.REFERENCE


def _region(changed: Sequence[Material]) -> list[Material]:
    """With all that match them or are joined to them, and so on."""
    rows = {one.id: one for one in changed if one.match_keys or one.reference or one.own_reference}
    frontier = list(rows.values())
    while frontier:
        vault_id, bearers = frontier[0].vault_id, defaultdict(list)
        for keys in batches({key for one in frontier for key in one.match_keys}):
            for key, material_id in Name.objects.filter(vault_id=vault_id, key__in=keys).values_list("key", "material"):
                bearers[key].append(material_id)
        reached = {one for ids in bearers.values() if len(ids) <= _MOST_BEARERS for one in ids}
        for one in frontier:
            reached |= {one.joined_to or one.id, *map(UUID, one.reference.get("custom", {}).get("entries", ()))}
        frontier = [row for ids in batches(reached - rows.keys()) for row in Material.objects.filter(id__in=ids)]
        rows |= {row.id: row for row in frontier}
    return list(rows.values())


def _leaders(rows: list[Material]) -> dict[UUID, Material]:
    """For an entry, the file that it describes, or else an earlier entry for the same work."""
    files: dict[str, list[Material]] = defaultdict(list)
    entries: dict[str, list[Material]] = defaultdict(list)
    for row in rows:
        for key in row.match_keys:
            (entries if _is_entry(row) else files)[key].append(row)
    leaders: dict[UUID, Material] = {}
    vaults = Switches.objects.filter(vault_id__in={row.vault_id for row in rows[:1]}) if entries else []
    hidden = tuple(key for switches in vaults for key in switches.hidden_keys)
    for entry in filter(_is_entry, rows):
        fields, keys = entry.own_reference, entry.match_keys
        of_work = [key for key in keys if key.startswith((f"{MATCH_KEY}doi", f"{MATCH_KEY}title"))]
        # A file's name has to be one file's and one work's. Of a file's versions, the one that is in its folder counts.
        found = (
            file
            for key in keys
            if key in of_work
            or (
                len(files[key]) == 1
                and all(may_be_one_work(fields, one.own_reference) and (one.name == entry.name) for one in entries[key])
            )
            for file in sorted(files[key], key=partial(_preference, entry))
            if key.startswith(f"{MATCH_KEY}path") or may_be_one_work(fields, file.own_reference)
            if not key.startswith(f"{MATCH_KEY}name") or not have_other_titles(fields, file.own_reference)
        )
        twins = (
            leaders.get(one.id, one)
            for key in of_work
            for one in entries[key]
            if _comes_first(one, entry) and may_be_one_work(fields, one.own_reference)
            if key.startswith(f"{MATCH_KEY}doi") or not have_other_authors(fields, one.own_reference)
        )
        # What a hidden library says of a work must not show on a file that assistants see.
        is_hidden = entry.folder_key.startswith(hidden)
        candidates = (one for one in chain(found, twins) if not is_hidden or one.folder_key.startswith(hidden))
        if leader := next(candidates, None):
            leaders[entry.id] = leader
    return leaders


def _preference(entry: Material, file: Material) -> tuple[bool, int, bool]:
    """A supplement prints the paper's DOI too, but has a title of its own."""
    return file.state != State.LIVE, -len({*entry.match_keys} & {*file.match_keys}), not file.paths


def _comes_first(one: Material, other: Material) -> bool:
    return one.state == State.LIVE and (one.created_at, one.id) < (other.created_at, other.id)


def _reference(row: Material, entries: list[Material]) -> Fields:
    fields = row.own_reference
    if entries and not _is_entry(row):
        # A reference manager knows better than the first page, except that it may lack the DOI.
        fields = {"DOI": fields.get("DOI")} | entries[0].own_reference | row.reference_edits
    if not (fields := {name: value for name, value in fields.items() if value}):
        return {}
    key = fields.get("id") or made_up_key(fields)
    # Notes may cite it by a key that it had earlier.
    others = [
        other for one in (row, *entries) for other in (one.own_reference.get("id"), *one.entry.get("former_keys", ()))
    ]
    others += [row.entry.get("fields", {}).get("id"), row.read_reference and made_up_key(row.read_reference)]
    custom = {
        "keys": list(dict.fromkeys(filter(None, [key, *others]))),
        "is_given": "id" in fields,
        "entries": [str(one.id) for one in entries],
    }
    return fields | {"id": key, "custom": custom}


def store_abstracts(entries: Sequence[Material]) -> None:
    """An entry's text is what its library says of the work."""
    extractions, parts = [], []
    for entry in entries:
        fields, owner = entry.own_reference, {"vault_id": entry.vault_id, "material_id": entry.id}
        facts = [
            "; ".join(map(written_name, authors_of(fields))),
            fields.get("container-title"),
            str(year_of(fields) or ""),
        ]
        text = (
            "\n\n".join(filter(None, [fields.get("title"), ". ".join(filter(None, facts)), fields.get("abstract")]))
            or entry.name
        )
        remark = (
            say("It has no file, so only its abstract was read.")
            if fields.get("abstract")
            else say("It has no file and no abstract, so only its title was read.")
        )
        extractions.append(
            Extraction(**owner, method="entry", characters=len(text), text_hash=digest(text), **worded(message=remark))
        )
        parts.append(TextPart(**owner, position=0, start=0, end=len(text), text=text))
    for batch in batches(entries):
        Extraction.objects.filter(material__in=batch).delete()
        TextPart.objects.filter(material__in=batch).delete()
    Extraction.objects.bulk_create(extractions)
    TextPart.objects.bulk_create(parts)
