import pickle
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message, OptionReference, render_message

SHEET = OptionReference("sheet", "2", "“Sheet: 2”")


def format_flag(reference):
    return f"--{reference.name} {reference.value}"


def test_message_formats_like_f_string():
    count, name = 12345, "é"
    assert Message(t"{count:,} of {name!a:>8}") == f"{count:,} of {name!a:>8}"


def test_render_message_formats_nested_references():
    hint = Message(t"use {SHEET}")
    message = Message(t"no table; {hint}.")
    assert message == "no table; use “Sheet: 2”."
    assert render_message(message, format_flag) == "no table; use --sheet 2."


def test_render_message_keeps_user_text_that_resembles_label():
    user_text = SHEET.label
    assert render_message(Message(t"id {user_text}; use {SHEET}"), format_flag) == "id “Sheet: 2”; use --sheet 2"


def test_input_error_keeps_fields_through_pickle():
    error = pickle.loads(pickle.dumps(InputError(Message(t"use {SHEET}"), Path("a.xlsx"), 3, "Data")))
    assert (error.path, error.part, error.line, error.option) == (Path("a.xlsx"), "Data", 3, "sheet")
    assert str(error) == "a.xlsx, 'Data', line 3: use “Sheet: 2”"
    assert render_message(error.message, format_flag) == "a.xlsx, 'Data', line 3: use --sheet 2"
