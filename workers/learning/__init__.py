"""A live camera learns its scene: a student in the worker samples it, and the tutor in the server runs the jobs."""
