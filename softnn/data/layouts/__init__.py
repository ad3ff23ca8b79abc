"""Every layout of labels, as one of four plain cells: a label, a list, shares or highlights."""
