"""Makes up a simulated camera's past, far faster than it could be rendered and analysed."""
