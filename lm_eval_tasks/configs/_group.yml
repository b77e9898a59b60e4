# What the three groups share.
aggregate_metric_list:
  - {metric: acc, weight_by_size: true}
  - {metric: pass@k, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: reflection_rate, weight_by_size: true}
  - {metric: language_mixing, weight_by_size: true}
  - {metric: language_repetition, weight_by_size: true}
  - {metric: path_repetition, weight_by_size: true}
metadata:
  version: 2.0
