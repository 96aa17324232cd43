"""What the editor's script asks for: completions, and storing a pasted or dropped file."""

from collections.abc import Callable

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse

from knowledge.actions.materials import ATTACHMENTS, add_material, name_for_embedding
from knowledge.actor import Actor
from knowledge.admin.site import screen
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import KINDS, said
from knowledge.models import Link, MaterialType, Page
from knowledge.queries.entities import find_entities, list_entities
from knowledge.queries.links import resolve
from knowledge.queries.note_paths import every_folder
from knowledge.queries.sources import Source, sources_called
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, fold_name
from knowledge.text.link_keys import link_key
from knowledge.text.link_rewriting import fits_wikilink, wikilink_target

_MOST = 8

Choice = tuple[str, str, str]
"""What is inserted, what is shown, and a remark beside that."""


def _link_to(actor: Actor, source: Source) -> str:
    """Its title if that leads to it from anywhere, else its path, else its id."""
    path = source.path if isinstance(source, Page) else paths.join(source.folder, source.name)
    for written in filter(fits_wikilink, [source.title, *([f"/{wikilink_target(path)}"] if path else [])]):
        if resolve(actor, [Link(page=Page(), target=written, key=link_key(written))])[0].target == source:
            return written
    return f"{source.id}|{source.title.replace('[', '(').replace(']', ')')}"


def _where(source: Source) -> str:
    return f"{KINDS[source.kind]} {source.folder}"


def _links(actor: Actor, text: str) -> list[Choice]:
    return [(_link_to(actor, one), one.title, _where(one)) for one in sources_called(actor, text, _MOST)]


def _citations(actor: Actor, text: str) -> list[Choice]:
    return [(one.source_id, one.title, _where(one)) for one in sources_called(actor, text, _MOST)]


def _labels(role: str) -> Callable[[Actor, str], list[Choice]]:
    def complete(actor: Actor, text: str) -> list[Choice]:
        found = find_entities(actor, text=text, role=role, limit=_MOST).items if len(text) > 3 else ()
        common = list_entities(actor, role=role, limit=300).items
        names = [*(one.text for one in common if fold_name(text) in fold_name(one.text)), *(one.text for one in found)]
        return [(name, name, KINDS[role]) for name in dict.fromkeys(names)][:_MOST]

    return complete


def _folders(actor: Actor, text: str) -> list[Choice]:
    return [(one, one, "") for one in every_folder(actor) if fold_name(text) in fold_name(one)][:50]


_COMPLETIONS = {"link": _links, "citation": _citations, "folder": _folders} | {
    role: _labels(role) for role in ("material", "tool", "output")
}


@screen("admin/editor/complete/", "complete")
def complete(request: HttpRequest) -> HttpResponse:
    if not (find := _COMPLETIONS.get(request.GET.get("kind", ""))):
        raise Http404
    return JsonResponse({"choices": find(actor_of(request), clip(storable(request.GET.get("q", "")), 100))})


@screen("admin/editor/attach/", "attach", posts=True)
def attach(request: HttpRequest) -> HttpResponse:
    """The file goes below the note's own folder, and so is hidden from assistants if that is."""
    actor, file = actor_of(request), request.FILES.get("file")
    if not file:
        raise Http404
    try:
        name = name_for_embedding(actor, file, file.name or "")
        added = add_material(actor, file, name, folder=f"{request.POST.get('folder', '')}/{ATTACHMENTS}")
    except Refusal as refusal:
        return JsonResponse({"problem": said(refusal.message)})
    return JsonResponse({"text": f"{'!' * (added.material.type == MaterialType.IMAGE)}[[{name}]]"})
