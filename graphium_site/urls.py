from django.urls import include, path

from graphium_site.health import healthz
from knowledge.admin.consent import ConsentView
from knowledge.api import oauth
from knowledge.api.errors import server_error
from knowledge.api.routes import api

handler500 = server_error
_oauth = [*oauth.urlpatterns, path("oauth/authorize", ConsentView.as_view(), name="authorize")]
urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", api.urls),
    path("", include((_oauth, "oauth2_provider"))),
    path("", include("knowledge.admin.urls")),
]
