"""Who may call what. It runs before routing, so a route is closed unless it is opened here."""

from collections.abc import Callable

from flask import Response, jsonify, request

from relabel_backend.credentials import USER, WEBHOOK_HEADER, Credentials, matches


def guard(credentials: Credentials) -> Callable[[], Response | None]:
    webhook_secret = credentials.webhook_secret

    def check() -> Response | None:
        if request.path == "/health":
            return None
        if request.path == "/webhook" and matches(request.headers.get(WEBHOOK_HEADER), webhook_secret):
            return None
        login = request.authorization
        if login and login.type == "basic" and matches(login.password, credentials.secret):
            return None
        response = jsonify(
            error=f"Use Basic authentication, with the user {USER} and Relabel's secret as the password."
        )
        response.status_code = 401
        response.headers["WWW-Authenticate"] = 'Basic realm="Relabel"'
        return response

    return check
