"""How each tracked table is guarded, undone and kept in step. A table without rules here gets those of the base."""

import importlib
import pkgutil
from graphlib import TopologicalSorter
from typing import Any

from knowledge.actions.tables.base import TableRules
from knowledge.models.base import references_of, tracked_models


def _in_order_of_writing() -> list[TableRules[Any]]:
    """A table comes after those that it points at."""
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    classes = (one for module in modules for one in vars(module).values() if isinstance(one, type))
    declared = {one.model: one for one in classes if issubclass(one, TableRules) and hasattr(one, "model")}
    parents = {model: [one for one in references_of(model).values() if one is not model] for model in tracked_models()}
    rules = [declared.get(model, TableRules)(model) for model in TopologicalSorter(parents).static_order()]
    return sorted(rules, key=lambda one: one.is_written_last)


TABLES = {rules.model.TABLE: rules for rules in _in_order_of_writing()}
