"""Give every note of an installation random vectors, since embedding 100,000 for real would take hours.

Each note gets as many as the real model would give it. They time the search and say nothing of its quality.
"""

import os

import django
import numpy as np

_WIDTH = 384


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "graphium_site.settings"
    django.setup()
    from django.db import transaction

    from knowledge.models import DEFAULT_VAULT, Page, Vault, Vector, VectorSet
    from knowledge.models.batching import batches
    from knowledge.search import meaning
    from knowledge.search.index import feed_head
    from knowledge.search.vector_filling import passages_of, store_rows, text_hash

    vault = Vault.objects.get(slug=DEFAULT_VAULT)
    vectors = VectorSet.objects.create(vault=vault, model=meaning.model_name(), table=Page.TABLE)
    held = VectorSet.objects.filter(id=vectors.id)
    head, rng = feed_head(vault.id, Page.TABLE)[0], np.random.default_rng(0)
    ids = list(Page.objects.values_list("id", flat=True))
    count = 0
    with transaction.atomic():
        for batch in batches(ids, 100):
            found = passages_of(Page.TABLE, batch)
            hashes = [text_hash(text) for one in found.values() for text in one.texts.values()]
            values = rng.integers(-127, 128, (len(hashes), _WIDTH), dtype=np.int8)
            rows = (
                Vector(set=vectors, text_hash=one, data=row.tobytes()) for one, row in zip(hashes, values, strict=True)
            )
            Vector.objects.bulk_create(rows, ignore_conflicts=True)
            store_rows(
                held,
                head,
                {
                    page: (one.kind, [[at, text_hash(text)] for at, text in one.texts.items()])
                    for page, one in found.items()
                },
            )
            count += len(hashes)
        held.update(number=head, held_until=None)
    print(f"Synthetic vectors: {count:,}, or {count / len(ids):.1f} a note.")


if __name__ == "__main__":
    main()
