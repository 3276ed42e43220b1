# The known mix, English to Estonian.

extends: mix-de-en

languages:
  src: en
  tgt: et
