"""The curators' admin. Importing a module here registers its screens."""

from knowledge.admin import accounts, jobs, knowledge, materials, notes, operations, proposals, switches
from knowledge.admin.site import admin_site

__all__ = ["accounts", "admin_site", "jobs", "knowledge", "materials", "notes", "operations", "proposals", "switches"]
