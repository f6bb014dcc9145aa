"""Errors that a user can act on. The command line prints them as one line."""


class GzslError(Exception):
    """Base of the errors whose message names the cause."""


class InputError(GzslError, ValueError):
    """A file, an array or a setting is wrong."""


class TrainingError(GzslError, RuntimeError):
    """Training cannot give a usable model."""
