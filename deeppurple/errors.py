"""The one family of errors. Each message is a line that names the file, place and cause."""


class DeepPurpleError(Exception):
    """Something that the user can put right."""


class DataError(DeepPurpleError):
    """An archive, shard, cache, suite or log cannot be used."""


class ModelError(DeepPurpleError):
    """A model is missing, corrupt or does not fit its job."""


class RulesError(DeepPurpleError, ValueError):
    """A position or a move breaks the rules of its game."""


class TrainingError(DeepPurpleError):
    """A fit cannot start or go on."""
