"""Speed and accuracy beside the peers. Run each from the project's root: `python -m benchmarks.kernels`."""
