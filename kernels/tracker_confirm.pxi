# When a new track is believed, and may raise alarms. A girth is the root of the foreground's area.

# Evidence is the sum of scores beyond neutral, ten times a second.
cdef float CONFIRM_MOVING = 0.8  # two good detections
cdef float CONFIRM_STILL = 2.5  # a model also fires on posts and bins, again and again
cdef float MOVED = 0.1  # sizes; more than a box jitters
cdef float CONFIRM_SMALL = 6  # a cat from behind looks like a far person, but not for long and not clearly
cdef float SMALL_SCORE = 0.4  # mean evidence, likewise
cdef float SMALL_FRAMES = 40  # over which that mean is asked for
cdef float SOLID_FILL = 0.3  # of a vehicle's box; less, and the model has fired on scenery
cdef float MOVER_EVIDENCE = 0.6  # a blob's score is the solidity of its outline
cdef float MOVER_SCORE = 0.12  # mean evidence; the outlines of waves and leaves stay below it

# What any object does, and rain, glints and leaves do not:
cdef float MOVER_SECONDS = 0.7  # chance does not line up drops or glints for as long
cdef float LARGE_SECONDS = 0.3  # for what is so near that it crosses the picture within a second
cdef float LARGE_SHARE = 0.2  # girth over the picture's height
cdef float BULKY_SECONDS = 0.3  # longer than a raindrop or a scrap of light sticks to a cat
cdef float MOST_MISSED = 0.25  # of the frames
cdef float LEAST_FILL = 0.18  # of its box; a walker in mid-stride fills a quarter
cdef float GIRTH_SPREAD = 0.3  # unless the picture's edge cuts it
cdef float LEAST_TRAVEL_PX = 6  # more than a pole shakes
cdef float TRAVEL_SECONDS = 0.4  # girths travelled times the time taken, so what is slow must keep on for longer
cdef float STEADINESS = 6  # travel over scatter within a second; a longer stretch may be rougher

# What is only brighter than the background may be an insect or a light, and must do more:
cdef float BRIGHT_SHARE = 0.6  # of the frames
cdef float GLOW_SECONDS = 1.2  # few insects fly straight for as long
cdef float DISC_SECONDS = 2  # for what is round and blurred, as a speck out of focus is
cdef float DISC_SHAPE = 0.4  # log of height over width
cdef float GLOW_STEADINESS = 12  # a bright body has a clear mask, so its centre does not jump
cdef float GLOW_SCATTER = 0.25  # girths
cdef float GLOW_SPEED = 6  # girths a second; a jogger's
cdef float UPRIGHT_GLOW_SPEED = 10  # a sprinter's
cdef float GLOW_GIRTH_SPREAD = 0.15  # an insect's size changes with its distance from the lens
cdef float MOST_GLOW = 0.45  # people in thermal pictures reach 0.3
cdef float MOST_BLUR = 0.03  # of the picture's height; only what is at the lens is so far out of focus
cdef float MOST_DISC_BLUR = 0.017  # likewise; a disc has no other sign of being an object
cdef float PASSER_SPEED = 1.5  # girths a second; what is large and slower may be crawling on the glass
cdef float PASSER_GLOW = 0.3  # motion blur stays below it, the edge of a beam does not


cdef bint deserves_id(const Track* t, float picture_height) noexcept nogil:
    cdef float frames = (t.seen - t.born) / FULL_WEIGHT_SECONDS
    if t.label == BLOB:
        return (
            t.evidence >= max(MOVER_EVIDENCE, MOVER_SCORE * frames)
            and t.trail.bulky_seconds >= BULKY_SECONDS - 0.01
            and travels(t, picture_height)
        )
    if t.hits < 3 or t.evidence < (CONFIRM_MOVING if travelled(t) > MOVED else CONFIRM_STILL):
        return False
    if not t.trail.count:  # detections without pictures
        return True
    cdef const Trail* trail = &t.trail
    cdef bint small = trail.steps[trail.count - 1].traits.bulk < 1 or trail.small_girth > 0 > trail.bulky_seconds
    if small and t.votes[t.label] < max(CONFIRM_SMALL, SMALL_SCORE * min(frames, SMALL_FRAMES)):
        return False
    # To a model, a round glow looks like the back of a car, and a streak of rain like a person.
    cdef Course whole = course_of(&t.trail, t.trail.count)
    if whole.soft_share < 0.5 and (is_upright(t) or whole.bright_share < BRIGHT_SHARE and whole.fill > SOLID_FILL):
        return True
    return travels(t, picture_height)


cdef bint travels(const Track* t, float picture_height) noexcept nogil:
    """Whether the trail ends in a stretch, of any length, that only an object would make."""
    if t.trail.count < 4:
        return False
    cdef Course c, whole = course_of(&t.trail, t.trail.count), latest = course_of(&t.trail, 4)
    cdef int count
    for count in range(4, t.trail.count + 1):
        c = course_of(&t.trail, count)
        c.blur = max(c.blur, latest.blur)  # what was still cut by the picture's edge showed too little of it
        if is_steady(&c, picture_height) and (
            whole.bright_share < BRIGHT_SHARE
            or passes_close_by(&c, picture_height)
            or is_bright_body(&c, whole.soft_share > 0.5 or t.label != BLOB, picture_height)
        ):
            return True
    return False


cdef bint is_steady(const Course* c, float picture_height) noexcept nogil:
    return (
        c.seconds >= (LARGE_SECONDS if c.girth > LARGE_SHARE * picture_height else MOVER_SECONDS) - 0.01
        and c.missed_share <= MOST_MISSED
        and c.girth_spread < GIRTH_SPREAD + c.cut_share
        and c.fill >= LEAST_FILL
        and c.travel >= max(LEAST_TRAVEL_PX, STEADINESS * c.scatter / max(c.seconds, 1))
        and c.travel * max(c.seconds, MOVER_SECONDS) >= TRAVEL_SECONDS * c.girth
    )


cdef bint passes_close_by(const Course* c, float picture_height) noexcept nogil:
    """As a pale shirt does under a camera above a door."""
    return (
        c.girth > LARGE_SHARE * picture_height
        and c.glow < PASSER_GLOW
        and c.travel > PASSER_SPEED * c.girth * c.seconds
    )


cdef bint is_bright_body(const Course* c, bint soft, float picture_height) noexcept nogil:
    """Someone in a thermal picture glows as an insect does, but goes straight, at a pace that suits their size."""
    cdef bint is_round = fabsf(c.shape) < DISC_SHAPE
    cdef float speed = UPRIGHT_GLOW_SPEED if c.shape > logf(UPRIGHT) else GLOW_SPEED
    if c.travel > speed * c.girth * c.seconds or c.scatter > GLOW_SCATTER * c.girth or c.fill < SOLID_FILL:
        return False
    return not soft and not is_round or (
        c.seconds >= (DISC_SECONDS if is_round and soft else GLOW_SECONDS) - 0.01
        and c.glow < MOST_GLOW
        and c.blur < (MOST_DISC_BLUR if is_round else MOST_BLUR) * picture_height
        and c.travel >= GLOW_STEADINESS * c.scatter
        and (c.girth_spread < GLOW_GIRTH_SPREAD or c.cut_share > 0.2)
    )
