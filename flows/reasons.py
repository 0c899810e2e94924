"""A failure in the words that a flow run, a log or a notification gives for it."""

from fourfold.faults import FourfoldError


def reason(error: BaseException) -> str:
    return str(error) if isinstance(error, FourfoldError) else f"{type(error).__name__}: {error}"
