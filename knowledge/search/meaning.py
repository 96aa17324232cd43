"""The embedding model of this process. Until it is loaded, and if it cannot be, search goes by words."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from knowledge.embed.embedder import Embedder
    from knowledge.search.vector_space import VectorSpace


@dataclass
class _State:
    embedder: "Embedder | None" = None
    problem: str = "the model is loading"
    spaces: "dict[tuple[Path, int, str], VectorSpace]" = field(default_factory=dict)
    loading: threading.Lock = field(default_factory=threading.Lock)


_states: dict[str, _State] = {}


def model_name() -> str:
    """Empty if search by meaning is off."""
    name = str(settings.GRAPHIUM_EMBEDDING_MODEL)
    return "" if name.lower() == "off" else name


def _state() -> _State:
    return _states.get(model_name()) or _states.setdefault(model_name(), _State())


def loaded_model() -> "Embedder | None":
    return _state().embedder


def why_no_model() -> str:
    return _state().problem


def load_model() -> "Embedder | None":
    """Blocks, perhaps for a download, so it is for background threads and commands."""
    state = _state()
    if model_name() and not state.embedder:
        # Imported here because numpy alone would add a tenth of a second to every start.
        from knowledge.embed.embedder import ModelUnavailable
        from knowledge.embed.loading import load_embedder

        with state.loading:
            try:
                state.embedder = state.embedder or load_embedder(model_name(), settings.GRAPHIUM_EMBEDDING_API_KEY)
            except ModelUnavailable as error:
                state.problem = str(error)
    return state.embedder


def space_of(vault_id: int, table: str) -> "VectorSpace":
    from knowledge.search.vector_space import VectorSpace

    spaces, key = _state().spaces, (settings.GRAPHIUM_ROOT, vault_id, table)
    return spaces.get(key) or spaces.setdefault(key, VectorSpace(vault_id, table, model_name()))
