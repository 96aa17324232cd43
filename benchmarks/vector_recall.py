"""Recall@10 of the sign-bit search against the exact one, on an installation's real vectors and a file of queries."""

import os
import sys
from pathlib import Path

import django
import numpy as np

from benchmarks.scratch import read_lines


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "graphium_site.settings"
    django.setup()
    from knowledge.embed.matrix import EXACT_UP_TO, Matrix
    from knowledge.models import Vector
    from knowledge.search.meaning import load_model

    vectors = [bytes(data) for data in Vector.objects.values_list("data", flat=True)]
    if len(vectors) <= EXACT_UP_TO or not (embedder := load_model()):
        return
    matrix, everything = Matrix(len(vectors[0])), np.ones(len(vectors), dtype=bool)
    matrix.append(vectors)
    queries = [embedder.embed_query(query["text"]) for query in read_lines(Path(sys.argv[1]))]
    # The first is what this vault does. The second rescores only the share that a very large vault would.
    for name, exact_up_to in (("as run", EXACT_UP_TO), ("at a large vault's share", 0)):
        found = sum(
            len(
                set(matrix.nearest(query, everything, 10, exact_up_to=exact_up_to))
                & set(matrix.nearest(query, everything, 10, exact_up_to=len(vectors)))
            )
            for query in queries
        )
        print(f"Vector recall@10 {name}: {found / len(queries) / 10:.3f} of {len(vectors):,} vectors.", end=" ")


if __name__ == "__main__":
    main()
