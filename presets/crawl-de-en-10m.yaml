# The web crawl, German to English, on 10 million pairs, with 4 and 12 clusters beside the usual 8.

extends: crawl-de-en

split:
  max_train: 10000000

systems: [concat, concat-cont, random,
          outside-sentence, outside-document, routed-sentence, routed-document,
          routed-document-k4, routed-document-k12]
