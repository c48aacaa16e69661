# The layout of a look: what an object's pixels are like. looks.py describes it.

cdef enum:
    STRIPES = 6
    STRIPE_VALUES = 4
    TONES = 24  # STRIPES * STRIPE_VALUES
    COLOURS = 12
    LOOK = 48  # TONES + 2 * COLOURS
