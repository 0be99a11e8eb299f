"""The panels around the heatmap. Each subscribes to the project, and none references another panel."""
