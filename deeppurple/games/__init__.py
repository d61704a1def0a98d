"""The rules of each game, behind the one seam that the search knows."""
