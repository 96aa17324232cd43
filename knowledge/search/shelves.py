from knowledge.search.entities import ENTITIES
from knowledge.search.materials import MATERIAL_PARTS, MATERIALS
from knowledge.search.pages import PAGES

SHELVES = (PAGES, MATERIALS, MATERIAL_PARTS, ENTITIES)
