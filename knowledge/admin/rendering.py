"""Markdown as HTML whose links lead to the vault's pages and files."""

from collections.abc import Callable, Collection

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from knowledge.actor import Actor
from knowledge.admin.addresses import entity_url, url_of
from knowledge.models import Link, Material, MaterialType, Page, State
from knowledge.queries.links import resolve
from knowledge.text.block_ids import BlockSpan
from knowledge.text.inline_html import Target
from knowledge.text.link_keys import link_key
from knowledge.text.page_html import page_html, with_highlight

PART_CHARACTERS = 100_000
"""A longer text is shown in parts."""


def rendered(
    actor: Actor,
    page: Page,
    start: int = 0,
    end: int | None = None,
    *,
    quote: str = "",
    block_id: str = "",
    classes: Callable[[BlockSpan], str] = lambda span: "",
) -> SafeString:
    numbers = {link_key(source_id): number for number, source_id in enumerate(page.source_ids, start=1)}

    def targets(names: Collection[str]) -> dict[str, Target]:
        found = resolve(actor, [Link(page=page, target=name, key=link_key(name)) for name in names])
        return {
            one.link.target: Target(
                url_of(one.target),
                one.target.title,
                picture_url(one.target) if isinstance(one.target, Material) else "",
                numbers.get(one.link.key, 0),
                one.target.state == State.TRASHED,
            )
            for one in found
            if one.target
        }

    html = page_html(
        page.body,
        page.spans,
        start=start,
        end=start + PART_CHARACTERS if end is None else end,
        title=page.title,
        resolve=targets,
        entity_url=entity_url,
        classes=classes,
    )
    return mark_safe((quote and with_highlight(html, quote, block_id)) or html)


def picture_url(material: Material) -> str:
    return reverse("material_view", args=[material.id]) if material.type == MaterialType.IMAGE else ""
