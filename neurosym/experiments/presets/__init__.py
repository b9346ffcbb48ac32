"""Named training configs. Each is a function of the task, for the few that vary with it."""
