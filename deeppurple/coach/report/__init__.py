"""The report on a player: how they compare with their peers, and whether they are improving.

`summary` counts each reviewed game by `themes`. `peers`, `trend` and `tables` add those counts up,
`player` gathers them into one report, and `text`, `html` and `classroom` present it.
"""
