extends: retail.yaml
data: {forecast: {aggregate: none, active: 90d}}
task: {metric: auc}
