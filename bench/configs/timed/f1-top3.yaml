extends: f1.yaml
data: {rows: {path: "${DATASETS}/f1/driver-top3.csv", label: top3}}
task: {type: row_classification, metric: auc}
