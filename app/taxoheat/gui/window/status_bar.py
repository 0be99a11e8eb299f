"""The status bar: hover text, the selection count, and the running job with its Cancel button."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from taxoheat.gui.widgets.text import create_button, create_label, elide_text
from taxoheat.gui.window.job_labels import JOB_LABELS
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner


class StatusBar(QStatusBar):
    def __init__(self, jobs: JobRunner, on_cancel: Callable[[], None]) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs = jobs
        self._was_busy = False
        self._last_message = ""
        self.message_label, self.measure_label, self.selection_label, self._step_label = (
            create_label(shrink=True),
            create_label(),
            create_label(),
            create_label(),
        )
        self._progress_bar = QProgressBar(textVisible=False)
        self._progress_bar.setFixedSize(8 * self.fontMetrics().height(), self.fontMetrics().height() - 4)
        self.cancel_button = create_button("Cancel")
        self.cancel_button.clicked.connect(on_cancel)
        self.message_label.setMinimumHeight(
            self.cancel_button.sizeHint().height()
        )  # constant height, with or without the button
        self.message_label.setIndent(4)
        self.selection_label.setMargin(3)
        self.addWidget(self.message_label, 1)
        for widget in (
            self._step_label,
            self._progress_bar,
            self.cancel_button,
            self.measure_label,
            self.selection_label,
        ):
            self.addPermanentWidget(widget)
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self.poll_jobs)
        timer.start()
        self.poll_jobs()

    def set_message(self, text: str) -> None:
        """Set the message that is displayed whenever there is no hover text."""
        self._last_message = text
        self.message_label.setText(text)

    def set_hover_text(self, text: str) -> None:
        self.message_label.setText(text or self._last_message)

    def poll_jobs(self) -> None:
        running_jobs = [job for job in self._jobs.running.values() if JOB_LABELS.get(job.id)]
        job = min(running_jobs, key=lambda job: job.id is JobId.WRITE_DISTANCES, default=None)
        for widget in (self._step_label, self._progress_bar, self.cancel_button):
            widget.setVisible(job is not None and self._was_busy)  # delayed by one poll, so short jobs cause no flicker
        self._was_busy = job is not None
        if job:
            self.cancel_button.setEnabled(job.id is not JobId.WRITE_DISTANCES)  # edits depend on it
            label = JOB_LABELS[job.id] or ""
            self._step_label.setText(label if job.step in ("", label) else f"{label}: {elide_text(job.step, 50)}")
            self._progress_bar.setRange(0, 100 if job.fraction_done else 0)
            self._progress_bar.setValue(round(100 * job.fraction_done))
