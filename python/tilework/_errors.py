"""Why a call failed. Any other `RuntimeError` is a bad file or setting, or a mistake that a card would not notice."""


class CardRefusal(RuntimeError):
    """A card refuses this call too."""


class NotSupported(NotImplementedError):
    """A card may run this, and Tilework lacks it."""


class InternalError(RuntimeError):
    """A bug in Tilework."""


class ComparisonWarning(UserWarning):
    """In comparison mode, an op's result departs from its golden function's, or could not be compared."""
