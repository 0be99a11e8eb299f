"""The taxonomic statuses of Darwin Core and GBIF, ColDP, WoRMS, ITIS, WCVP, WFO, Index Fungorum, LPSN and NCBI.

Publishers vary the wording, so a status is classified by its words. An unknown status is `UNCERTAIN`.
"""

import re
from enum import IntEnum
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Status(IntEnum):
    """A `SYNONYM` is any name that is not accepted and certainly means the name that it links to, if it has a link."""

    UNSTATED = 0
    ACCEPTED = 1
    SYNONYM = 2
    UNCERTAIN = 3


_UNCERTAIN = re.compile(
    r"ambig|pro ?parte|\bp p\b|\bpart(ial|im|ly)?\b|includes|misappl|misident|misnomer|\bauct|sensu|homonym|illeg"
    r"|doubt|dubi|\bdub\b|confus|inquirend|uncertain|unassessed|unresolved|unplaced|unchecked|interim|artifact|exclu"
    r"|possibl|probabl|questionabl|presum|putative|tentative|\?|senior|\bnot? (a )?syn|see comments"
)
_SYNONYM = re.compile(
    r"\bsyn\b|syn[oó]n|unaccepted|not ?(accepted|valid)|invalid|supersed|spelling|orthograph|emendation|grammatical"
    r"|inappropriate correction|basi?onym|(original|subsequent|obsolete|equivalent) (name|combination)"
    r"|unnecessary replacement|replaced|nudum|oblitum|reject|rejiciendum|unavailable|suppressed|anamorph|teleomorph"
)
_ACCEPTED = re.compile(
    r"(provisional(ly)? |currently )?(accepted|valid|current)( (name|taxon|species))?"
    r"|(correct|preferred|scientific|temporary|conserved) name.*|nomen (novum|protectum|conservandum)"
    r"|unreplaced junior homonym|artificial hybrid|local biotype|legitimate"
)


def _split_words(text: str) -> str:
    """Return the words of `text` in lower case, whether it is a phrase, an identifier or the address of a term."""
    term = re.sub(r"^https?:.*[/#]", "", text)
    return " ".join(re.findall(r"[^\W_]+|\?", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", term).casefold()))


@cache
def classify_status(text: str) -> Status:
    words = _split_words(text)
    if not words:
        return Status.UNSTATED
    if _ACCEPTED.fullmatch(words):
        return Status.ACCEPTED
    return Status.SYNONYM if _SYNONYM.search(words) and not _UNCERTAIN.search(words) else Status.UNCERTAIN


def classify_statuses(texts: pd.Series) -> NDArray[np.int8]:
    codes, unique_texts = pd.factorize(texts)
    return np.array([classify_status(text) for text in unique_texts], np.int8)[codes]


def is_restriction(remark: str) -> bool:
    """Return whether a nomenclatural status or reason, such as `pro parte`, makes a synonym uncertain."""
    return bool(_UNCERTAIN.search(_split_words(remark)))
