"""A player's report."""

from starlette.responses import Response
from starlette.routing import Route

from deeppurple.coach.report.html import report_html
from deeppurple.coach.report.player import player_report
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.reviews import list_mistakes
from deeppurple.frontends.web.coach.requests import Query, download, get, page_in, player_in
from deeppurple.frontends.web.messages import Json


def routes() -> list[Route]:
    return [
        get("report", lambda query: player_report(Store(), player_in(query))),
        get("report.html", _report_html),
        get("mistakes", _mistakes),
    ]


def _report_html(query: Query) -> Response:
    report = player_report(Store(), player_in(query))
    return download(report_html(Store(), report), f"review {report['player']}", "html")


def _mistakes(query: Query) -> Json:
    found, total = list_mistakes(Store(), player_in(query), query.get("kind", ""), page_in(query))
    return {"mistakes": found, "total": total}
