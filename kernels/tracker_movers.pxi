# Whether foreground that no model claims is an object.

cdef float MOVER_SECONDS = 0.6
cdef float MOVER_TRAVEL = 0.5
cdef float MOVER_EVIDENCE = 1.0


cdef bint is_real_mover(const Track* t, double time) noexcept nogil:
    return time - t.born >= MOVER_SECONDS and t.hits >= 4 and travelled(t) >= MOVER_TRAVEL and t.evidence >= MOVER_EVIDENCE
