"""What the coach keeps: games, reviews, people and drills, in one SQLite file.

schema.py lists the tables, database.py opens the file, and migrations.py upgrades older ones.
"""
