include: _task.yml
task: aha_countdown_n4
