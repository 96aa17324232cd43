"""Listing what a vault or a bundle holds. Its files are only ever opened for reading."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.graphium_app import plain_documents
from knowledge.text.graphium_app.recognition import BUNDLE_FORMAT, CHATS, DOCUMENT_FOLDERS
from knowledge.text.graphium_app.values import Json, items, mapping, mappings, read_object, read_value, text

_OWN_FOLDERS = (*DOCUMENT_FOLDERS, "media", "media-text", "appdata")
_SIDE_FILES = (".txt", ".transcript.json", ".cleanup.json", ".summary.json")
_CHAT = "standalone-chat"
_CHAT_LISTS = ("asset-chats:", "shared-chats:")
_TEMPLATE, _VERSION, _VERSION_LIST = "user-template-", "snapshot:", "snapshot-index:"
_INDEXES = ("note-index", "media-index", "captures")
_CACHES = ("preview_", "chatimg_", "datapreview_")


@dataclass(frozen=True)
class Document:
    """`key` is how the app's other documents name it. `path` is the same in a vault and in a bundle."""

    key: str
    path: str
    title: str
    wiki_kind: str
    state: str | None
    """None where the index, which alone knows it, could not be read."""
    origin: Path | Json
    folder: str = ""
    stands_for: str = ""
    """What it was in the app, if that was no note or knowledge page."""

    def load(self) -> Json:
        """A file is read again, since the edit logs of a large vault would not fit in memory together."""
        return _checked(read_object(self.origin)) if isinstance(self.origin, Path) else self.origin


@dataclass(frozen=True)
class Medium:
    """A file, or with `url` an address. `entry` is what the app's index says of it."""

    key: str
    name: str
    entry: Json
    file: Path | None = None
    url: str = ""
    is_side_file: bool = False

    @property
    def path(self) -> str:
        return f"media/{self.key}"


@dataclass
class Contents:
    documents: dict[str, Document] = field(default_factory=dict)
    media: list[Medium] = field(default_factory=list)
    failures: dict[str, Refusal] = field(default_factory=dict)
    strangers: list[str] = field(default_factory=list)
    states: dict[str, str] | None = None
    members: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each topic, the claims that name it as theirs."""
    passed_over: int = 0
    """How many files are only caches or the app's own bookkeeping."""

    def add(self, folder: str, key: str, origin: Path | Json) -> None:
        path = f"{folder}/{key}.json"
        try:
            content = _checked(read_object(origin) if isinstance(origin, Path) else origin)
            if key in self.documents:
                path = f"{folder}/{storable(origin.name)}" if isinstance(origin, Path) else path
                raise Refusal(
                    "DUPLICATE_ID", say("{path} has the same id. Remove one of the two.", path=self.documents[key].path)
                )
        except Refusal as refusal:
            self.failures[path] = refusal
            return
        meta = mapping(content.get("wikiMeta"))
        kind = text(meta.get("kind")) or ("unknown" if folder == "wiki" else "")
        state = None if self.states is None else self.states.get(key, "live")
        home, stands_for = ("Skills", "skill") if folder == "skills" else ("", "")
        self.documents[key] = Document(key, path, text(content.get("title")), kind, state, origin, home, stands_for)
        for topic in items(meta.get("topicIds")):
            self.members[text(topic)].append(key)
        for position, chat in enumerate(mappings(content.get("chats"))):
            self._add_chat(text(chat.get("id")) or f"{key}-{position}", chat, self.documents[key])

    def take_index(self, index: Json) -> None:
        self.states = {text(entry.get("noteId")): state_of(entry) for entry in mappings(index.get("notes"))}

    def take_all_appdata(self, appdata: dict[str, object]) -> None:
        listed = (
            one for name, entries in appdata.items() if name.startswith(_VERSION_LIST) for one in mappings(entries)
        )
        versions = {text(entry.get("id")): entry for entry in listed}
        media = {text(one.get("fileId")): one for one in mappings(mapping(appdata.get("media-index")).get("media"))}
        for name, content in sorted(appdata.items()):
            key = name.partition(":")[2]
            if name.startswith(_CHAT_LISTS):
                for position, chat in enumerate(mappings(content)):
                    about = (key, text(media[key].get("name"))) if key in media else ("", "")
                    if chat.get("messages"):
                        chat_id, state = text(chat.get("id")) or f"{key}-{position}", state_of(media.get(key, chat))
                        self.add_plain("chat", chat_id, plain_documents.from_chat(chat, *about), state, CHATS)
            elif name.startswith(_VERSION) and mapping(content).get("pages"):
                version = plain_documents.from_version(mapping(content), versions.get(key, {}))
                is_trashed = (self.states or {}).get("".join(version["origins"])) == "trashed"
                self.add_plain("version", key, version, "trashed" if is_trashed else "archived", "Versions")
            else:
                self.take_appdata(name, mapping(content))

    def take_appdata(self, name: str, content: Json) -> None:
        if name == "captures":
            for position, memo in enumerate(mappings(content.get("captures"))):
                memo_id = text(memo.get("id")) or f"memo-{position}"
                self.add_plain("memo", memo_id, plain_documents.from_memo(memo), state_of(memo), "Memos")
        elif name.startswith(_TEMPLATE) and content:
            template = plain_documents.from_template(content)
            self.add_plain("template", name.removeprefix(_TEMPLATE), template, "live", "Templates")
        elif name.startswith(_CHAT):
            self._add_chat(text(content.get("id")) or name, content, None)

    def add_plain(self, what: str, key: str, content: Json, state: str | None, folder: str) -> None:
        path, key = f"appdata/{what}/{key}", f"{what}:{key}"
        if key in self.documents:
            self.failures[path] = Refusal(
                "DUPLICATE_ID", say("Another {what} has the same id, and only it is taken.", what=what)
            )
        else:
            self.documents[key] = Document(key, path, content["title"], "", state, content, folder, what)

    def _add_chat(self, key: str, chat: Json, about: Document | None) -> None:
        if chat.get("messages"):
            content = plain_documents.from_chat(chat, *((about.key, about.title) if about else ("", "")))
            self.add_plain("chat", key, content, about.state if about else state_of(chat), CHATS)


def key_at(path: str) -> str:
    """The key of the document that has, or once had, this path."""
    folder, _, name = path.partition("/")
    return name.replace("/", ":", 1) if folder == "appdata" else name.removesuffix(".json")


def state_of(entry: Json) -> str:
    return "trashed" if entry.get("deletedAt") else "archived" if entry.get("archivedAt") else "live"


def _checked(content: Json) -> Json:
    pages = items(content.get("pages"))
    if not pages and not mapping(content.get("wikiMeta")).get("topicMarkdown") and content.get("pages") != []:
        raise Refusal("NOT_A_DOCUMENT", "It has no pages, as a document of the app has.")
    if not all(isinstance(page, dict) and isinstance(page.get("blocks") or [], list | dict) for page in pages):
        raise Refusal("NOT_A_DOCUMENT", "Its pages do not hold lists of blocks.")
    return content


def read_bundle(file: Path) -> Contents:
    bundle, contents = read_object(file), Contents()
    if text(bundle.get("format")).strip() != BUNDLE_FORMAT or not bundle.keys() & {*DOCUMENT_FOLDERS}:
        raise Refusal(
            "NOT_A_DOCUMENT",
            say('A bundle has "format": "{bundle_format}" and "notes" at its top.', bundle_format=BUNDLE_FORMAT),
        )
    appdata = mapping(bundle.get("appdata"))
    if "note-index" in appdata:
        contents.take_index(mapping(appdata["note-index"]))
    for folder in DOCUMENT_FOLDERS:
        for position, entry in enumerate(map(mapping, items(bundle.get(folder))), start=1):
            if key := text(entry.get("id")).strip():
                contents.add(folder, key, mapping(entry.get("doc")))
            else:
                contents.failures[f"{folder}, entry {position}"] = Refusal("NOT_A_DOCUMENT", "It has no id.")
    contents.take_all_appdata(appdata)
    return contents


def read_vault(root: Path) -> Contents:
    contents = Contents()
    contents.strangers = [storable(one.name) for one in _listing(contents, root, "") if one.name not in _OWN_FOLDERS]
    appdata = _appdata(contents, root)
    if "note-index" in appdata:
        contents.take_index(mapping(appdata["note-index"]))
    for folder in DOCUMENT_FOLDERS:
        for file in _listing(contents, root, folder):
            if file.suffix.lower() == ".json":
                contents.add(folder, storable(file.stem).removesuffix(".graphium"), file)
            else:
                contents.strangers.append(f"{folder}/{storable(file.name)}")
    contents.take_all_appdata(appdata)
    index = {text(entry.get("fileId")): entry for entry in mappings(mapping(appdata.get("media-index")).get("media"))}
    contents.media = list(_media(contents, root, index))
    if described := plain_documents.from_media_index(index):
        contents.add_plain("details", "materials", described, "live", "")
    return contents


def _appdata(contents: Contents, root: Path) -> dict[str, object]:
    """Newer builds write the colon of a name as %3A and leave the old file, so of two with one name the later
    counts."""
    found: dict[str, object] = {}
    for file in sorted(_listing(contents, root, "appdata"), key=lambda file: "%" in file.name):
        name = unquote(storable(file.stem))
        if file.suffix != ".json" or not name.startswith(
            (*_INDEXES, _CHAT, *_CHAT_LISTS, _TEMPLATE, _VERSION, _VERSION_LIST)
        ):
            contents.passed_over += 1
            continue
        try:
            content = read_object(file) if name.startswith(_INDEXES) else read_value(file)
        except Refusal as refusal:
            contents.failures[f"appdata/{storable(file.name)}"] = refusal
            continue
        old, new = (text(mapping(one).get("updatedAt")) for one in (found.get(name), content))
        if not new or new >= old:
            found[name] = content
    return found


def _media(contents: Contents, root: Path, index: dict[str, Json]) -> Iterator[Medium]:
    """Files are found by listing, never by a name from the index, which could lead out of the vault."""
    files: dict[str, list[Path]] = defaultdict(list)
    for file in (*_listing(contents, root, "media"), *_listing(contents, root, "media-text")):
        name = storable(file.name)
        if name.startswith(_CACHES) and name.partition(".")[0] not in index:
            contents.passed_over += 1
        else:
            files[name if name in index else name.partition(".")[0]].append(file)
    for key in sorted(files.keys() | index.keys()):
        metas = [file for file in files[key] if file.name.endswith(".meta.json")]
        entry = ((_read(contents, metas[0]) or {}) if metas else {}) | index.get(key, {})
        found = sorted((file for file in files[key] if file not in metas), key=_is_side_file)
        name = text(entry.get("name")).strip()
        if entry.get("type") == "url":
            yield Medium(key, name, entry, url=text(entry.get("url")))
        elif found and (not _is_side_file(found[0]) or found[0].suffix == ".txt"):
            file = found.pop(0)
            name = name or storable(file.name)
            yield Medium(key, name if name.lower().endswith(file.suffix.lower()) else name + file.suffix, entry, file)
        elif key in index and entry.get("type") != "memo":
            contents.failures[f"media/{key}"] = Refusal(
                "NO_FILE", say('The index lists "{name}", but its file is gone.', name=name)
            )
        for file in found:
            ending = storable(file.name).removeprefix(key)
            side_key = f"{key}/{file.parent.name}{ending}"
            yield Medium(side_key, (name or key).replace("/", " ") + ending, entry, file, is_side_file=True)


def _is_side_file(file: Path) -> bool:
    return file.parent.name == "media-text" or file.name.endswith(_SIDE_FILES)


def _read(contents: Contents, file: Path) -> Json | None:
    try:
        return read_object(file)
    except Refusal as refusal:
        contents.failures[storable(f"{file.parent.name}/{file.name}")] = refusal
        return None


def _listing(contents: Contents, root: Path, folder: str) -> list[Path]:
    try:
        entries = sorted((root / folder).iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        contents.failures[folder or "."] = Refusal("UNREADABLE", say("{strerror}.", strerror=error.strerror))
        return []
    litter = ("Thumbs.db", "desktop.ini", ".tmp")
    return [entry for entry in entries if not entry.name.startswith(".") and not entry.name.endswith(litter)]
