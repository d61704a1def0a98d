"""The old home of `widened`."""

from deeppurple.corpus.migrations import widened as widened
