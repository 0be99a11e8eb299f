"""The ranks of well-known higher taxa of animals.

Zoology prescribes no suffixes above the superfamily, and NCBI's lineages mix these names with many unranked clades. The
ranks are those in common use. Orders of fishes and birds are recognised by their suffix.
"""

KINGDOMS = ("Animalia", "Metazoa")

_NAMES_BY_RANK = frozendict(
    {
        "phylum": """
        Acanthocephala Annelida Arthropoda Brachiopoda Bryozoa Chaetognatha Chordata Cnidaria Ctenophora Echinodermata
        Entoprocta Gastrotricha Hemichordata Kinorhyncha Mollusca Nematoda Nematomorpha Nemertea Onychophora Phoronida
        Placozoa Platyhelminthes Porifera Priapulida Rotifera Tardigrada Xenacoelomorpha
    """,
        "class": """
        Actinopteri Actinopterygii Amphibia Anthozoa Arachnida Ascidiacea Asteroidea Aves Bivalvia Branchiopoda Calcarea
        Cephalopoda Cestoda Chilopoda Chondrichthyes Chromadorea Clitellata Collembola Copepoda Crinoidea Cubozoa
        Demospongiae Diplopoda Echinoidea Enoplea Gastropoda Gymnolaemata Hexactinellida Hexanauplia Holothuroidea
        Hydrozoa Insecta Lepidosauria Malacostraca Mammalia Monogenea Myxini Ophiuroidea Ostracoda Polychaeta
        Polyplacophora Pycnogonida Reptilia Scaphopoda Scyphozoa Thecostraca Trematoda
    """,
        "order": """
        Archaeognatha Blattodea Coleoptera Dermaptera Diptera Embioptera Ephemeroptera Hemiptera Hymenoptera Lepidoptera
        Mantodea Mecoptera Megaloptera Neuroptera Odonata Orthoptera Phasmatodea Plecoptera Psocodea Raphidioptera
        Siphonaptera Strepsiptera Thysanoptera Trichoptera Zygentoma
        Araneae Ixodida Mesostigmata Opiliones Pseudoscorpiones Scorpiones
        Amphipoda Calanoida Cyclopoida Decapoda Euphausiacea Harpacticoida Isopoda Mysida Stomatopoda
        Anura Caudata Crocodylia Gymnophiona Squamata Testudines
        Afrosoricida Artiodactyla Carnivora Chiroptera Cingulata Dasyuromorphia Didelphimorphia Diprotodontia
        Eulipotyphla Lagomorpha Monotremata Perissodactyla Pholidota Pilosa Primates Proboscidea Rodentia Sirenia
        Actiniaria Mytilida Neogastropoda Nudibranchia Octopoda Rhabditida Scleractinia Stylommatophora Unionida
    """,
    }
)
RANK_BY_NAME = frozendict({name: rank for rank, names in _NAMES_BY_RANK.items() for name in names.split()})
