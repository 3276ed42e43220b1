# The web crawl, English to Czech.

extends: crawl-de-en

languages:
  src: en
  tgt: cs
