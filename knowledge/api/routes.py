"""The API under /api/v1/, with its OpenAPI description."""

import logging
import re
from functools import cache
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.openapi.docs import DocsBase
from ninja.openapi.schema import OpenAPISchema

from graphium_site import __version__
from knowledge.actor import Actor
from knowledge.api import finding, history, jobs, knowledge, maps, materials, notes, time_series
from knowledge.api.base import TokenAuth
from knowledge.api.errors import database_refusal, refused
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

logger = logging.getLogger(__name__)

_VAULT = {
    "in": "query",
    "name": "vault",
    "required": False,
    "schema": {"type": "string"},
    "description": "The vault's short name, if the token is good for several.",
}


class StrictTokenAuth(TokenAuth):
    """Also refuses unknown query parameters, which ninja ignores: a mistyped `vault` would send a write elsewhere."""

    def __call__(self, request: HttpRequest) -> Actor:
        actor = super().__call__(request)
        assert request.resolver_match
        path = re.sub(r"<\w+:(\w+)>", r"{\1}", request.resolver_match.route)
        known = _parameters()[path, str(request.method).lower()]
        if unknown := request.GET.keys() - known:
            raise Refusal(
                "INVALID_ARGUMENT",
                say(
                    "Unknown parameter {min}. This takes: {names}.",
                    min=repr(clip(min(unknown), 60)),
                    names=", ".join(known),
                ),
            )
        return actor


class _ParametersOnly(OpenAPISchema):
    """Describing the replies too would hold up a process's first requests for seconds."""

    def operation_details(self, operation: Any) -> dict[str, Any]:
        return {"parameters": [*self.operation_parameters(operation), _VAULT]}


@cache
def _parameters() -> dict[tuple[str, str], list[str]]:
    return {
        (path.lstrip("/"), method): [one["name"] for one in operation["parameters"] if one["in"] == "query"]
        for path, methods in _ParametersOnly(api, api.get_root_path({})).get_paths().items()
        for method, operation in methods.items()
    }


class OfflineDocs(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        options = {"url": self.get_openapi_url(api, kwargs), "deepLinking": True, "validatorUrl": None}
        return render(request, "knowledge/api_docs.html", {"options": options})


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)

    def get_openapi_schema(self, **options: Any) -> Any:
        schema = super().get_openapi_schema(**options)
        for methods in schema["paths"].values():
            for operation in methods.values():
                operation["parameters"] = [*operation.get("parameters", ()), _VAULT]
        return schema


api: Api = Api(
    title="Graphium server", version=__version__, urls_namespace="api", auth=StrictTokenAuth(), docs=OfflineDocs()
)
for prefix, router in {
    "notes": notes.router,
    "materials": materials.router,
    "topics": knowledge.topics,
    "answers": knowledge.answers,
    "claims": knowledge.claims,
    "insights": knowledge.insights,
    "jobs": jobs.router,
    "series": time_series.router,
}.items():
    api.add_router(prefix, router)
api.add_router("", finding.router)
api.add_router("", history.router)
api.add_router("", maps.router)
api.add_exception_handler(Refusal, refused)  # type: ignore[arg-type]


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    def place(problem: dict[str, Any]) -> str:
        return ".".join(str(part) for part in problem["loc"] if part not in ("given", "paging", "placing"))

    problems = "; ".join(f"{place(problem)}: {problem['msg']}" for problem in error.errors[:5])
    return refused(request, Refusal("INVALID_ARGUMENT", storable(problems)))


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    return refused(
        request,
        Refusal(
            "INVALID_ARGUMENT",
            say("{message}: {storable}", message=error.message, storable=storable(str(error.__cause__))[:200]),
        ),
    )


@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return refused(request, Refusal("TOO_LARGE", "The request is larger than any page may be. Upload it as a file."))


@api.exception_handler(DatabaseError)
def database_away(request: HttpRequest, error: DatabaseError) -> HttpResponse:
    logger.error("%s failed in the database: %s", request.path, error)
    return refused(request, database_refusal(error))
