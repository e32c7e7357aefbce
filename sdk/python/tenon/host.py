"""What the host offers: a log, and time zones, for which the sandbox has no database."""

from datetime import UTC, datetime, timedelta, timezone
from typing import Literal

from componentize_py_types import Err
from wit_world.imports import host

from tenon.hooks import PolicyError


def log(message: str, level: Literal["debug", "info", "warn", "error"] = "info") -> None:
    """Writes a line to the call's log."""
    host.log(level, message)


def to_civil(at: datetime, time_zone: str) -> datetime:
    """Reads `at` on the clocks of an IANA time zone, such as `Europe/Paris`.

    The result has a fixed offset: after changing its date or hour, pass it to `to_timestamp`.
    """
    try:
        civil = host.to_civil(int(at.timestamp()), time_zone)
    except Err as error:
        raise PolicyError(error.value) from None
    return at.astimezone(timezone(timedelta(seconds=civil.offset_seconds)))


def to_timestamp(time: datetime, time_zone: str) -> datetime:
    """The moment at which a time zone's clocks show `time`, whose own `tzinfo` is ignored.

    A repeated time gives its first occurrence; a skipped one moves forward by the gap's length.
    """
    civil = host.CivilTime(
        time.year, time.month, time.day, time.hour, time.minute, time.second, 0, 0, []
    )
    try:
        return datetime.fromtimestamp(host.to_timestamp(civil, time_zone), UTC)
    except Err as error:
        raise PolicyError(error.value) from None
