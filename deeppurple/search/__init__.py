"""Monte Carlo tree search. Knows no game and no network."""
