"""A page's links. The app keeps them beside the text, and here they have to stand in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from knowledge.text.folding import fold_name
from knowledge.text.graphium_app.catalogue import Catalogue, Target
from knowledge.text.graphium_app.values import Json, text

LINEAGE = ("", "derived_from", "reproduction_of", "used", "informed_by")


class Links:
    """Each link is handed out once, so that those which no text took up can be written out afterwards."""

    def __init__(self, links: Iterable[Json], catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._waiting: dict[str, list[Json]] = defaultdict(list)
        for link in links:
            self._waiting[text(link.get("sourceBlockId"))].append(link)

    def target_of(self, link: Json) -> Target | None:
        return self._catalogue.find(text(link.get("targetNoteId")))

    def peek(self, block_id: str) -> Target | None:
        """Where a block's only link leads."""
        links = self._waiting[block_id]
        return self.target_of(links[0]) if len(links) == 1 else None

    def mentions(self, block_id: str, names: list[str]) -> dict[str, Target]:
        """A name may be an alias or an old title. Those are paired with the links in order, if the counts agree."""
        links = [link for link in self._waiting[block_id] if link.get("targetNoteId") and not is_lineage(link)]
        targets = {text(link["targetNoteId"]): self.target_of(link) for link in links}
        found = {name: one for name in names for one in targets.values() if one and one.is_called(name)}
        unnamed = [one for one in targets.values() if one not in found.values()]
        left = [name for name in dict.fromkeys(names) if name not in found]
        if len(left) == len(unnamed):
            found |= {name: one for name, one in zip(left, unnamed, strict=True) if one}
        else:
            found |= {name: one for name in left if (one := self._catalogue.titled(name))}
        taken = [link for link in links if self.target_of(link) in found.values()]
        self._waiting[block_id] = [link for link in self._waiting[block_id] if link not in taken]
        return found

    def made_in(self, step_id: str, value: str) -> Target | None:
        for link in self._waiting[step_id]:
            if fold_name(text(link.get("targetEntityLabel"))) == fold_name(value) and (target := self.target_of(link)):
                self._waiting[step_id].remove(link)
                return target
        return None

    def take_inner(self, block_id: str) -> list[Json]:
        """Those that lead to another block of the same page."""
        inner = [link for link in self._waiting[block_id] if not link.get("targetNoteId")]
        self._waiting[block_id] = [link for link in self._waiting[block_id] if link.get("targetNoteId")]
        return inner

    def rest(self) -> Iterator[Json]:
        return (link for links in self._waiting.values() for link in links if link.get("targetNoteId"))


def is_lineage(link: Json) -> bool:
    return text(link.get("type")) in LINEAGE and link.get("layer") != "knowledge"
