# The recipe of Del, Korotkova and Fishel (2021), for any text. docs/presets.md compares them.

clean:
  max_tokens: 100
  max_ratio: 9.0
  max_non_alphabetic: 0.5
  audit: false

split:
  quotas: true
  max_train: null
  max_dev: 3000
  max_test: 3000

backbone:
  name: scratch

scratch:
  vocabulary: 32000
  encoder_layers: 6
  decoder_layers: 6
  width: 512
  feed_forward: 2048
  heads: 8

baseline:
  method: full
  epochs: 60
  batch_tokens: 15000
  accumulate: 1
  rate: 5.0e-4
  schedule: inverse-sqrt
  warmup: 4000
  label_smoothing: 0.1
  dropout: 0.3
  select_by: loss
  checks_per_epoch: 1
  patience: 1000  # never stop early

embed:
  layer: 4

outside:
  name: FacebookAI/xlm-roberta-base
  layer: 7

layers:
  models: [first-epoch, baseline, outside]
  sentences: 3000
  method: paper

cluster:
  k: 4
  method: paper
  restarts: 10

experts:
  method: full
  epochs: 50
  batch_tokens: 15000
  accumulate: 1
  rate: 1.25e-4
  schedule: plateau
  warmup: 0
  label_smoothing: 0.1
  dropout: 0.3
  select_by: bleu
  checks_per_epoch: 1
  patience: 1000

ensemble:  # every cluster goes to its own expert, whatever dev says
  blend: false
  gate: false
  strangest: 1

systems: [concat, concat-cont, oracle, random,
          outside-sentence, outside-document, routed-sentence, routed-document]

decode:
  beam: 5
  length_penalty: 1.0
  margin: 1000  # the full beam
  shortlist: false

evaluate:
  against: outside-sentence
