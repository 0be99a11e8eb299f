"""Loading, measuring, clustering, curating and exporting: the entry points that all front ends share."""
