extends: f1.yaml
data: {rows: {path: "${DATASETS}/f1/driver-position.csv", label: position}}
task: {type: row_regression, loss: mae, metric: mae}
