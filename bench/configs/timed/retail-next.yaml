extends: retail.yaml
data: {forecast: {aggregate: distinct, column: product}}
task: {metric: map@12}
