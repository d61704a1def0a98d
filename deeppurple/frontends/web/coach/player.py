"""A player's report, and the mistakes behind it."""

from datetime import date
from typing import Literal

from starlette.responses import Response
from starlette.routing import Route

from deeppurple.coach.report.escapes import Escape
from deeppurple.coach.report.html import report_html
from deeppurple.coach.report.pictures import chart_of, diagram_of
from deeppurple.coach.report.player import player_report
from deeppurple.coach.report.selection import Selection, errors_of, selected
from deeppurple.coach.report.text import titled_findings
from deeppurple.coach.report.themes import GROUP_TITLES
from deeppurple.coach.review.records import Mistake
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import Person
from deeppurple.coach.store.reviews import list_mistakes
from deeppurple.frontends.web.coach.requests import PlayerRequest, Query, download, get, page_in
from deeppurple.frontends.web.messages import Json, from_query


class _ReportRequest(PlayerRequest):
    since: date | None = None
    until: date | None = None
    speed: Literal["bullet", "blitz", "rapid", "classical", "daily"] | None = None

    def chosen(self) -> Person:
        selection = Selection(self.since, self.until, (self.speed,) if self.speed else ())
        return selected(Store(), self.person(), selection)


def routes() -> list[Route]:
    return [
        get("report", _report, _ReportRequest),
        get("report.html", _report_html, _ReportRequest),
        get("mistakes", _mistakes),
    ]


def _report(request: _ReportRequest) -> Json:
    """Give the report, and under `page` what the Coach page needs to draw it."""
    report = player_report(Store(), request.chosen())
    trend = report["trend"]
    page = {
        "groups": GROUP_TITLES,
        "findings": [
            {**finding, "label": label, "examples": list(map(_drawn, finding["examples"]))}
            for label, finding in titled_findings(report)
        ],
        "repeated": [_drawn(position["mistakes"][0]) for position in report["repeated"]],
        "progress": [
            {**series, "chart": chart_of(series)}
            for series in (*trend["ratings"], trend["errors"], *trend["themes"])
        ],
    }
    return {**report, "page": page}


def _report_html(request: _ReportRequest) -> Response:
    report = player_report(Store(), request.chosen())
    return download(report_html(Store(), report), f"review {report['player']}", "html")


def _mistakes(query: Query) -> Json:
    """A `theme` lists its mistakes and blunders, and a `kind` lists its inaccuracies too."""
    player, page = from_query(query, _ReportRequest).chosen(), page_in(query)
    if theme := query.get("theme"):
        return {"mistakes": list(map(_drawn, errors_of(Store(), player, theme, page)))}
    found, total = list_mistakes(Store(), player, query.get("kind", ""), page)
    return {"mistakes": list(map(_drawn, found)), "total": total}


def _drawn(shown: Mistake | Escape) -> Json:
    return {**shown, "diagram": diagram_of(shown)}
