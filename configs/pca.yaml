# The quickstart on the principal components of its words: 128 dense numbers in place of thousands of sparse ones.
# They are fitted once and saved in the run folder, for `eval`, `predict` and `--resume`.
extends: quickstart.yaml

data:
  pca: 128

# Afterwards, `gnntrain eval runs/pca --probe` scores a ridge regression on the model's embeddings.
