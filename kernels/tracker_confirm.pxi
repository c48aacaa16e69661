# When a new track is believed, and may raise alarms.

cdef float CONFIRM_MOVING = 0.8
cdef float CONFIRM_STILL = 2.5
cdef float MOVED = 0.1
cdef float MOVER_SECONDS = 0.6
cdef float MOVER_TRAVEL = 0.5
cdef float MOVER_EVIDENCE = 1.0


cdef bint deserves_id(const Track* t, double time) noexcept nogil:
    if t.label == BLOB:
        return is_real_mover(t, time)
    return t.hits >= 3 and t.evidence >= (CONFIRM_MOVING if travelled(t) > MOVED else CONFIRM_STILL)


cdef bint is_real_mover(const Track* t, double time) noexcept nogil:
    """Whether foreground that no model claims is an object."""
    return (
        time - t.born >= MOVER_SECONDS and t.hits >= 4 and travelled(t) >= MOVER_TRAVEL and t.evidence >= MOVER_EVIDENCE
    )
