from django.urls import include, path

from graphium_site.health import healthz
from knowledge.api.errors import server_error
from knowledge.api.routes import api

handler500 = server_error
urlpatterns = [path("healthz", healthz), path("api/v1/", api.urls), path("", include("knowledge.admin.urls"))]
