"""Each kind of source, read into cells that have no types yet."""
