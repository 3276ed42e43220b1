"""The files in which software keeps its texts by key: a shared core, and a file for each format."""
