"""Site-by-site comparison of aligned sequences."""
