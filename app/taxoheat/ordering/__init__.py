"""The data of the heatmap: row orders, the margin dendrogram and rasterisation."""
