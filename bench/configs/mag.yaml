# R-GCN with the settings of OGB's example for ogbn-mag, on the tables of ../peers/write_mag.py.
# ../peers/typed.py has the same model.
data:
  cache_dir: ${MAG}/cache
  node_types:
    paper: {path: "${MAG}/paper.parquet", id: id, label: label, split: split, feature_file: "${MAG}/paper.npy"}
    author: {path: "${MAG}/author.parquet", id: id, feature_file: "${MAG}/author.npy"}
    institution: {path: "${MAG}/institution.parquet", id: id, feature_file: "${MAG}/institution.npy"}
    field: {path: "${MAG}/field.parquet", id: id, feature_file: "${MAG}/field.npy"}
  edge_types:
    paper_paper: {path: "${MAG}/paper_paper.parquet", source_type: paper, target_type: paper}
    author_paper: {path: "${MAG}/author_paper.parquet", source_type: author, target_type: paper}
    paper_author: {path: "${MAG}/paper_author.parquet", source_type: paper, target_type: author}
    author_institution: {path: "${MAG}/author_institution.parquet", source_type: author, target_type: institution}
    institution_author: {path: "${MAG}/institution_author.parquet", source_type: institution, target_type: author}
    paper_field: {path: "${MAG}/paper_field.parquet", source_type: paper, target_type: field}
    field_paper: {path: "${MAG}/field_paper.parquet", source_type: field, target_type: paper}
model: {type: rgcn, hidden: 64, dropout: 0.5}
sampler: {fanout: [25, 20]}
train: {batch_size: 1024, lr: 0.003, eval_every: never}
