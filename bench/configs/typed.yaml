# GraphSAGE on two types of node and four of edge, from ../peers/write_typed.py. ../peers/gpu_pyg.py has the same.
extends: sage.yaml
data:
  node_types:
    paper: {path: "${TYPED}/paper.csv", id: id, label: label, split: split, feature_file: "${TYPED}/paper.npy"}
    author: {path: "${TYPED}/author.csv", id: id, feature_file: "${TYPED}/author.npy"}
  edge_types:
    paper_paper: {path: "${TYPED}/paper_paper.csv", source_type: paper, target_type: paper}
    author_paper: {path: "${TYPED}/author_paper.csv", source_type: author, target_type: paper}
    paper_author: {path: "${TYPED}/paper_author.csv", source_type: paper, target_type: author}
    author_author: {path: "${TYPED}/author_author.csv", source_type: author, target_type: author}
sampler: {fanout: [15, 10]}
