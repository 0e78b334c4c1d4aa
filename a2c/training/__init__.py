"""The training loop, the learner, schedules, validation and series of runs."""
