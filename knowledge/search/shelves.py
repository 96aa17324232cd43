from knowledge.models.base import tracked_models
from knowledge.search.entities import ENTITIES
from knowledge.search.materials import MATERIAL_PARTS, MATERIALS
from knowledge.search.pages import PAGES
from knowledge.search.rows import shelf_of

SHELVES = (PAGES, MATERIALS, MATERIAL_PARTS, ENTITIES, *(shelf_of(one) for one in tracked_models() if one.SEARCHED))
