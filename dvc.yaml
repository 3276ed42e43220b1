# The pipeline. `domainmt init` and `domainmt upgrade` derive a project's dvc.yaml from the one in
# domainmt's repository, with domainmt.version in place of the dependencies on src/.
stages:
  import:
    cmd: domainmt stage import
    deps:
      - data
      - corrections
      - src/domainmt/pipeline/stages/import.py
      - src/domainmt/memory
      - src/domainmt/corpus
      - src/domainmt/formats
      - src/domainmt/text
    params: [languages, data]
    outs: [artifacts/imported]
    metrics:
      - results/metrics/import.json: {cache: false}

  audit:
    cmd: domainmt stage audit
    deps:
      - artifacts/imported/train.parquet
      - src/domainmt/pipeline/stages/audit.py
      - src/domainmt/memory
      - src/domainmt/engines
      - src/domainmt/models
      - src/domainmt/text
    params: [languages, backbone, clean.audit]
    outs: [artifacts/audit.npy]
    metrics:
      - results/metrics/audit.json: {cache: false}

  prepare:
    cmd: domainmt stage prepare
    deps:
      - artifacts/imported
      - artifacts/audit.npy
      - src/domainmt/pipeline/stages/prepare.py
      - src/domainmt/corpus
      - src/domainmt/text
    params: [languages, clean, split]
    outs:
      - artifacts/corpus: {persist: true}  # for split.keep
      - results/files.json: {cache: false, persist: true}
    metrics:
      - results/metrics/prepare.json: {cache: false}

  backbone:
    cmd: domainmt stage backbone
    deps:
      - artifacts/corpus/train.parquet
      - src/domainmt/pipeline/stages/backbone.py
      - src/domainmt/models
      - src/domainmt/text
    params: [languages, backbone, scratch]
    outs: [artifacts/backbone, artifacts/robust/README.txt]
    metrics:
      - results/metrics/backbone.json: {cache: false}

  topics:
    foreach: ${topics.models}
    do:
      cmd: domainmt stage topics@${item}
      deps:
        - data
        - artifacts/backbone
        - artifacts/corpus
        - src/domainmt/pipeline/stages/topics.py
        - src/domainmt/pipeline/monolingual.py
        - src/domainmt/topics
        - src/domainmt/training
        - src/domainmt/models
        - src/domainmt/corpus
        - src/domainmt/formats
        - src/domainmt/text
      params: [data.encoding, monolingual, topics]
      outs: [artifacts/topics]
      metrics:
        - results/metrics/topics-${item}.json: {cache: false}
      plots:
        - results/plots/topics-${item}.csv: {cache: false, template: scatter, x: percent, y: coherence}

  denoise:
    foreach: ${denoise.models}
    do:
      cmd: domainmt stage denoise@${item}
      deps:
        - data
        - artifacts/backbone
        - artifacts/topics
        - artifacts/corpus
        - src/domainmt/pipeline/stages/denoise.py
        - src/domainmt/pipeline/finetuning.py
        - src/domainmt/pipeline/monolingual.py
        - src/domainmt/topics
        - src/domainmt/training
        - src/domainmt/evaluation
        - src/domainmt/engines
        - src/domainmt/models
        - src/domainmt/corpus
        - src/domainmt/formats
        - src/domainmt/text
      params: [data.encoding, monolingual, denoise]
      outs:
        - artifacts/denoised/${item}
      metrics:
        - results/metrics/denoise-${item}.json: {cache: false}
      plots:
        - results/plots/denoise-${item}.csv: {cache: false, x: update, y: dev_loss}

  robust:
    foreach: ${robust.models}
    do:
      cmd: domainmt stage robust@${item}
      deps:
        - artifacts/denoised/${item}
        - artifacts/corpus/train.parquet
        - artifacts/corpus/dev.parquet
        - src/domainmt/pipeline/stages/robust.py
        - src/domainmt/pipeline/finetuning.py
        - src/domainmt/training
        - src/domainmt/evaluation
        - src/domainmt/engines
        - src/domainmt/models
        - src/domainmt/text
      params: [robust]
      outs: [artifacts/robust/model]
      metrics:
        - results/metrics/robust-${item}.json: {cache: false}
      plots:
        - results/plots/robust-${item}.csv: {cache: false, x: update, y: dev_loss}

  robustness:
    foreach: ${robustness.starts}
    do:
      cmd: domainmt stage robustness@${item}
      deps:
        - artifacts/${item}
        - artifacts/backbone
        - artifacts/corpus
        - src/domainmt/pipeline/stages/robustness.py
        - src/domainmt/pipeline/monolingual.py
        - src/domainmt/studies
        - src/domainmt/domains
        - src/domainmt/topics
        - src/domainmt/training
        - src/domainmt/evaluation
        - src/domainmt/engines
        - src/domainmt/models
        - src/domainmt/text
      params: [languages, data.encoding, monolingual, scratch, robustness, decode, evaluate.resamples, evaluate.seed]
      outs: [artifacts/robustness]
      metrics:
        - results/metrics/robustness-${item}.json: {cache: false}
      plots:
        - results/plots/robustness-${item}.csv: {cache: false, template: scatter, x: bleu, y: system}

  baseline:
    cmd: domainmt stage baseline
    deps:
      - artifacts/backbone
      - artifacts/corpus/train.parquet
      - artifacts/corpus/dev.parquet
      - src/domainmt/pipeline/stages/baseline.py
      - src/domainmt/pipeline/finetuning.py
      - src/domainmt/training
      - src/domainmt/evaluation
      - src/domainmt/engines
      - src/domainmt/models
      - src/domainmt/text
    params: [baseline]
    outs: [artifacts/baseline, artifacts/first-epoch]
    metrics:
      - results/metrics/baseline.json: {cache: false}
    plots:
      - results/plots/baseline.csv: {cache: false, x: update, y: dev_loss}

  memory:
    cmd: domainmt stage memory
    deps:
      - artifacts/corpus/pairs.parquet
      - artifacts/corpus/held_out.parquet
      - src/domainmt/pipeline/stages/memory.py
      - src/domainmt/memory
      - src/domainmt/evaluation
      - src/domainmt/text
    params: [systems]
    outs: [artifacts/memory]
    metrics:
      - results/metrics/memory.json: {cache: false}

  embed:
    cmd: domainmt stage embed
    deps:
      - artifacts/baseline
      - artifacts/corpus/train.parquet
      - artifacts/corpus/dev.parquet
      - artifacts/corpus/test.parquet
      - src/domainmt/pipeline/stages/embed.py
      - src/domainmt/pipeline/embedding.py
      - src/domainmt/pipeline/vectors.py
      - src/domainmt/domains
      - src/domainmt/evaluation
      - src/domainmt/engines
      - src/domainmt/models
      - src/domainmt/text
    params: [embed, outside, cluster.method, systems]
    outs:
      - artifacts/embeddings: {persist: true}
    metrics:
      - results/metrics/embed.json: {cache: false}

  layers:
    cmd: domainmt stage layers
    deps:
      - artifacts/backbone
      - artifacts/baseline
      - artifacts/first-epoch
      - artifacts/corpus/train.parquet
      - artifacts/corpus/test.parquet
      - src/domainmt/pipeline/stages/layers.py
      - src/domainmt/studies
      - src/domainmt/domains
      - src/domainmt/engines
      - src/domainmt/models
      - src/domainmt/text
    params: [layers, outside.name]
    outs: [artifacts/layers]
    metrics:
      - results/metrics/layers.json: {cache: false}
    plots:
      - results/plots/layers.csv: {cache: false, template: bar_horizontal, x: test_purity, y: layer}

  cluster:
    cmd: domainmt stage cluster
    deps:
      - artifacts/embeddings
      - artifacts/corpus/train.parquet
      - artifacts/corpus/dev.parquet
      - artifacts/corpus/test.parquet
      - src/domainmt/pipeline/stages/cluster.py
      - src/domainmt/pipeline/assignment.py
      - src/domainmt/pipeline/vectors.py
      - src/domainmt/domains
      - src/domainmt/evaluation
      - src/domainmt/models
      - src/domainmt/text
    params: [embed, outside.layer, cluster, systems]
    outs: [artifacts/clusters]
    metrics:
      - results/metrics/cluster.json: {cache: false}
    plots:
      - results/plots/cluster.csv: {cache: false, template: bar_horizontal, x: pairs, y: cluster}

  experts:
    foreach: ${systems}
    do:
      cmd: domainmt stage experts@${item}
      deps:
        - artifacts/baseline
        - artifacts/clusters/${item}/parts.json
        - artifacts/clusters/${item}/train.npy
        - artifacts/clusters/${item}/dev.npy
        - artifacts/corpus/train.parquet
        - artifacts/corpus/dev.parquet
        - src/domainmt/pipeline/stages/experts.py
        - src/domainmt/pipeline/expert_training.py
        - src/domainmt/pipeline/finetuning.py
        - src/domainmt/training
        - src/domainmt/evaluation
        - src/domainmt/engines
        - src/domainmt/models
        - src/domainmt/text
      params: [experts]
      outs:
        - artifacts/experts/${item}
      metrics:
        - results/metrics/experts-${item}.json: {cache: false}
      plots:
        - results/plots/experts-${item}.csv: {cache: false, template: scatter, x: update, y: dev_loss}

  fallback:
    cmd: domainmt stage fallback
    deps:
      - artifacts/backbone
      - artifacts/baseline
      - artifacts/robust
      - artifacts/clusters
      - artifacts/corpus/train.parquet
      - artifacts/corpus/dev.parquet
      - artifacts/corpus/general_dev.parquet
      - src/domainmt/pipeline/stages/fallback.py
      - src/domainmt/pipeline/fallback_blend.py
      - src/domainmt/pipeline/fallback_choice.py
      - src/domainmt/pipeline/fallback_trial.py
      - src/domainmt/pipeline/finetuning.py
      - src/domainmt/domains
      - src/domainmt/training
      - src/domainmt/evaluation
      - src/domainmt/engines
      - src/domainmt/models
      - src/domainmt/text
    params: [backbone.name, baseline, monolingual, robust, systems, ensemble.fallback]
    outs: [artifacts/fallback.json]
    metrics:
      - results/metrics/fallback.json: {cache: false}

  assemble:
    cmd: domainmt stage assemble
    deps:
      - artifacts/backbone
      - artifacts/baseline
      - artifacts/robust
      - artifacts/clusters
      - artifacts/experts
      - artifacts/memory
      - artifacts/corpus/dev.parquet
      - artifacts/fallback.json
      - src/domainmt/pipeline/stages/assemble.py
      - src/domainmt/pipeline/calibrating.py
      - src/domainmt/pipeline/fallback_blend.py
      - src/domainmt/pipeline/fallback_choice.py
      - src/domainmt/pipeline/gating.py
      - src/domainmt/translation
      - src/domainmt/memory
      - src/domainmt/domains
      - src/domainmt/training
      - src/domainmt/evaluation
      - src/domainmt/engines
      - src/domainmt/models
      - src/domainmt/text
    params: [systems, experts.batch_tokens, experts.precision, baseline.rank, ensemble.blend, ensemble.gate, ensemble.strangest, decode]
    outs: [artifacts/ensembles]
    metrics:
      - results/metrics/assemble.json: {cache: false}

  translate:
    foreach: ${systems}
    do:
      cmd: domainmt stage translate@${item}
      deps:
        - artifacts/ensembles/${item}
        - artifacts/clusters/${item}
        - artifacts/corpus/dev.parquet
        - artifacts/corpus/test.parquet
        - artifacts/corpus/general_test.parquet
        - src/domainmt/pipeline/stages/translate.py
        - src/domainmt/translation
        - src/domainmt/memory
        - src/domainmt/domains
        - src/domainmt/evaluation
        - src/domainmt/engines
        - src/domainmt/models
        - src/domainmt/text
      params: [decode]
      outs:
        - artifacts/translations/${item}
      metrics:
        - results/metrics/translate-${item}.json: {cache: false}

  evaluate:
    cmd: domainmt stage evaluate
    deps:
      - artifacts/translations
      - artifacts/corpus/dev.parquet
      - artifacts/corpus/test.parquet
      - artifacts/corpus/general_test.parquet
      - artifacts/corpus/train.parquet
      - artifacts/corpus/pairs.parquet
      - artifacts/clusters
      - src/domainmt/pipeline/stages/evaluate.py
      - src/domainmt/report
      - src/domainmt/translation
      - src/domainmt/evaluation
      - src/domainmt/text
    params: [languages, systems, evaluate]
    outs: [artifacts/comparison]
    metrics:
      - results/metrics/evaluate.json: {cache: false}
    plots:
      - results/plots/evaluate.csv: {cache: false, template: bar_horizontal, x: bleu, y: system}

  report:
    cmd: domainmt stage report
    deps:
      - artifacts/imported
      - artifacts/corpus
      - artifacts/embeddings
      - artifacts/layers
      - artifacts/clusters
      - artifacts/translations
      - artifacts/comparison
      - results/metrics/assemble.json
      - results/metrics/prepare.json
      - results/plots
      - src/domainmt/pipeline/stages/report.py
      - src/domainmt/pipeline/vectors.py
      - src/domainmt/report
      - src/domainmt/studies
      - src/domainmt/translation
      - src/domainmt/domains
      - src/domainmt/topics
      - src/domainmt/evaluation
      - src/domainmt/models
      - src/domainmt/text
    params: [languages, clean, backbone.name, embed.layer, cluster.method, topics.models, robustness.starts, systems, evaluate, tracking.name]
    outs: [artifacts/report]
    metrics:
      - results/metrics/report.json: {cache: false}

  # It reads all that the others read, so that it completes the MLflow run whenever one of them ran.
  register:
    cmd: domainmt stage register
    deps:
      - data
      - artifacts/imported
      - artifacts/comparison
      - artifacts/corpus/train.parquet
      - artifacts/corpus/pairs.parquet
      - artifacts/corpus/dev.parquet
      - artifacts/ensembles
      - artifacts/report
      - artifacts/translations
      - results/metrics
      - src/domainmt
    params:
      - params.yaml:
    outs: [artifacts/summary.txt]
