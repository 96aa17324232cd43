"""Importing a module of this package registers its screens."""

import importlib
import pkgutil

from django.urls import path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from knowledge import admin
from knowledge.admin.sign_in import sign_in
from knowledge.admin.site import admin_site, screens

for module in pkgutil.iter_modules(admin.__path__):
    importlib.import_module(f"{admin.__name__}.{module.name}")

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("sign-in/<int:user_id>/<str:token>/", sign_in, name="sign_in"),
    path("language/", set_language, name="set_language"),
    *screens,
    path("admin/", admin_site.urls),
]
