"""The tables of the store.

A `position` is an EPD, that is a FEN without its move counters. A `side` is 1 for White and 0 for
Black. Long texts come last in each table, so that a query which needs none does not read them.
"""

import sqlite3

STORE_FORMAT = 2
APPLICATION_ID = int.from_bytes(b"DPco")

_STATEMENTS = f"""
-- `fingerprint` is a hash of the first position, the moves and the result. Different games may
-- share one. `played` is YYYY.MM.DD.hh.mm.ss, with zeros for what is not known.
CREATE TABLE games (
    id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL, source TEXT NOT NULL,
    white TEXT NOT NULL, black TEXT NOT NULL, result TEXT NOT NULL, played TEXT NOT NULL,
    speed TEXT NOT NULL, scale TEXT NOT NULL, white_rating INTEGER, black_rating INTEGER,
    ending TEXT NOT NULL, opening TEXT NOT NULL, words TEXT NOT NULL, tags TEXT NOT NULL,
    fen TEXT NOT NULL, moves TEXT NOT NULL, clocks TEXT NOT NULL, pgn TEXT NOT NULL
);
CREATE INDEX games_by_fingerprint ON games (fingerprint, played);
CREATE INDEX games_by_white ON games (white, black);
CREATE INDEX games_by_black ON games (black, white);
CREATE INDEX games_by_time ON games (played);
CREATE VIEW sides (game, side, name, opponent, rating) AS
    SELECT id, 1, white, black, white_rating FROM games
    UNION ALL SELECT id, 0, black, white, black_rating FROM games;
CREATE TABLE opening_moves (
    game INTEGER REFERENCES games ON DELETE CASCADE, position TEXT, ply INTEGER NOT NULL,
    move TEXT NOT NULL, PRIMARY KEY (game, position)
) WITHOUT ROWID;

-- `checksum` covers `accuracy`, `body` and the bodies of the review's mistakes.
CREATE TABLE reviews (
    game INTEGER PRIMARY KEY REFERENCES games ON DELETE CASCADE, method TEXT NOT NULL,
    checksum INTEGER NOT NULL, accuracy TEXT NOT NULL, body TEXT NOT NULL
);
CREATE TABLE mistakes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    game INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE, side INTEGER NOT NULL,
    ply INTEGER NOT NULL, position TEXT NOT NULL, kind TEXT NOT NULL, mark TEXT NOT NULL,
    found REAL NOT NULL, rating INTEGER NOT NULL, priority REAL NOT NULL,
    is_drill INTEGER NOT NULL, themes TEXT NOT NULL DEFAULT '', body TEXT NOT NULL
);
CREATE INDEX mistakes_by_game ON mistakes (game, side);
CREATE INDEX mistakes_by_position ON mistakes (position);
-- The report's figures for one side of a game. This is a cache, and any row may be deleted.
CREATE TABLE summaries (
    game INTEGER REFERENCES reviews ON DELETE CASCADE, side INTEGER, layout TEXT NOT NULL,
    rating INTEGER, body BLOB NOT NULL, PRIMARY KEY (game, side)
);

-- A person is shown as `people.name`, and plays under each of their `names`.
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);
CREATE TABLE names (
    name TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE
) WITHOUT ROWID;
CREATE TABLE stated_ratings (
    person INTEGER REFERENCES people ON DELETE CASCADE, scale TEXT, rating INTEGER NOT NULL,
    PRIMARY KEY (person, scale)
) WITHOUT ROWID;
-- The account's games from `oldest` to `newest`, in seconds since 1970, have been fetched.
CREATE TABLE accounts (
    site TEXT, name TEXT COLLATE NOCASE, oldest INTEGER, newest INTEGER, PRIMARY KEY (site, name)
) WITHOUT ROWID;

CREATE TABLE repertoires (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, side INTEGER NOT NULL,
    pgn TEXT NOT NULL, UNIQUE (name, side)
);
-- `moves` is a JSON list in UCI. `comment` is a JSON object from a move to the author's comment.
CREATE TABLE repertoire_positions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repertoire INTEGER NOT NULL REFERENCES repertoires ON DELETE CASCADE, position TEXT NOT NULL,
    is_drill INTEGER NOT NULL, fen TEXT NOT NULL, line TEXT NOT NULL, last_move TEXT,
    moves TEXT NOT NULL, comment TEXT NOT NULL DEFAULT '{{}}', UNIQUE (repertoire, position)
);
CREATE TABLE puzzles (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, position TEXT, fen TEXT, last_move TEXT, moves TEXT,
    rating INTEGER, themes TEXT
);
CREATE INDEX puzzles_by_rating ON puzzles (rating);
CREATE INDEX puzzles_by_position ON puzzles (position);

-- `deck` is 0 for mistakes, -1 for puzzles, or a repertoire's id. `person` is 0 for a repertoire
-- that was drilled with nobody chosen.
CREATE TABLE schedules (
    person INTEGER, deck INTEGER, position TEXT, due TEXT NOT NULL, card TEXT NOT NULL,
    PRIMARY KEY (person, deck, position)
) WITHOUT ROWID;
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, person INTEGER NOT NULL, time TEXT NOT NULL, deck INTEGER,
    position TEXT, card TEXT, part TEXT, themes TEXT, move TEXT, correct INTEGER
);
CREATE INDEX answers_by_person ON answers (person, time);

PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {STORE_FORMAT};
"""


def create_tables(connection: sqlite3.Connection) -> None:
    """Run inside the caller's transaction, which `executescript` would commit."""
    for statement in _STATEMENTS.split(";\n"):
        connection.execute(statement)
