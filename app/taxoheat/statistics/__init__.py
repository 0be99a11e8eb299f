"""Statistics of distances: means, samples, barcode gaps and principal coordinates."""
