include: _group.yml
group: aha_kk
task:
  - aha_kk_n3
  - aha_kk_n4
  - aha_kk_n5
  - aha_kk_n6
  - aha_kk_n7
  - aha_kk_n8
  - aha_kk_n9
  - aha_kk_n10
