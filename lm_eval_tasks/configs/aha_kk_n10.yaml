include: _task.yml
task: aha_kk_n10
