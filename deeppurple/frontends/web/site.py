"""What a browser loads: the pages, their modules and styles, and the pieces."""

import mimetypes
from pathlib import Path
from string import Template
from xml.etree import ElementTree

import chess
import chess.svg
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

_HERE = Path(__file__).parent
_PAGES = {"/": "chess"} | {f"/{name}": name for name in ("coach", "quoridor", "games", "training")}


def site_routes() -> list[BaseRoute]:
    # Windows may have these registered as plain text, which a browser refuses to run.
    for suffix, kind in {".js": "text/javascript", ".css": "text/css"}.items():
        mimetypes.add_type(kind, suffix)
    parts = {path.stem: path.read_text("utf-8") for path in (_HERE / "pages").glob("*.html")}
    responses = {path: _page(name, parts) for path, name in _PAGES.items() if name in parts}
    for letter, colour in {"w": chess.WHITE, "b": chess.BLACK}.items():
        for kind_of_piece in chess.PIECE_TYPES:
            piece = chess.Piece(kind_of_piece, colour)
            responses[f"/pieces/{letter}{piece.symbol().upper()}.svg"] = _picture(piece)
    return [
        *(Route(path, response, methods=["GET"]) for path, response in responses.items()),
        Mount("/static", StaticFiles(directory=_HERE / "static")),
    ]


def _page(name: str, parts: dict[str, str]) -> Response:
    main = Template(parts[name]).substitute(parts)
    page = Template(parts["shell"]).substitute(name=name, title=name.title(), main=main)
    return HTMLResponse(page.replace(f'data-page="{name}"', 'aria-current="page"'))


def _picture(piece: chess.Piece) -> Response:
    """Draw a piece with no inline style, which some browsers forbid even in images."""
    drawing = ElementTree.fromstring(chess.svg.piece(piece))
    for shape in drawing.iter():
        for rule in shape.attrib.pop("style", "").split(";"):
            name, colon, value = rule.partition(":")
            if colon:
                shape.set(name.strip(), value.strip())
    headers = {"Cache-Control": "max-age=86400"}
    return Response(ElementTree.tostring(drawing), headers=headers, media_type="image/svg+xml")
