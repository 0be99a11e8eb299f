"""Operations on sequences that the distances and the finders share: k-mers, strands, genetic codes and alignment."""
