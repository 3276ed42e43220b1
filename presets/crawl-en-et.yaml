# The web crawl, English to Estonian.

extends: crawl-de-en

languages:
  src: en
  tgt: et
