"""A regular package, since OpusTools installs one of the same name."""
