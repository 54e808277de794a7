"""From folders and zips of sign images to batches."""
