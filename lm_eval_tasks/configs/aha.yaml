include: _group.yml
group: aha
task:
  - aha_kk
  - aha_countdown
