"""Video sources, camera workers, recording and delivery."""
