# Every stage, and every system that needs no outside encoder, on a little text, in a few minutes.
# Its scores mean nothing.

split:
  max_train: 160
  max_dev: 24
  max_test: 24

baseline:
  checks_per_epoch: 1

layers:
  models: [baseline]
  sentences: 4

cluster:
  k: 2

experts:
  checks_per_epoch: 1
  min_pairs: 10

ensemble:
  blend: false

systems: [backbone, concat, concat-cont, oracle, random, routed-sentence, routed-document, routed-document-memory]

decode:
  beam: 2
