"""The errors that Driftline raises on purpose. Each message says what was found, where, and what to change."""


class DriftlineError(Exception):
    """The root of them all."""


class ConfigError(DriftlineError, ValueError):
    """A monitor file, an option or an argument is wrong."""


class DataError(DriftlineError, ValueError):
    """The data cannot be read or used as it is."""


class TooLittleDataError(DataError):
    """There are too few rows, or too few of one class, to learn from."""


class SourceUnavailableError(DriftlineError):
    """A database or object store did not answer. Trying again may help."""


class StoreError(DriftlineError):
    """History or an artifact cannot be read or written."""


class ModelError(DriftlineError):
    """A model is missing, damaged or from a newer release."""


class DeliveryError(DriftlineError):
    """An alert did not reach a channel."""
