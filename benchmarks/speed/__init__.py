"""Times fourfold beside its peers: `make bench`."""
