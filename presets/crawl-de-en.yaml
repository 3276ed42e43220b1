# The web crawl: 3 million pairs with no known domains, German to English.

extends: published

languages:
  src: de
  tgt: en

data:
  train: [paracrawl:7.1]

split:
  dev_share: 0.005
  test_share: 0.005
  max_train: 3000000

layers:
  k: 8

cluster:
  k: 8

experts:
  epochs: 25

systems: [concat, concat-cont, random,
          outside-sentence, outside-document, routed-sentence, routed-document]
