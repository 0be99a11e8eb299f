"""Parsing a container: the part that the user requests, or else the parts that form the dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.formats.containers.releases import is_developer_file
from taxoheat.formats.containers.sequence_members import list_sequence_members, parse_sequence_members
from taxoheat.formats.containers.taxonomy_members import merge_taxonomies
from taxoheat.formats.detected_format import DetectedFormat, attach_format
from taxoheat.formats.detection import DetectedFile
from taxoheat.formats.format_table import DATA, EXPECTED_CONTENT, GENERIC_TABLE, TAXONOMY
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import refer_to_option, require_name_index
from taxoheat.formats.parsing import ReadResult, parse_single_file
from taxoheat.formats.text.cells import format_examples, quote_excerpt

ALL_MEMBERS = "all files"
"""The entry of `DetectedFormat.parts` that stands for the combined members of an archive."""


class ContainerParser:
    """Parses `container` in `role`.

    For a taxonomy, `data` is the data to join it to, which may have come from the same container.
    """

    def __init__(self, container: DetectedFile, role: str | None, data: ReadResult | None) -> None:
        self.container, self.role = container, role
        self.format = container.get_format(role)
        self.source, self.options = container.source, container.options
        self.notices = NoticeList(self.source.path.name)
        self.names = [part.name for part in container.parts]
        self.data_ids = data.ids if data else ()
        self.data_parts = [file for file in data.files if file.source.path == self.source.path] if data else []
        self.option = "sheet" if role == TAXONOMY or (role is None and not self.options.matrix) else "matrix"
        self.errors: list[InputError] = []

    def parse_parts(self) -> ReadResult:
        parts, requested = self.container.parts, getattr(self.options, self.option)
        with attach_format(DetectedFormat(parts=self.names)):
            if requested not in (None, "", ALL_MEMBERS) or len(parts) == 1:
                index = require_name_index(self.source, requested or "1", self.names, refer_to_option(self.option))
                result, can_combine = self._parse_part(parts[index]), self.format.is_archive and len(parts) > 1
            else:
                result = self._parse_default_parts()
                can_combine = result.detected.part == ALL_MEMBERS
        detected = replace(
            result.detected,
            title=f"{result.detected.title} in {self.format.title}",
            parts=[ALL_MEMBERS, *self.names] if can_combine else self.names,
        )
        failures = (Message(t"passed over: {error.message}.") for error in self.errors)
        return replace(
            result, notices=tuple(dict.fromkeys((*self.notices, *failures, *result.notices))), detected=detected
        )

    def _parse_part(self, part: DetectedFile) -> ReadResult:
        with attach_format(DetectedFormat(part=part.name)):
            result = parse_single_file(part, self.role, self.data_ids)
        return replace(result, detected=replace(result.detected, part=part.name))

    def _list_candidates(self) -> list[DetectedFile]:
        """Return the parts that may serve in the role, the most likely first."""
        candidates = [
            part
            for part in self.container.parts
            if part.readable_format
            and (self.role is None or part.readable_format.has_role(self.role) or self.options.layout)
        ]
        data_parts = set(self.data_parts)
        return sorted(
            candidates,
            key=lambda part: (
                part.readable_format is GENERIC_TABLE,
                part not in data_parts,
                is_developer_file(part.name),
            ),
        )

    def _iter_results(self, parts: Sequence[DetectedFile]) -> Iterator[ReadResult]:
        """Yield the result of each of `parts` that can be parsed, and collect the errors of the others."""
        for part in parts:
            try:
                yield self._parse_part(part)
            except InputError as error:
                self.errors.append(error.with_traceback(None))

    def _parse_default_parts(self) -> ReadResult:
        candidates = self._list_candidates()
        if self.format.is_archive and (combined := self._combine_members(candidates)):
            return combined
        if not candidates:
            contents = format_examples(self.names) or "none"
            raise self.source.make_error(
                f"none of its parts holds {EXPECTED_CONTENT[self.role or DATA]}; it has {contents}"
            )
        result = next(self._iter_results(candidates), None)
        if result is None:
            raise self.errors[0]
        others = format_examples([name for name in self.names if name != result.detected.part])
        hint = Message(t"{refer_to_option(self.option)} picks another of {others}")
        self.notices.add(Message(t"{quote_excerpt(result.detected.part)} was read; {hint}."))
        return result

    def _combine_members(self, candidates: list[DetectedFile]) -> ReadResult | None:
        """Return the combination of several members, or None if at most one of them serves in the role."""
        role = self.role or (candidates[0].get_format().roles[0] if candidates else DATA)
        if role == TAXONOMY:
            combination = self._combine_taxonomies(candidates)
        else:
            combination = self._combine_sequences() if role == DATA else None
        if combination is None:
            return None
        result, members = combination
        used_names = {member.name for member in members}
        if unused_names := [name for name in self.names if name not in used_names]:
            hint = Message(t"{refer_to_option(self.option)} reads one")
            self.notices.add(Message(t"not used as the {role}: {format_examples(unused_names)}; {hint}."))
        return replace(result, detected=replace(result.detected, part=ALL_MEMBERS))

    def _combine_sequences(self) -> tuple[ReadResult, list[DetectedFile]] | None:
        members = list_sequence_members(self.container)
        return parse_sequence_members(self.container, self.notices, members) if len(members) > 1 else None

    def _combine_taxonomies(self, candidates: list[DetectedFile]) -> tuple[ReadResult, list[DetectedFile]] | None:
        # The headers of sequence files are parsed as they were combined, since ids and ranks are inferred from all.
        members = list_sequence_members(self.container)
        member_set = set(members)
        if len(members) > 1 and (self.container.has_fasta_lineages or not member_set.isdisjoint(candidates)):
            if not self.data_parts:
                combination = parse_sequence_members(self.container, self.notices, members)
                self.data_parts = list(combination[0].files) if combination else members
            candidates = [part for part in self.data_parts if part.can_read_as(TAXONOMY)] + [
                part for part in candidates if part not in member_set and part not in self.data_parts
            ]
        elif len(candidates) == 1:
            return None
        if not candidates:
            return None
        specific = [part for part in candidates if part.readable_format is not GENERIC_TABLE]
        results = list(self._iter_results(specific)) or list(self._iter_results(candidates[len(specific) :]))
        if not results:
            raise self.errors[0]
        with attach_format(results[-1].detected):
            result = merge_taxonomies(self.source, results, self.data_ids)
        if len(result.files) > 1:
            file_names = format_examples([file.name for file in result.files])
            self.notices.add(f"{len(result.files):,} files were read as one taxonomy: {file_names}.")
        return result, [*result.files, *members]  # sequence files are listed by the notice of the data
