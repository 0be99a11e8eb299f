"""Classify the single words of a scientific name, by word lists and by their form."""

import re
from enum import StrEnum
from functools import lru_cache

from taxoheat.nomenclature.ranks import ENDINGS_OF_NO_GENUS, has_suprageneric_ending


class Qualifier(StrEnum):
    """A sign of open nomenclature or of a species concept. The value is its standard spelling."""

    SP = "sp."
    SPP = "spp."
    CF = "cf."
    AFF = "aff."
    NR = "nr."
    UNCERTAIN = "?"
    SP_NOV = "sp. nov."
    GROUP = "group"
    SUBGROUP = "subgroup"
    CLADE = "clade"
    CLUSTER = "cluster"
    LINEAGE = "lineage"
    COMPLEX = "complex"
    AGGREGATE = "agg."
    SENSU_LATO = "s.l."
    SENSU_STRICTO = "s.str."


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _index_spellings[Value](spellings: dict[Value, str]) -> frozendict[str, Value]:
    return frozendict({spelling: value for value, text in spellings.items() for spelling in text.split(", ")})


# The keys of the next two mappings are phrases without periods.
QUALIFIERS = _index_spellings(
    {
        Qualifier.SP: "sp, Sp, spec, species, indet, undet, sp indet, gen sp, gen et sp",
        Qualifier.SPP: "spp, Spp",
        Qualifier.CF: "cf, Cf, cfr, conf, sp cf",
        Qualifier.AFF: "aff, Aff, sp aff",
        Qualifier.NR: "nr, near, prope, sp nr, sp near",
        Qualifier.UNCERTAIN: "?",
        Qualifier.SP_NOV: "sp nov, spnov, sp n, n sp, nov sp, spec nov, nov spec",
        Qualifier.GROUP: "group, Group, gr, grp, species group, sp gr",
        Qualifier.CLADE: "clade, Clade",
        Qualifier.CLUSTER: "cluster",
        Qualifier.LINEAGE: "lineage",
        Qualifier.SUBGROUP: "subgroup, species subgroup",
        Qualifier.COMPLEX: "complex, Complex, cplx, species complex, sp complex",
        Qualifier.AGGREGATE: "agg, aggr, aggregate",
        Qualifier.SENSU_LATO: "s l, sl, s lat, sens lat, sensu lato",
        Qualifier.SENSU_STRICTO: "s s, s str, sens str, sensu stricto",
    }
)
INFRASPECIFIC_MARKERS = _index_spellings(
    {
        "subsp.": "subsp, ssp, subspecies",
        "nothosubsp.": "nothosubsp, nothossp, nssp",
        "var.": "var, variety, varietas",
        "nothovar.": "nothovar, nvar",
        "subvar.": "subvar",
        "convar.": "convar",
        "f.": "f, fo, fm, fma, form, forma",
        "nothof.": "nothof",
        "subf.": "subf, subforma",
        "f. sp.": "f sp, fsp, forma specialis",
        "pv.": "pv, pathovar",
        "bv.": "bv, biovar",
        "morph": "morph, morpha",
        "ab.": "ab",
        "natio": "natio",
    }
)
INFRAGENERIC_MARKERS = _index_spellings(
    {"subg.": "subg, subgen, subgenus", "sect.": "sect, section", "subsect.": "subsect", "ser.": "ser, series"}
)
CANDIDATUS_WORDS = _split_words("Candidatus candidatus Ca. Cand.")
HYBRID_SIGNS = _split_words("× x X")
AUTHOR_PARTICLES = _split_words(
    "af al auf av ben bin d' da dal dalla dalle das de degli dei del dela della delle delli dello dem den der des di "
    "do dos du el la las le les lo los op 't te ten ter v. d. van vanden vander ver vom von zu zum zur"
)
CONCEPT_WORDS = _split_words("auct auctt auctorum non nec not sensu sec secundum pro partim")
"""Words of a citation that restrict or deny the name, as in a misapplication."""

STRAIN_WORDS = _split_words(
    "str strain substr isolate clone voucher specimen culture cultivar cv breed ecotype biotype genotype haplotype "
    "serovar sv serotype serogroup biovar bv genomovar pathotype phylotype ribotype morphotype type"
)
"""Words that introduce a designation below the species."""

KINGDOMS = _split_words(
    "Animalia Metazoa Fungi Plantae Viridiplantae Chromista Protista Protozoa Bacteria Archaea Eukaryota Eukarya "
    "Viruses Alveolata Amoebozoa Rhizaria Rhodoplantae Straminipila Stramenopila"
)

# After the name of a host, these show that the organism is a different one.
_ASSOCIATE_ENDINGS = (
    *("symbiont", "symbionts", "archaeon", "phytoplasma", "metagenome"),
    *("proteobacterium", "cyanobacterium", "actinobacterium", "acidobacterium", "eubacterium", "endobacterium"),
)
_ASSOCIATE_WORDS = _split_words(
    "bacterium associated hybrid parasite pathogen endophyte epibiont microbiome microbiota mycorrhiza"
)
_VIRUS_ENDINGS = ("virus", "viroid", "satellite", "viriform")
VIRUS_TAXON_ENDINGS = ("viridae", "virinae", "virales")
_VIRUS_WORD_ENDINGS = (*_VIRUS_ENDINGS, "viruses", "viroids", "phage", "phages")

# Acronyms that follow the binomial of a host: nucleopolyhedrovirus, Leishmania RNA virus and leishbunyavirus.
_HOST_VIRUS_ACRONYM = re.compile(r"(?i:.*NPV)|L[RB]V\d?")

_DESCRIPTIVE_WORDS = _split_words(
    # Organisms, samples and placeholders
    "uncultured unclassified unidentified unknown unassigned unnamed undetermined undefined undescribed unplaced "
    "uncultivated unspecified unverified unpublished environmental incertae sedis incongruent annotated other none "
    "null missing candidate division phylum class order family genus tribe trib tr subtrib subtr "
    "gen nov novel new genomosp genomospecies "
    "morphospecies taxon hybrids mixed sample samples enrichment synthetic artificial construct cloning "
    "expression bacteria bacterial archaea archaeal fungus fungal fungi yeast eukaryote organism ascomycete "
    "basidiomycete actinomycete diatom ciliate marine freshwater soil water sediment sludge gut rumen oral fecal "
    "blood human bovine porcine canine feline equine murine avian simian mouse "
    # Titles of sequence records
    "complete partial whole genome genomic gene genes sequence chromosome plasmid scaffold contig mitochondrion "
    "mitochondria mitochondrial chloroplast plastid nuclear ribosomal internal transcribed spacer small large "
    "subunit cytochrome "
    "protein hypothetical putative predicted probable similar related like heat shock elongation factor histone "
    "actin tubulin microsatellite region locus receptor male female juvenile adult mosaic "
    # Function words
    "the of from with without and or for to on at by is no as near nom comb emend corrig hort et mihi nobis "
    "indeterminate noname unk"
)
_SPECIMEN_WORDS = _split_words(
    "larva larval nymph nymphs egg eggs embryo exuvia exuviae worker queen drone tadpole tissue muscle skin liver fin "
    "leaf leaves root roots seed seeds pollen spore spores cyst cysts cell cells colony feces faeces scat wild"
)
_NON_EPITHETS = (
    _DESCRIPTIVE_WORDS
    | _SPECIMEN_WORDS
    | STRAIN_WORDS
    | CONCEPT_WORDS
    | _ASSOCIATE_WORDS
    | {*QUALIFIERS, *INFRASPECIFIC_MARKERS, *INFRAGENERIC_MARKERS, "candidatus"}
)
_NON_GENERA = _DESCRIPTIVE_WORDS | STRAIN_WORDS | {"candidatus", "not", "sp", "species", "group", "subgroup", "clade"}

# Common in names such as `Diptera sp.`. Their endings also occur in genera.
_HIGHER_TAXA = KINGDOMS | _split_words(
    "Arthropoda Insecta Hexapoda Diptera Coleoptera Lepidoptera Hymenoptera Hemiptera Orthoptera Trichoptera "
    "Ephemeroptera Plecoptera Neuroptera Thysanoptera Psocoptera Psocodea Blattodea Mantodea Odonata Collembola "
    "Arachnida Araneae Acari Opiliones Crustacea Copepoda Calanoida Harpacticoida Cyclopoida Ostracoda Amphipoda "
    "Isopoda Decapoda Mollusca Gastropoda Bivalvia Annelida Polychaeta Oligochaeta Nematoda Nemertea Rotifera "
    "Platyhelminthes Cestoda Trematoda Tardigrada Bryozoa Cnidaria Hydrozoa Anthozoa Porifera Echinodermata Chordata "
    "Actinopterygii Teleostei Amphibia Anura Aves Mammalia Chlorophyta Rhodophyta Streptophyta Bacillariophyta "
    "Ciliophora Cercozoa Foraminifera Firmicutes Bacteroidetes Chloroflexi Bacillota Bacteroidota Pseudomonadota "
    "Actinomycetota Clostridia Bacilli"
)

_LOWER = "a-zà-öø-ž"
_UNINOMIAL = re.compile(rf"[A-ZÀ-ÖØ-Þ][{_LOWER}]+(?:-[{_LOWER}]+)?")
_EPITHET = re.compile(rf"(?:[od]'|st\.-|[a-z]-|\d\d?-(?=[a-z]{{5}}))?[{_LOWER}]{{2,}}(?:-[{_LOWER}]+){{0,3}}")
_GTDB_SUFFIX = re.compile(r"(.+[a-z])_([A-Z]{1,2})")
_NUMBERED_EPITHET = re.compile(r"sp\d{6,}|[a-z]+_s_\d+")
_ENZYME = re.compile(r"[a-z]{3,}(?:[dlnrt]|ym)ase")
_GENDER_ENDING = re.compile(r"(us|um|a|is|e)$")
_LATIN_ENDING = re.compile(r"(?:[aio]|ae|is|us|um|ens|ans|[aeo]r|[aeiy]x|ides|ceps|ops|ense|[ai]le)$")


def split_gtdb_suffix(word: str) -> tuple[str, str]:
    """Return `("coli", "A")` for `coli_A`, and `(word, "")` if `word` has no suffix."""
    match = "_" in word and _GTDB_SUFFIX.fullmatch(word)
    return (match[1], match[2]) if match else (word, "")


@lru_cache(maxsize=1 << 16)
def is_uninomial_word(word: str) -> bool:
    """Return whether `word` can name a genus or a higher taxon. It may have a GTDB suffix."""
    stem, _ = split_gtdb_suffix(word)
    if not _UNINOMIAL.fullmatch(stem) or stem.endswith(("-like", "-related", "-associated", "-type", "-group")):
        return False
    return stem in KINGDOMS or stem.lower() not in _NON_GENERA


@lru_cache(maxsize=1 << 16)
def is_epithet_word(word: str) -> bool:
    """Return whether `word` can be a Latin epithet. It may have a GTDB suffix."""
    stem, _ = split_gtdb_suffix(word)
    if not (stem.islower() and _EPITHET.fullmatch(stem)):
        return False
    if _ENZYME.fullmatch(stem) or is_virus_word(stem) or is_associate_word(stem):
        return False
    return stem not in _NON_EPITHETS and stem.rpartition("-")[2] not in _NON_EPITHETS


def is_numbered_epithet(word: str) -> bool:
    """Return whether `word` is a database's code for a species, such as `sp002345675` or `midas_s_100`."""
    return bool(_NUMBERED_EPITHET.fullmatch(word))


def has_latin_ending(epithet: str) -> bool:
    """Return whether `epithet` has a common Latin ending, which most English words lack."""
    return bool(_LATIN_ENDING.search(epithet))


def strip_gender_ending(name: str) -> str:
    """Return `name` without the ending that an epithet changes with the gender of its genus."""
    return _GENDER_ENDING.sub("", name)


def is_above_genus(uninomial: str) -> bool:
    """Return whether `uninomial` is known to rank above the genus. False does not imply that it is a genus."""
    return has_suprageneric_ending(uninomial) or uninomial in _HIGHER_TAXA


def can_be_genus(uninomial: str, following_word: str) -> bool:
    """Return whether `uninomial` can be a genus. A Latin epithet shows a homonym, as in `Plecoptera reflexa`."""
    if not is_above_genus(uninomial) or is_numbered_epithet(following_word):
        return True
    return has_latin_ending(following_word) and not uninomial.endswith(ENDINGS_OF_NO_GENUS)


def is_virus_genus(word: str) -> bool:
    """Return whether `word` has the form that the ICTV prescribes for a genus."""
    return word.endswith(_VIRUS_ENDINGS) and word.lower() not in _VIRUS_ENDINGS and is_uninomial_word(word)


@lru_cache(maxsize=1 << 16)
def is_virus_word(word: str) -> bool:
    """Return whether `word` is such as `virus`, `adenovirus-5` or `phage`."""
    if "-" in word:
        return any(map(is_virus_word, word.split("-")))
    if _HOST_VIRUS_ACRONYM.fullmatch(word) or (word.islower() and word.endswith(VIRUS_TAXON_ENDINGS)):
        return True
    return word.lower().rstrip(".:0123456789").endswith(_VIRUS_WORD_ENDINGS) and word != "microsatellite"


def is_associate_word(word: str) -> bool:
    """Return whether `word` is such as `endosymbiont` or `bacterium`. A capitalised word may be a genus."""
    if word in ("MAG", "Symbiont", "Endosymbiont"):  # a MAG is a genome assembled from the host's metagenome
        return True
    return word[:1].islower() and (word.endswith(_ASSOCIATE_ENDINGS) or word.rpartition("-")[2] in _ASSOCIATE_WORDS)
