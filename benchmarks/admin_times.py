"""The median time of each of the admin's screens on an installation of the growth benchmark, as JSON.

Requests go through Django's test client: all of the server's work, and no network.
"""

import json
import os
import statistics
from time import perf_counter

import django

_ROUNDS = 9


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "graphium_site.settings"
    django.setup()
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(User.objects.create_superuser("benchmark"))
    times: dict[str, list[float]] = {}
    screens = _screens()
    for _ in range(_ROUNDS):
        for name, address in screens.items():
            began = perf_counter()
            if (status := client.get(address).status_code) != 200:
                raise SystemExit(f"{address} answered {status}")
            times.setdefault(name, []).append((perf_counter() - began) * 1000)
    print(json.dumps({name: statistics.median(milliseconds) for name, milliseconds in times.items()}))


def _screens() -> dict[str, str]:
    """Both sizes get the same knowledge pages, on notes that both hold."""
    from dataclasses import replace

    from benchmarks.speed.workload import MATERIALS
    from knowledge.actions.knowledge import create_page
    from knowledge.actions.notes import edit_note, set_state
    from knowledge.actor import Actor, ActorKind
    from knowledge.models import DEFAULT_VAULT, Page, PageKind, State, Vault
    from knowledge.text.labels import entity_id

    person = Actor(kind=ActorKind.PERSON, vault_id=Vault.objects.get(slug=DEFAULT_VAULT).id, user="benchmark")
    assistant = replace(person, kind=ActorKind.ASSISTANT, client="benchmark")
    notes = list(Page.objects.filter(folder="series-0").order_by("path")[:52])
    topics = [
        create_page(assistant, PageKind.TOPIC, f"Topic {note.title}", f"It reached 9999 K. [[source:{note.id}]]")
        for note in notes[:50]
    ]
    proposal = edit_note(assistant, notes[50].id, body="Changed.").outcome.proposal
    operation = set_state(person, [notes[51].id], State.TRASHED).operation
    assert proposal
    assert operation
    lists = ("note", "topic", "claim", "material", "operation", "proposal", "job")
    return {
        "home": "/admin/",
        "home's counts": "/admin/attention/",
        "search": "/admin/find/?q=protein+expression+in+cancer",
        **{f"{name} list": f"/admin/knowledge/{name}/" for name in lists},
        "note list, a folder": "/admin/knowledge/note/?folder=series-0",
        "note list, a search": "/admin/knowledge/note/?q=protein+expression",
        "note": f"/pages/{notes[7].id}/",
        "note editor": f"/admin/knowledge/note/{notes[7].id}/change/",
        "topic": f"/pages/{topics[7].page.id}/",
        "entities": "/admin/labelled/",
        "runs of the commonest material": f"/admin/labelled/{entity_id('material', MATERIALS.names[0])}/",
        "check": "/admin/check/",
        "source check": "/admin/source-check/",
        "operation": f"/admin/knowledge/operation/{operation.id}/change/",
        "proposal": f"/admin/knowledge/proposal/{proposal.id}/change/",
        "trash": "/admin/trash/",
    }


if __name__ == "__main__":
    main()
