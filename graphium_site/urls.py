from django.urls import include, path

from graphium_site.health import healthz
from knowledge.api.routes import api

urlpatterns = [path("healthz", healthz), path("api/v1/", api.urls), path("", include("knowledge.admin.urls"))]
