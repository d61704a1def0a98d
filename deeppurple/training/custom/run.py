"""`fit` for a user's Keras model."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from deeppurple.corpus.dataset.cache import Split
from deeppurple.errors import TrainingError
from deeppurple.inference.card import Card
from deeppurple.training.core.backend import keras
from deeppurple.training.custom.net import adapted, knowing_layers_of, preset_of
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.spec import FitOptions, FitSpec


@contextmanager
def custom_run(
    kind: str, net: Any, options: FitOptions
) -> Iterator[tuple[FitOptions, Callable[..., KerasRun]]]:
    """The options and the kind of run that fit `net`. Its own layers can be loaded meanwhile."""
    if options.preset or options.start_from:
        raise TrainingError("a net of your own takes neither preset nor start_from")
    whole, planes = adapted(kind, net, options.planes)
    with knowing_layers_of(whole):
        options = dataclasses.replace(options, preset=preset_of(whole, planes))
        yield options, partial(_CustomRun, whole)


class _CustomRun(KerasRun):
    """It begins with the weights of `net`, and leaves the trained ones there."""

    def __init__(
        self, net: keras.Model, spec: FitSpec, splits: dict[str, Split], out: Path
    ) -> None:
        super().__init__(spec, splits, out)
        self._net = net
        try:
            self.learner.net.set_weights(net.get_weights())
        except ValueError as cause:
            raise TrainingError(f"{out}: the run to resume began with another net") from cause

    def export(self) -> Card:
        self._net.set_weights(self.learner.net.get_weights())
        return super().export()
