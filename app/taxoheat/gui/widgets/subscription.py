"""Listeners of a project that belong to a widget."""

from PySide6.QtCore import QObject

from taxoheat.workbench.events import Listener
from taxoheat.workbench.project import OpenProject


class _Subscription(QObject):
    def __init__(self, owner: QObject, project: OpenProject, listener: Listener) -> None:
        super().__init__(owner)
        self.project, self.listener = project, listener


def subscribe(owner: QObject, project: OpenProject, listener: Listener) -> None:
    """Call `listener` for each event of `project`, until `unsubscribe_all` is called for `owner` or an ancestor."""
    _Subscription(owner, project, listener)
    project.add_listener(listener)


def unsubscribe_all(owner: QObject) -> None:
    """Remove the listeners of `owner` and of its descendants."""
    for subscription in owner.findChildren(_Subscription):
        subscription.project.remove_listener(subscription.listener)
