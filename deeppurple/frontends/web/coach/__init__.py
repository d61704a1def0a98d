"""The coach's routes, under /api/coach. docs/accounts.md and docs/coach.md list them."""

from starlette.routing import Route

from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.coach import drills, games, job, people, player, prepare
from deeppurple.frontends.web.searches import Searches


def routes(catalog: Catalog, searches: Searches) -> list[Route]:
    """The store is not opened until a request needs it."""
    return [
        *games.routes(searches),
        *people.routes(),
        *job.routes(searches),
        *player.routes(),
        *drills.routes(),
        *prepare.routes(catalog, searches),
    ]
