from django.urls import path
from django.views.generic import RedirectView

from knowledge.admin import admin_site
from knowledge.admin.pages import open_page
from knowledge.admin.sign_in import sign_in

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("sign-in/<int:user_id>/<str:token>/", sign_in, name="sign_in"),
    path("pages/<uuid:page_id>/", open_page, name="page"),
    path("admin/", admin_site.urls),
]
