# The known mix: parliament, law, medicine and subtitles, German to English.

extends: published

languages:
  src: de
  tgt: en

data:
  train: [opus:Europarl@v8, opus:JRC-Acquis@v3.0, opus:EMEA@v3, opus:OpenSubtitles@v2018]

split:  # wide shares, since much of EMEA's held-out text is in train too, and is dropped
  dev_share: 0.04
  test_share: 0.04
  max_train: 500000
