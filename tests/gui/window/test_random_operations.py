import os
import random
from contextlib import suppress

import pytest

from addition_projects import apply_random_addition, make_initial_dataset
from degenerate_inputs import CASES, write_case
from project_fuzzing import NAMES, apply_random_edit, move_to_random_step, sample_entries
from simulated_datasets import simulate_dataset
from taxoheat.core.errors import InputError
from window_fuzzing import COMMANDS, check_views, finish_dialogs

_SLOW_COMMANDS = ("compare-methods", "kdc-search")  # run only on the degenerate cases


def reopen_project(driver, path):
    states, position = driver.project.curation.states, driver.project.history.position
    if not path.exists():
        driver.window.save_controller.save_as(path)
    driver.wait_until_idle()
    driver.show_dataset(simulate_dataset(5)[0])
    driver.window.save_controller.open_project(path)
    driver.wait_until_idle()
    assert (driver.project.curation.states, driver.project.history.position) == (states, position)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAXOHEAT_SEEDS", 2))))
def test_views_are_consistent_after_random_operations(driver, seed, tmp_path):
    rng, window, is_cancelled = random.Random(seed), driver.window, False
    missing_fraction = 0.025 * (seed % 4)
    driver.show_dataset(
        make_initial_dataset()
        if seed % 2
        else simulate_dataset(40, seed, misfiled=4, unnamed=3, unknown=missing_fraction, far=missing_fraction)[0]
    )
    for _ in range(100):
        project, before = driver.project, driver.project.curation
        step = rng.choice(
            ["command"] * 9 + ["edit", "select", "panel"] * 3 + ["grow", "travel", "cancel"] * 2 + ["reopen"]
        )
        if step == "command":
            enabled = [name for name in COMMANDS if window.commands[name].isEnabled() and name not in _SLOW_COMMANDS]
            window.commands[rng.choice(enabled)].trigger()
        elif step == "select":
            project.select_entries(sample_entries(project, rng))
        elif step == "panel":
            driver.workspace.tabs.setCurrentIndex(rng.randrange(driver.workspace.tabs.count()))
        elif step == "cancel":
            window.status_bar.cancel_button.clicked.emit()
        elif step == "reopen":
            reopen_project(driver, tmp_path / "p.taxoheat")
        else:
            with suppress(InputError):
                {"edit": apply_random_edit, "grow": apply_random_addition, "travel": move_to_random_step}[step](
                    project, rng
                )
        is_cancelled = step == "cancel" or (is_cancelled and driver.project.curation is before)
        if rng.random() < 0.5:  # otherwise the next step overlaps this step's jobs
            driver.wait_until_idle()
        finish_dialogs(driver, rng.choice(NAMES[:4]))
        check_views(driver, is_settled=window.is_idle and not is_cancelled)


@pytest.mark.parametrize("case", CASES)
def test_commands_and_panels_handle_degenerate_data(driver, case, tmp_path):
    driver.window.open_controller.open_files(write_case(tmp_path, *CASES[case]))
    driver.wait_until_idle()
    project = driver.project
    for name in COMMANDS:
        project.select_entries([0])
        driver.window.commands[name].trigger()
        driver.wait_until_idle()
        finish_dialogs(driver, "Alpha")
        check_views(driver, is_settled=False)
        project.set_history_position(0)
    tabs = driver.workspace.tabs
    for tab in range(tabs.count()):
        tabs.setCurrentIndex(tab)
        driver.wait_until_idle()
        check_views(driver, is_settled=True)
