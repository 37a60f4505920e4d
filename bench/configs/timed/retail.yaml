data:
  node_types:
    customer: {path: "${DATASETS}/online-retail/customers.csv", id: customer, features: {country: category}}
    product: {path: "${DATASETS}/online-retail/products.csv", id: product, features: {description: text}}
    line:
      path: ${DATASETS}/online-retail/lines.parquet
      id: none
      time: time
      foreign_keys: {customer: customer, product: product}
      features: {quantity: number, price: number, amount: number}
  forecast: {for: customer, from: line, window: 30d, test_at: 2011-11-09}
