# The web crawl, English to Estonian, with 3, 4 and 5 clusters beside the usual 8.

extends: crawl-en-et

systems: [concat, concat-cont, random,
          outside-sentence, outside-document, routed-sentence, routed-document,
          routed-document-k3, routed-document-k4, routed-document-k5]
