"""Every error over HTTP is `{"error": CODE, "message": …}`, with the codes that the tools use."""

from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse

from knowledge.actions.throttle import WINDOW
from knowledge.actions.undo import ConfirmRequired
from knowledge.refusals import Refusal

DATABASE_AWAY = Refusal(
    "DATABASE_ERROR", "The database did not answer. A write was made wholly or not at all; check, then try again."
)
_CODES = {
    HTTPStatus.UNAUTHORIZED: "UNAUTHORIZED",
    HTTPStatus.FORBIDDEN: "FORBIDDEN READ_ONLY PROTECTED",
    HTTPStatus.NOT_FOUND: "NOT_FOUND UNKNOWN_SOURCE FILE_MISSING",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "TOO_LARGE",
    HTTPStatus.MISDIRECTED_REQUEST: "WRONG_HOST",
    HTTPStatus.UNPROCESSABLE_ENTITY: "INVALID_ARGUMENT EMPTY_BODY TOO_DEEP UNSUPPORTED_FORMAT",
    HTTPStatus.TOO_MANY_REQUESTS: "THROTTLED",
    HTTPStatus.SERVICE_UNAVAILABLE: "BUSY DATABASE_ERROR",
}
_STATUSES = {code: status for status, codes in _CODES.items() for code in codes.split()}
ERROR_STATUSES = frozenset({*map(int, _CODES), 400, 409})


def status_of(refusal: Refusal) -> int:
    """Any other refusal says that the vault is not in the state that the request needs."""
    return _STATUSES.get(refusal.code, HTTPStatus.CONFLICT)


def error_body(refusal: Refusal) -> dict[str, object]:
    body: dict[str, object] = {"error": refusal.code, "message": refusal.message}
    body |= {"candidates": refusal.details["candidates"]} if "candidates" in refusal.details else {}
    if isinstance(refusal, ConfirmRequired):
        conflicts = [str(one.row_id) for one in refusal.estimate.conflicts]
        body |= {"obstacles": refusal.estimate.obstacles, "conflicts": conflicts, "token": refusal.estimate.token}
    return body


def headers_for(refusal: Refusal) -> dict[str, str]:
    if refusal.code == "THROTTLED":
        return {"Retry-After": str(int(WINDOW.total_seconds()))}
    return {"WWW-Authenticate": "Bearer"} if refusal.code == "UNAUTHORIZED" else {}


def refused(request: HttpRequest, refusal: Refusal) -> JsonResponse:
    return JsonResponse(error_body(refusal), status=status_of(refusal), headers=headers_for(refusal))


def errors_as_json(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware for the errors that Django answers by itself, such as an unknown route."""

    def with_json_errors(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        if response.status_code < 400 or not request.path.startswith("/api/") or isinstance(response, JsonResponse):
            return response
        status = HTTPStatus(response.status_code)
        body = {"error": status.name, "message": f"{status.description}. /api/v1/docs describes the API."}
        return JsonResponse(body, status=status, headers={"Allow": response["Allow"]} if "Allow" in response else {})

    return with_json_errors
