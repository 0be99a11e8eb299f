"""Checklists of names: NCBI's taxdump, Darwin Core and ColDP archives, and the tables of LPSN and GTDB."""
