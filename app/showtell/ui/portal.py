"""A screenshot through the desktop portal, the only way that Wayland allows."""

import contextlib
from pathlib import Path

from jeepney import DBusAddress, DBusErrorResponse, MatchRule, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg
from PySide6.QtCore import QUrl

from showtell.errors import UserError
from showtell.jobs import Job
from showtell.messages import new_id

NO_ACCESS = "This desktop does not let Showtell capture the screen; take a screenshot and paste it."
_DESKTOP = "/org/freedesktop/portal/desktop"
_PORTAL = DBusAddress(
    _DESKTOP, "org.freedesktop.portal.Desktop", "org.freedesktop.portal.Screenshot"
)
_DONE, _CANCELLED = 0, 1


def screenshot(job: Job) -> Path | None:
    """The desktop lets the user choose the region. None if they cancel."""
    try:
        with open_dbus_connection() as bus:
            token = f"showtell{new_id()}"
            request = f"{_DESKTOP}/request/{bus.unique_name[1:].replace('.', '_')}/{token}"
            rule = MatchRule(type="signal", member="Response", path=request)
            bus.bus_proxy.AddMatch(rule)
            options = {"handle_token": ("s", token), "interactive": ("b", True)}
            with bus.filter(rule) as responses:
                call = new_method_call(_PORTAL, "Screenshot", "sa{sv}", ("", options))
                unwrap_msg(bus.send_and_get_reply(call, timeout=20))
                while True:
                    job.check()
                    with contextlib.suppress(TimeoutError):
                        outcome, results = bus.recv_until_filtered(responses, timeout=0.1).body
                        break
    except (DBusErrorResponse, OSError, KeyError) as error:  # KeyError: there is no session bus
        raise UserError(NO_ACCESS) from error
    if outcome not in (_DONE, _CANCELLED):
        raise UserError(NO_ACCESS)
    return Path(QUrl(results["uri"][1]).toLocalFile()) if outcome == _DONE else None
