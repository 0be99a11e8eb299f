"""Simulated segmented genomes of two types."""

import numpy as np

from simulated_sequences import generate_sequence, mutate_sequence


def simulate_segmented_genomes(count_per_type=5, seed=0):
    """Return the segments of each genome, and the type of each genome."""
    rng = np.random.default_rng(seed)
    ancestors = [
        [generate_sequence(rng, length) for length in lengths]
        for lengths in ((90, 200, 300, 420), (100, 210, 300, 440))
    ]
    segment_sets = [
        [mutate_sequence(rng, segment, 0.02) for segment in ancestor]
        for ancestor in ancestors
        for _ in range(count_per_type)
    ]
    return segment_sets, ["A"] * count_per_type + ["B"] * count_per_type


def write_genome_directory(directory, segment_sets, types):
    (directory / "sets").mkdir()
    for index, segments in enumerate(segment_sets):
        (directory / "sets" / f"s{index}.fasta").write_text(
            "".join(f">{n}\n{text}\n" for n, text in enumerate(segments))
        )
    (directory / "types.tsv").write_text("id\tgenus\n" + "".join(f"s{n}\t{name}\n" for n, name in enumerate(types)))
    return directory / "sets", directory / "types.tsv"
