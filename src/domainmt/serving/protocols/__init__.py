"""Other services' APIs, so that tools connect with no plug-in."""
