include: _group.yml
group: aha_countdown
task:
  - aha_countdown_n3
  - aha_countdown_n4
  - aha_countdown_n5
  - aha_countdown_n6
  - aha_countdown_n7
  - aha_countdown_n8
  - aha_countdown_n9
  - aha_countdown_n10
