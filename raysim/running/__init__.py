"""From a request to its result: experiments, output files, resuming, merging, showing."""
