"""An `.eln` archive: an RO-Crate in which each Dataset that the root lists is an entry of a lab notebook."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from knowledge.extract.other_apps.conversion import Conversion, joined, link, plain, section
from knowledge.extract.other_apps.markup import markdown_of, parsed
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.graphium_app.values import Json, as_json, items, mappings, read_object, text
from knowledge.text.link_rewriting import as_address

METADATA = "ro-crate-metadata.json"
OUR_NAME = "Graphium server"
_FIELDS = {"creativeWorkStatus": "status", "genre": "type", "identifier": "identifier", "url": "url"}
_LOOKS_LIKE_HTML = re.compile(r"</(?:p|div|h\d|li|td|span|b|i|a|strong|em)>|<br ?/?>", re.IGNORECASE)


class Crate:
    def __init__(self, root: Path) -> None:
        if not (root / METADATA).is_file():
            raise Refusal("UNREADABLE", "It has no ro-crate-metadata.json, as an .eln archive has. Export it again.")
        try:
            graph = mappings(read_object(root / METADATA).get("@graph"))
        except Refusal as refusal:
            raise Refusal(
                "UNREADABLE",
                say("Its ro-crate-metadata.json cannot be read ({code}). Export it again.", code=refusal.code),
            ) from refusal
        self.nodes: dict[str, Json] = {}
        for node in graph:
            self.nodes[text(node.get("@id"))] = node | self.nodes.get(text(node.get("@id")), {})
        self.files = {file.relative_to(root).as_posix(): file for file in sorted(root.rglob("*")) if file.is_file()}
        descriptor = self.nodes.get(METADATA) or self.nodes.get(f"./{METADATA}") or {}
        self.publisher = "".join(self.names(descriptor, "sdPublisher")[:1])
        self.top = next(iter(self.linked(descriptor, "about")), self.nodes.get("./", {}))
        if not self.top:
            raise Refusal("UNREADABLE", "Its ro-crate-metadata.json describes no root dataset. Export it again.")

    def linked(self, node: Json, *names: str) -> list[Json]:
        """A value may be a node, or only its id."""
        return [self.nodes.get(text(one.get("@id")), one) for name in names for one in mappings(node.get(name))]

    def names(self, node: Json, name: str) -> list[str]:
        def called(one: Json) -> str:
            person = f"{text(one.get('givenName'))} {text(one.get('familyName'))}".strip()
            return text(one.get("name")) or person or text(one.get("email"))

        return list(filter(None, [*map(text, items(node.get(name))), *map(called, self.linked(node, name))]))

    def file_of(self, node: Json) -> Path | None:
        """Some notebooks encode an id as the specification asks, and some do not."""
        path = "/".join(part for part in _id(node).split("/") if part not in ("", "."))
        return self.files.get(path) or self.files.get(unquote(path))


def _id(node: Json) -> str:
    return text(node.get("@id"))


def _is(node: Json, *kinds: str) -> bool:
    return any(kind in kinds for kind in items(node.get("@type")))


def _title(node: Json) -> str:
    return text(node.get("name")) or paths.file_name_of(unquote(_id(node)).rstrip("/"))


def _identity(node: Json) -> str:
    return f"{text(node.get('url')) or _id(node)} {text(node.get('dateCreated')) or _title(node)}"


def convert_eln(crate: Crate, out: Conversion) -> None:
    datasets = [node for node in crate.nodes.values() if _is(node, "Dataset") and node is not crate.top]
    listed = set(map(_id, crate.linked(crate.top, "hasPart")))
    inner = {_id(part) for node in datasets for part in crate.linked(node, "hasPart", "comment")}
    entries = [node for node in datasets if _id(node) in listed or not (_id(node) in inner or "parentItem" in node)]
    # A crate of loose files is one entry.
    entries = entries or [crate.top]
    places, identities = {}, Counter(map(_identity, entries))
    for node in entries:
        identity = _identity(node) + _id(node) * (identities[_identity(node)] > 1)
        places[_id(node)] = out.place_note(
            identity, _title(node), "".join(crate.names(node, "about")[:1]).replace("/", " ")
        )
    comments = defaultdict(list)
    for node in crate.nodes.values():
        for parent in crate.linked(node, "parentItem"):
            comments[_id(parent)].append(node)
    addresses = {text(node["url"]): places[_id(node)] for node in entries if text(node.get("url"))}
    for node in entries:
        _Entry(crate, out, places | addresses, comments, node).write()
    held = {path: file for path, file in crate.files.items() if not path.startswith("ro-crate-")}
    out.copy_the_rest(held, paths.without_note_suffix(places[_id(entries[0])]))


class _Entry:
    """A part that the root does not list, such as a logbook's message or a comment, becomes a section."""

    def __init__(
        self, crate: Crate, out: Conversion, places: dict[str, str], comments: dict[str, list[Json]], node: Json
    ) -> None:
        self.crate, self.out, self.places, self.node, self.path = crate, out, places, node, places[_id(node)]
        self.parts, seen, waiting = [], {id(node)}, [node]
        while waiting:
            self.parts.append(part := waiting.pop())
            below = [*crate.linked(part, "hasPart", "comment"), *comments.get(_id(part), ())]
            fresh = {id(one): one for one in below if _id(one) not in places and id(one) not in seen}
            seen.update(fresh)
            waiting += reversed(fresh.values())
        self.files = [(part, crate.file_of(part)) for part in self.parts if _is(part, "File", "MediaObject")]

    def write(self) -> None:
        crate, node = self.crate, self.node
        words = [word for part in self.parts for one in crate.names(part, "keywords") for word in one.split(",")]
        fields = {
            "title": text(node.get("name")),
            "date": text(node.get("temporal") or node.get("dateCreated") or node.get("datePublished")),
            "modified": text(node.get("dateModified")),
            "author": ", ".join(crate.names(node, "author")),
            "tags": list(dict.fromkeys(filter(None, map(str.strip, words)))),
            **{ours: text(node.get(theirs)) for theirs, ours in _FIELDS.items()},
        }
        sections = [
            self._wording(node),
            section("Fields", [*self._values(node)]),
            section("Steps", [*self._steps()]),
            *(self._part(part) for part in self.parts[1:] if not _is(part, "File", "MediaObject")),
            section("Links", [*self._links()]),
            section("Attachments", [*self._attachments()]),
        ]
        self.out.write_note(self.path, fields, joined(*sections))

    def _wording(self, node: Json) -> str:
        found = []
        for name in ("description", "text"):
            for one in self.crate.linked(node, name) or [node if name == "text" else {"text": node.get(name)}]:
                wording, kind = text(one.get("text")), text(one.get("encodingFormat"))
                if "html" in kind or (not kind and _LOOKS_LIKE_HTML.search(wording)):
                    wording = markdown_of(parsed(wording), self.out, self.path, self._find)
                found.append(wording.strip())
        return joined(*dict.fromkeys(found))

    def _part(self, part: Json) -> str:
        if not part.get("text"):
            return ""
        when = text(part.get("dateCreated"))[:16].replace("T", " ")
        facts = [when, *self.crate.names(part, "author")[:1]]
        name = "Comment" if _is(part, "Comment") else "" if _is(part, "Message") else text(part.get("name"))
        heading = plain(", ".join(filter(None, [name, *facts]))) or "Entry"
        return section(heading, [self._wording(part), *self._values(part)], "\n\n")

    def _find(self, address: str, wording: str) -> str | None:
        """eLabFTW's pictures go by the name under which its server stored them."""
        wanted = unquote(address)
        for part, file in self.files:
            stored = text(part.get("alternateName"))
            if file and ((stored and stored in wanted) or paths.file_name_of(wanted) == file.name):
                return self.out.attach(self.path, file)
        by_end = (path for url, path in self.places.items() if "?" in wanted and url.endswith(f"/{wanted}"))
        return self.places.get(address) or next(by_end, None)

    def _values(self, node: Json) -> Iterator[str]:
        for one in self.crate.linked(node, "variableMeasured"):
            name, value = text(one.get("propertyID")) or text(one.get("name")), one.get("value")
            # That one repeats all the others, as JSON.
            if name != "elabftw_metadata" and value not in (None, ""):
                unit = text(one.get("unitText"))
                unit = "" if unit == "1" else unit
                written = value if isinstance(value, str) else as_json(value)
                yield f"- {plain(name)}: {plain(f'{written} ' + unit)}"

    def _steps(self) -> Iterator[str]:
        steps = sorted(self.crate.linked(self.node, "step"), key=lambda one: text(one.get("position")).zfill(9))
        for number, step in enumerate(steps, start=1):
            wording = " ".join(text(one.get("text")) for one in [step, *self.crate.linked(step, "itemListElement")])
            yield f"{number}. [{'x' if step.get('creativeWorkStatus') == 'finished' else ' '}] {plain(wording)}"

    def _links(self) -> Iterator[str]:
        children = [one for one in self.crate.linked(self.node, "hasPart") if _id(one) in self.places]
        for one in [*children, *self.crate.linked(self.node, "mentions")]:
            name, url = text(one.get("name")), text(one.get("url")) or _id(one)
            if _id(one) in self.places:
                yield f"- {link(self.path, self.places[_id(one)], name)}"
            elif url.startswith(("http://", "https://")):
                yield f"- [{plain(name or url)}]({as_address(url)})"
            elif name:
                yield f"- {plain(': '.join(filter(None, [name, text(one.get('description'))])))}"

    def _attachments(self) -> Iterator[str]:
        for part, file in self.files:
            name = text(part.get("name")) or paths.file_name_of(_id(part))
            if file:
                shown = link(self.path, self.out.attach(self.path, file), name)
                yield f"- {shown} {plain(text(part.get('description')))}".rstrip()
            elif _id(part).startswith(("http://", "https://")):
                yield f"- [{plain(name)}]({as_address(_id(part))})"
            else:
                self.out.remark(self.path, f"The archive lists {name}, but does not hold it.")
