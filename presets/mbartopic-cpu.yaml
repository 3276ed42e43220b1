# Topic fusion and the robustness experiment on your own text and model, at a size for a CPU.
# It needs three labels or more, and general source-language text in data/news.

monolingual: [data/news]

split:
  quotas: true
  max_train: 550
  max_dev: 50
  max_test: 120

scratch:
  vocabulary: 1000
  encoder_layers: 2
  decoder_layers: 1
  width: 64
  feed_forward: 128
  heads: 4

topics:
  models: [etm]

denoise:
  models: [plain, fused]
  noise: {tokens: 128}
  epochs: 0.2

robust:
  models: [fused]

robustness:
  starts: [denoised]
  systems: [backbone, baseline, random-init, ft, pt-ft, topic, lora, robust]
  max_train: 550
  max_dev: 50
  max_test: 120
  shrink: true
  scratch: {epochs: 10, rate: 5.0e-3, dropout: 0.0}

ensemble:
  fallback: topic

decode:
  beam: 1
