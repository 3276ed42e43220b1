"""One segment, with no model: languages, sentences, markup, and checks of a translation."""
