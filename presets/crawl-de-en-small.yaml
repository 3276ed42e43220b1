# The web crawl, German to English, with the small model.

extends: crawl-de-en

scratch:
  width: 160
  feed_forward: 320
  heads: 4
