data:
  node_types:
    driver: {path: "${DATASETS}/f1/drivers.csv", id: driver, features: {born: number, nationality: category}}
    constructor: {path: "${DATASETS}/f1/constructors.csv", id: constructor, features: {nationality: category}}
    circuit: {path: "${DATASETS}/f1/circuits.csv", id: circuit, features: {country: category}}
    race:
      path: "${DATASETS}/f1/races.csv"
      id: race
      time: time
      foreign_keys: {circuit: circuit}
      features: {year: number, round: number}
    result:
      path: "${DATASETS}/f1/results.csv.gz"
      id: none
      time: time
      foreign_keys: {race: race, driver: driver, constructor: constructor}
      features: {grid: number, position: {type: number, missing: mean}, order: number, points: number, laps: number, status: category}
    qualifying:
      path: "${DATASETS}/f1/qualifying.csv.gz"
      id: none
      time: time
      foreign_keys: {race: race, driver: driver, constructor: constructor}
      features: {position: number}
    standing:
      path: "${DATASETS}/f1/standings.csv.gz"
      id: none
      time: time
      foreign_keys: {race: race, driver: driver}
      features: {points: number, position: number, wins: number}
    constructor_result:
      path: "${DATASETS}/f1/constructor_results.csv.gz"
      id: none
      time: time
      foreign_keys: {race: race, constructor: constructor}
      features: {points: number}
    constructor_standing:
      path: "${DATASETS}/f1/constructor_standings.csv.gz"
      id: none
      time: time
      foreign_keys: {race: race, constructor: constructor}
      features: {points: number, position: number, wins: number}
  rows: {nodes: {driver: driver}, time: time, split: split, features: []}
