from django.urls import include, path

urlpatterns = [path("", include("knowledge.admin.urls"))]
