# What one rule does with one track, point by point. Nothing here looks ahead, so it is the same live and in a search.


cdef inline void watch_line(
    const Rule* rule, Watch* watch, const Point* point, Moment now, Marks* marks
) noexcept nogil:
    """A crossing counts once the object is clear of the dead band and has stayed across."""
    cdef Crossings cut
    if not watch.armed:
        watch.armed = is_clear(&rule.shape, now.place, dead_band(point))
        return
    cut = crossings(&rule.shape, watch.last.place, now.place)
    if not (cut.count or watch.net):
        return
    cdef bint clear = is_clear(&rule.shape, now.place, dead_band(point))
    if clear and now.time - watch.since >= STAY_MS:
        if passes(rule, watch, point):
            report(rule, watch, marks, RIGHT if watch.net > 0 else LEFT, watch.mark, point.known, watch.speed)
        watch.net, watch.since = 0, NEVER
    if cut.count:
        watch.net += cut.net
        watch.mark, watch.since = along(watch.last, now, cut.last), NEVER
    if watch.net and clear:
        watch.since = min(watch.since, now.time)
        watch.passed = passes(rule, watch, point)


cdef inline int visit_step(const Shape* zone, Visit* visit, const Watch* watch, Moment now, int band) noexcept nogil:
    """Returns ENTER, LEAVE, both or neither. Only leaving has a dead band, so that a narrow zone misses nobody."""
    cdef Crossings cut
    cdef int changes = 0
    if not watch.started:
        if contains(zone, now.place):
            visit[0] = Visit(ENTERING, True, now, now, -1, -1, NEVER)
        return 0
    cut = crossings(zone, watch.last.place, now.place)
    if cut.count:
        if visit.phase == OUTSIDE:
            visit.phase, visit.entered, visit.entry_edge = ENTERING, along(watch.last, now, cut.first), cut.first_edge
        visit.within ^= cut.count % 2
        visit.left, visit.exit_edge, visit.away_since = along(watch.last, now, cut.last), cut.last_edge, NEVER
    if visit.phase == ENTERING:
        # However brief, going in at one edge and out at another is no flicker.
        if (now.time if visit.within else visit.left.time) - visit.entered.time >= STAY_MS or (
            not visit.within and visit.entry_edge not in (-1, visit.exit_edge)
        ):
            visit.phase, changes = INSIDE, ENTER
        elif not visit.within:
            visit.phase = OUTSIDE
    if visit.phase == INSIDE and not visit.within:
        if not is_clear(zone, now.place, band):
            visit.away_since, visit.left.time = NEVER, max(visit.left.time, now.time - LATE_LEAVE_MS)
        elif now.time - visit.away_since >= STAY_MS:
            visit.phase = OUTSIDE
            changes |= LEAVE
        else:
            visit.away_since = min(visit.away_since, now.time)
    return changes


cdef inline bint held(Watch* watch, bint condition, int64_t time, int64_t duration) noexcept nogil:
    watch.since = min(watch.since, time) if condition else NEVER
    return time - watch.since >= duration


cdef inline bint goes_against(const Rule* rule, Watch* watch, Moment now, int band) noexcept nogil:
    """Whether the object has come far enough back from its furthest point, within 60 degrees of straight back."""
    cdef double across = now.place.x - watch.mark.place.x, down = now.place.y - watch.mark.place.y
    cdef double back = -(across * rule.arrow.x + down * rule.arrow.y)
    cdef double aside = fabs(across * rule.arrow.y - down * rule.arrow.x)
    if back <= 0 or aside > max(2.0 * band, 1.73 * back):
        watch.mark = now
        return False
    return back >= max(rule.reach, 5.0 * band)


cdef inline bint stands(const Rule* rule, Watch* watch, Moment now, int band) noexcept nogil:
    """Whether the object has kept its place long enough. After a report it must go a body's length to stop anew."""
    if distance(now.place, watch.mark.place) <= (10 if watch.reported else 2) * band:
        watch.moving_since = NEVER
        return now.time - watch.mark.time >= rule.duration
    watch.moving_since = min(watch.moving_since, now.time)
    if now.time - watch.moving_since >= STAY_MS:
        watch.mark, watch.moving_since, watch.reported = now, NEVER, False
    return False


cdef inline void watch_zone(
    const Rule* rule, Watch* watch, const Point* point, Moment now, Marks* marks
) noexcept nogil:
    cdef Visit* visit = &watch.visit
    cdef int band = dead_band(point), changes = visit_step(&rule.shape, visit, watch, now, band)
    cdef Moment moment = now
    cdef What what = ENTER if rule.kind == ZONE else MATCH
    cdef int64_t due_time, opening, told_until = watch.last.time
    cdef bint due
    if visit.phase != INSIDE and not changes:
        watch.passed = visit.within and passes(rule, watch, point)
        return
    if changes & ENTER:
        watch.mark, watch.since, watch.moving_since, watch.reported = visit.entered, NEVER, NEVER, False
    if rule.kind == ZONE:
        # An object that passes the filters only later, say once it is known to be a person, enters then.
        due = changes & ENTER or visit.within
        if changes & ENTER:
            moment = visit.entered
    elif rule.kind == LOITERING:
        due_time = visit.entered.time + rule.duration
        due = (now.time if visit.within else visit.left.time) >= due_time
        if due_time > watch.last.time or changes & ENTER:
            moment.time = due_time
    elif rule.kind == WRONG_WAY:
        due = held(watch, goes_against(rule, watch, now, band) and visit.within, now.time, STAY_MS)
        moment.time = watch.since
    elif rule.kind == SPEED:
        due = held(watch, visit.within and passes(rule, watch, point), now.time, rule.duration)
        moment.time = watch.since
    else:
        due = stands(rule, watch, now, band)
        if watch.mark.time + rule.duration > watch.last.time:
            moment.time = watch.mark.time + rule.duration
    if due and not watch.reported and passes(rule, watch, point):
        watch.reported, told_until = True, moment.time
        report(rule, watch, marks, what, moment, point.known, watch.speed)
    if watch.reported and rule.kind in (ZONE, LOITERING, STOPPED):
        # Whoever is still there when the schedule begins is reported then.
        opening = opening_after(rule, told_until)
        if opening <= (visit.left.time if changes & LEAVE else now.time):
            report(rule, watch, marks, what, Moment(opening, now.place), point.known, watch.speed)
    if changes & LEAVE and watch.reported:
        report(rule, watch, marks, LEAVE, visit.left, point.known, (visit.left.time - visit.entered.time) / 1000.0)


cdef inline void arrive(const Rule* rule, Watch* watch, int64_t known, Marks* marks) noexcept nogil:
    cdef int64_t took = max(<int64_t>0, watch.target.entered.time - watch.since)
    if watch.since != NEVER and took <= rule.duration:
        report(rule, watch, marks, MATCH, watch.target.entered, known, took / 1000.0)
    watch.since = NEVER


cdef inline void watch_route(
    const Rule* rule, Watch* watch, const Point* point, Moment now, Marks* marks
) noexcept nogil:
    """`since` is when the object was last in the first zone."""
    cdef int changes = visit_step(&rule.shape, &watch.visit, watch, now, dead_band(point))
    if changes & ENTER or (watch.visit.phase == INSIDE and watch.since != NEVER):
        watch.since = now.time if watch.visit.within else watch.visit.left.time
    changes = visit_step(&rule.target, &watch.target, watch, now, dead_band(point))
    if changes & ENTER or watch.target.phase == ENTERING:
        watch.passed = (
            watch.since != NEVER and watch.target.entered.time > watch.visit.entered.time and passes(rule, watch, point)
        )
    if changes & ENTER and watch.passed:
        arrive(rule, watch, point.known, marks)


cdef inline void watch_path(
    const Rule* rule, Watch* watch, const Point* point, Moment now, Marks* marks
) noexcept nogil:
    """The shape's corners lie close together, and `reached` of them have been passed in order."""
    cdef const Place* corners = rule.shape.corners
    cdef Place start = watch.last.place if watch.started else now.place
    cdef double share
    if watch.reported:
        return
    while watch.reached <= rule.shape.edges:
        share = nearest_share(start, now.place, corners[watch.reached]) if distance(start, now.place) else 1
        if distance(between(start, now.place, share), corners[watch.reached]) > rule.reach:
            break
        if not watch.reached:
            watch.since = now.time
        start = between(start, now.place, share)
        watch.reached += 1
    if watch.reached > rule.shape.edges:
        watch.reached, watch.reported = 0, passes(rule, watch, point)
        if watch.reported:
            report(rule, watch, marks, MATCH, now, point.known, (now.time - watch.since) / 1000.0)
    elif watch.reached and distance(now.place, corners[watch.reached]) > 2.5 * rule.reach:
        watch.reached = 0


cdef inline Moment moment_of(const Point* point) noexcept nogil:
    return Moment(point.time, Place(in_picture(point.x), in_picture(point.y)))


cdef inline void watch_point(const Rule* rule, Watch* watch, const Point* point, Marks* marks) noexcept nogil:
    cdef Moment now = moment_of(point)
    watch.look = point.look
    if rule.filter.needs_speed:
        measure_speed(rule, watch, point)
    if rule.kind == LINE:
        watch_line(rule, watch, point, now, marks)
    elif rule.kind == ROUTE:
        watch_route(rule, watch, point, now, marks)
    elif rule.kind == PATH:
        watch_path(rule, watch, point, now, marks)
    else:
        watch_zone(rule, watch, point, now, marks)
    watch.last, watch.started = now, True


cdef void watch_end(const Rule* rule, Watch* watch, int64_t known, int flags, Marks* marks) noexcept nogil:
    """An object that vanishes never came back, so whatever awaited its stay has happened."""
    cdef Visit* visit = &watch.visit
    cdef Moment left
    cdef What what = UNSEEN if flags & INTERRUPTED and visit.within else LEAVE
    if rule.kind == LINE and watch.since != NEVER and watch.passed:
        report(rule, watch, marks, RIGHT if watch.net > 0 else LEFT, watch.mark, known, watch.speed)
    elif rule.kind == ROUTE and watch.target.phase == ENTERING and watch.passed:
        arrive(rule, watch, known, marks)
    elif rule.kind == ZONE and visit.phase != OUTSIDE:
        if visit.phase == ENTERING:
            watch.reported = watch.passed
            if watch.reported:
                report(rule, watch, marks, ENTER, visit.entered, known, watch.speed)
        if watch.reported:
            left = watch.last if visit.within else visit.left
            report(rule, watch, marks, what, left, known, (left.time - visit.entered.time) / 1000.0)


cdef inline int64_t undecided_since(const Watch* watch) noexcept nogil:
    """The earliest time that an entry or a leave still to be reported can have, as far as known points tell."""
    if watch.visit.phase == ENTERING:
        return watch.visit.entered.time
    if watch.visit.phase == INSIDE:
        return watch.last.time if watch.visit.within else watch.visit.left.time
    return NEVER
