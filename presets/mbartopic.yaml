# The experiment of Xezonaki, Khalil, Stap and Denis (2023): mBART-large on five domains, German to
# English. Put German news in data/news. docs/presets.md compares the settings with the paper's.

languages:
  src: de
  tgt: en

data:
  train: [opus:GNOME@v1, opus:KDE4@v2, opus:PHP@v1, opus:Ubuntu@v14.10, opus:OpenOffice@v3,
          opus:JRC-Acquis@v3.0, opus:EMEA@v3, opus:Tanzil@v1, opus:OpenSubtitles@v2018]

monolingual: [data/news]

clean:
  audit: false

split:
  quotas: true
  max_train: 500000
  max_dev: 2000
  max_test: 2000

backbone:
  name: facebook/mbart-large-cc25

scratch:
  vocabulary: 32000
  encoder_layers: 6
  decoder_layers: 6
  width: 512
  feed_forward: 2048
  heads: 8

topics:
  models: [etm]
  k: 50
  dimensions: 300
  hidden: 800
  start: random
  epochs: 500
  patience: 500  # from a random start, perplexity stands still for many epochs
  batch: 1000
  rate: 5.0e-3

denoise:
  models: [plain, fused]
  noise: {share: 0.35, span: 3.5, shuffle: true, tokens: 512}
  method: full
  epochs: 8
  batch_tokens: 1024
  accumulate: 8
  rate: 3.0e-5
  schedule: linear
  warmup: 2500
  label_smoothing: 0.2
  dropout: 0.3
  checks_per_epoch: 4
  patience: 10

robustness:
  starts: [denoised]
  systems: [baseline, random-init, ft, pt-ft, topic]
  merge:
    it: [GNOME, KDE4, PHP, Ubuntu, OpenOffice]
    law: [JRC-Acquis]
    medical: [EMEA]
    koran: [Tanzil]
    subtitles: [OpenSubtitles]
  max_train: 500000
  max_dev: 2000
  max_test: 2000
  full: {method: full, epochs: 100, batch_tokens: 1024, accumulate: 8, rate: 3.0e-5, warmup: 2500,
         label_smoothing: 0.2, dropout: 0.2, checks_per_epoch: 1, patience: 10}
  scratch: {method: full, epochs: 100, batch_tokens: 1024, accumulate: 8, rate: 5.0e-4,
            schedule: inverse-sqrt, warmup: 4000, label_smoothing: 0.1, dropout: 0.2,
            checks_per_epoch: 1, patience: 10}

# The paper has no model of all domains. Every run of the pipeline ends in one, fine-tuned alike.
baseline:
  method: full
  epochs: 10
  batch_tokens: 1024
  accumulate: 8
  rate: 3.0e-5
  warmup: 2500
  label_smoothing: 0.2
  dropout: 0.2

systems: [concat]

decode:
  beam: 5
  length_penalty: 1.4
  margin: 1000  # the full beam
  shortlist: false

evaluate:
  against: concat
