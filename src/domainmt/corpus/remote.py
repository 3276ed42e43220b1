"""How the names of corpora that are fetched begin."""

OPUS, PARACRAWL = REMOTE = "opus:", "paracrawl:"
