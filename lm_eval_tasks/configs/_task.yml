# What the sixteen tasks share. The task's name gives its family and level.
class: !function aha_plugin.task.puzzle_task.PuzzleTask
output_type: generate_until
training_split: train
test_split: test
doc_to_text: question
num_fewshot: 0
generation_kwargs:
  until: []
  do_sample: true
  temperature: 0.6
  top_p: 0.95
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - {metric: pass@k, aggregation: mean, higher_is_better: true}
  - {metric: cut_off, aggregation: mean, higher_is_better: false}
  - {metric: no_answer, aggregation: mean, higher_is_better: false}
  - {metric: reflection_rate, aggregation: mean, higher_is_better: null}
  - {metric: language_mixing, aggregation: mean, higher_is_better: false}
  - {metric: language_repetition, aggregation: mean, higher_is_better: false}
  - {metric: path_repetition, aggregation: mean, higher_is_better: false}
metadata:
  version: 2.0
