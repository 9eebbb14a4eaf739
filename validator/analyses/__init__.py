"""Work that several checks share: bins, count tables, resamples and decisions."""
