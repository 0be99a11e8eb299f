"""The evidence of findings, as data.

A finding's evidence is a tuple of facts. A fact is a frozen dataclass of names and numbers, and
`sentences.format_evidence` makes its text on demand. A fact cites an entry by its id and not by its index, so it stays
valid when a marker's rows are mapped to entries. An unknown value is None, because NaN would make equal facts unequal.

To add a fact, define it in the module of its subject, add it to that module's union, and give it a `case` in the module
of the same name in `sentences`. mypy reports a missing `case`. The unions are not `type` statements, because
`isinstance` does not accept those.
"""

lazy from taxoheat.model.evidence.checklists import ChecklistFact
lazy from taxoheat.model.evidence.markers import MarkerFact
lazy from taxoheat.model.evidence.names import NameFact
lazy from taxoheat.model.evidence.opinions import OpinionFact
lazy from taxoheat.model.evidence.placement import PlacementFact
lazy from taxoheat.model.evidence.sequences import SequenceFact
lazy from taxoheat.model.evidence.soscc import SosccFact
lazy from taxoheat.model.evidence.taxa import TaxonFact

type Fact = PlacementFact | TaxonFact | SosccFact | SequenceFact | NameFact | ChecklistFact | OpinionFact | MarkerFact
type Facts = tuple[Fact, ...]
