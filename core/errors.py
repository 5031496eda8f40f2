"""Errors that a user can act on. Their messages are one line, say what to do, and never hold chat text."""


class MemsiftError(Exception):
    """Input was refused, or the work could not be done."""


class SettingsError(MemsiftError):
    """A setting or flag is unknown or out of range."""


class SecretError(MemsiftError):
    """Text that holds a credential was offered for storage."""


class TransientError(MemsiftError):
    """The same call may succeed later: the store is busy, or a model could not be downloaded."""
