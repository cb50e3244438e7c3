"""Results: labelled variables, provenance, NetCDF files, and the parts of summaries and figures."""
