"""Where pictures come from: streams, files and the simulated camera."""
