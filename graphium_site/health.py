from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse

from knowledge.models import Vault


def healthz(request: HttpRequest) -> JsonResponse:
    """For load balancers: this process runs, and reaches its tables."""
    try:
        Vault.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})
