extends: f1.yaml
data: {rows: {path: "${DATASETS}/f1/driver-dnf.csv", label: dnf}}
task: {type: row_classification, metric: auc}
