# docs/params.md explains every setting.

languages:
  src: en
  tgt: de

data:  # files or folders in data/. Without your own dev and test, they are cut from train.
  train: [data]
  dev: []
  test: []
  general_dev: []  # text of no domain, to choose the fallback on
  general_test: []  # and to measure forgetting on
  encoding: null  # of files that declare none and are not UTF-8, such as windows-1252

clean:  # a pair is dropped past any of these
  max_tokens: 100
  max_ratio: 9.0
  max_non_alphabetic: 0.5
  audit: true  # keep misaligned and wrong-language pairs out of training and memory

split:  # by whole documents. A cap of null keeps everything.
  dev_share: 0.05
  test_share: 0.1
  max_train: 5000
  max_dev: 500
  max_test: 1000
  quotas: false  # true makes each cap the least for every label
  seed: 0
  keep: false  # true keeps the last run's train, dev and test: new pairs reach only the memory

backbone:
  name: google-t5/t5-small  # on huggingface.co, a folder, or scratch
  prefix: null  # null gives the model's usual task prefix or language token

scratch:  # the new model, if the backbone's name is scratch
  vocabulary: 32000
  encoder_layers: 6
  decoder_layers: 6
  width: 512
  feed_forward: 2048
  heads: 8
  seed: 0

baseline:  # the backbone, fine-tuned on all domains together
  trainer: domainmt  # or fairseq
  method: lora  # or full, with a rate near 1.0e-4
  rank: 16
  scale: 12
  epochs: 1
  batch_tokens: 512
  accumulate: 1
  rate: 2.0e-3
  schedule: linear  # or inverse-sqrt, plateau, constant
  warmup: 0.1  # updates; under 1, a share of them
  label_smoothing: 0.0
  dropout: 0.0  # null keeps the model's own
  select_by: loss  # or bleu
  checks_per_epoch: 2
  patience: 5
  precision: auto
  seed: 0

embed:
  layer: 4  # or auto

outside:  # an encoder to compare with. It is fetched only if a system or the layer study names it.
  name: FacebookAI/xlm-roberta-base
  layer: 7

layers:  # the layer study
  models: []  # any of backbone, first-epoch, baseline, outside
  sentences: 3000
  points: 2000
  k: null  # null is the number of labels
  method: paper
  seed: 0

cluster:
  k: 4  # or auto
  method: best  # or paper
  restarts: 10
  seed: 0
  names: {}  # your own, by number or keyword: {patients: medical}

experts:  # the baseline, trained on for each cluster. concat-cont gets the same.
  method: lora
  rank: 16
  scale: 12
  epochs: 1
  batch_tokens: 512
  accumulate: 1
  rate: 4.0e-3
  schedule: linear
  warmup: 0.1
  label_smoothing: 0.0
  dropout: 0.0
  select_by: loss
  checks_per_epoch: 2
  patience: 5
  precision: auto
  seed: 1
  min_pairs: 50  # a smaller cluster gets no expert

monolingual: []  # source-language text in data/, for topics and denoising. [] is that of train.

topics:  # the topic model
  models: []  # [etm] switches it on
  k: 50
  dimensions: 300
  hidden: 800
  start: text  # or backbone, random
  passage: 256
  min_passages: 3
  stop_words: 100
  epochs: 100
  batch: 256
  rate: 2.0e-3
  patience: 5
  seed: 0

denoise:  # continued pretraining of the backbone on the monolingual text
  models: []  # any of plain, fused. It needs the topic model.
  fuse_decoder: false
  noise: {share: 0.35, span: 3.5, shuffle: true, tokens: 256}
  method: full
  rank: 16
  scale: 12
  epochs: 1
  batch_tokens: 512
  accumulate: 1
  rate: 1.0e-4
  schedule: linear
  warmup: 0.1
  label_smoothing: 0.0
  dropout: 0.0
  select_by: loss
  checks_per_epoch: 2
  patience: 5
  precision: auto
  seed: 0

robust:  # a denoised model, fine-tuned on all domains: the fallback `topic`
  models: []  # [fused] switches it on; or [plain]
  share: 1.0  # of the way from the denoised weights to the fine-tuned ones
  method: lora
  rank: 16
  scale: 12
  epochs: 1
  batch_tokens: 512
  accumulate: 1
  rate: 2.0e-3
  schedule: linear
  warmup: 0.1
  label_smoothing: 0.0
  dropout: 0.0
  select_by: loss
  checks_per_epoch: 2
  patience: 5
  precision: auto
  seed: 0

ensemble:
  blend: true  # mix the experts' tunings, if that lowers dev loss
  gate: true  # an expert serves only if it beats the best single model on its part of dev
  fallback: blend  # for text far from every cluster; or concat, backbone, topic, auto
  strangest: 0.99  # far is farther than this share of known text. 1 switches it off.
  loaded: 8  # models in memory while translating

# Also: routed-sentence, routed-document, outside-sentence, outside-document, oracle, random.
# A k of a system's own goes at the end of its name: routed-document-k8.
# With -paper after that, it follows the published recipe: routed-sentence-paper.
# With -memory at the very end, the stored pairs steer it, and it contains their text.
systems: [backbone, concat, concat-cont, concat-cont-memory, routed-document-memory]

decode:
  beam: 5
  length_penalty: 1.0
  copy_penalty: 1.0  # under 1, words of the source are copied less; over 1, more
  margin: 1.5  # drop hypotheses that trail the best by this log-probability, on the CPU
  shortlist: true  # score only the target language's tokens, on the CPU
  engine: auto  # or native, ctranslate2, torch

evaluate:
  against: concat-cont
  resamples: 1000
  seed: 12345

compute:  # changing these reruns no stage
  backend: local  # or ray
  address: null  # HOST:PORT of a Ray cluster; null starts one on this machine
  workers: null  # null: one for each GPU, or as many as pay on the CPU

robustness:  # the experiment: train on each label, and test on all
  starts: []  # [backbone] switches it on; [denoised] with the systems pt-ft or topic
  systems: [backbone, ft, lora, robust]  # also baseline, random-init, pt-ft, topic, blend, copy
  leave_one_out: []  # systems to train on all labels but the tested one
  merge: {}  # labels that make one domain, such as {it: [GNOME, KDE4]}
  max_train: null  # pairs a model
  max_dev: null  # pairs a domain
  max_test: null
  shares: [0.75, 0.5]
  copy_penalties: [0.8, 1.2]
  keep: 0.8
  shrink: false
  full: {method: full, epochs: 1, rate: 3.0e-4, dropout: 0.0}
  adapters: {method: lora, epochs: 1, rate: 2.0e-3, dropout: 0.0}
  scratch: {method: full, epochs: 30, rate: 5.0e-4, label_smoothing: 0.1}

tracking:
  name: domainmt  # of the MLflow experiment and the registered model
