extends: retail.yaml
data: {forecast: {aggregate: sum, column: amount}}
task: {loss: mae, metric: mae}
