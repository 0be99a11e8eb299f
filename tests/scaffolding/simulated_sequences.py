"""Simulated sequences, and reference implementations of the k-mer measures."""

from collections import Counter

import numpy as np

from taxoheat.model.sequences import Alignment, Sequences

PROTEIN = "ACDEFGHIKLMNPQRSTVWY"


def make_sequences(texts):
    return Sequences(tuple(f"s{index}" for index in range(len(texts))), tuple(text.encode() for text in texts))


def make_alignment(texts):
    return Alignment(make_sequences(texts).ids, np.array([list(text.encode()) for text in texts], np.uint8))


def generate_sequence(rng, length, letters="ACGT"):
    return "".join(rng.choice(list(letters), length))


def mutate_sequence(rng, text, rate, letters="ACGT"):
    return "".join(np.where(rng.random(len(text)) < rate, list(generate_sequence(rng, len(text), letters)), list(text)))


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


def simulate_gene_family(gene_count=3, reads_per_gene=8):
    """Return reads, and the gene of each read. The genes share a domain that is longer than a d² window."""
    rng = np.random.default_rng(0)
    domain = generate_sequence(rng, 130)
    full_genes = [generate_sequence(rng, 150) + domain + generate_sequence(rng, 150) for _ in range(gene_count)] + [
        generate_sequence(rng, 430)
    ]
    texts = [gene[rng.integers(25) : 430 - rng.integers(25)] for gene in full_genes for _ in range(reads_per_gene)]
    return texts, [f"gene{index // reads_per_gene}" for index in range(len(texts))]


def write_input_files(directory, texts, **columns):
    (directory / "in.fasta").write_text("".join(f">s{index}\n{text}\n" for index, text in enumerate(texts)))
    rows = [("id", *columns), *zip((f"s{index}" for index in range(len(texts))), *columns.values(), strict=True)]
    (directory / "labels.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    return directory / "in.fasta", directory / "labels.tsv"


def count_kmers(text, kmer_length, letters="ACGT"):
    kmers = (text[start : start + kmer_length] for start in range(len(text) - kmer_length + 1))
    return Counter(kmer for kmer in kmers if set(kmer) <= set(letters))


def compute_reference_d2(first, second, kmer_length, window):
    def count_window_kmers(text):
        parts = [text[start : start + window] for start in range(max(1, len(text) - window + 1))]
        window_counts = [(count_kmers(part, kmer_length), len(part) - kmer_length + 1) for part in parts]
        return [
            counts for counts, max_count in window_counts if counts and 10 * (max_count - counts.total()) <= max_count
        ]

    first_windows, second_windows = count_window_kmers(first), count_window_kmers(second)
    if not (first_windows and second_windows):
        return np.nan
    kmers = sorted(set().union(*first_windows, *second_windows))
    a, b = (np.array([[counts[kmer] for kmer in kmers] for counts in side]) for side in (first_windows, second_windows))
    return min(((b - row) ** 2).sum(axis=1).min() for row in a)


def compute_reference_gred(first, second, kmer_length):
    def compute_relative_entropy(f, g):
        frequencies = [(f[kmer] / f.total(), g[kmer] / g.total()) for kmer in f]
        return sum(p * np.log2(2 * p / (p + q)) for p, q in frequencies)

    f, g = count_kmers(first, kmer_length), count_kmers(second, kmer_length)
    return (compute_relative_entropy(f, g) + compute_relative_entropy(g, f)) / 2 if f and g else np.nan
