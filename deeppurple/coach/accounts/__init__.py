"""Fetching a user's games from Lichess and Chess.com. Nothing else in DeepPurple goes online.

feed.py makes the requests, and lichess.py and chesscom.py know each service's routes. sync.py puts
the games into the coach's store, and download.py into a PGN file.
"""
