# HOG cells. hog.py describes the channels.

from libc.math cimport M_PI, atan2, copysignf, fabsf, sqrtf

cdef enum:
    CELL = 4
    CHANNELS = 32
    BINS = 16
    ANGLES = 128
    TOP = 63  # the largest value of a channel

cdef extern from *:
    """
    #define WL_NOISE_ENERGY 600.0f
    #define WL_CLIP 0.2f
    """
    # Added to a block's energy, so that sensor noise on a blank wall is not stretched into texture.
    const float NOISE_ENERGY "WL_NOISE_ENERGY"
    const float CLIP "WL_CLIP"

# Each direction's votes for its two nearest bins. Directions are numbered by their place on the diamond
# |x| + |y| = 1, which takes a division instead of an arc tangent.
cdef float VOTES[(ANGLES + 1) * BINS]


cdef void fill_votes() noexcept:
    cdef int angle, lower
    cdef double x, y, place
    for angle in range(ANGLES + 1):
        x = abs(4.0 * angle / ANGLES - 2) - 1
        y = (1 - abs(x)) * (1 if angle <= ANGLES // 2 else -1)
        place = (atan2(y, x) / (2 * M_PI) + 1) * BINS
        lower = <int>place
        VOTES[angle * BINS + lower % BINS] = 1 - (place - lower)
        VOTES[angle * BINS + (lower + 1) % BINS] = place - lower


fill_votes()


cdef struct Grid:
    float left, top, step  # in pixels of the picture; a cell is CELL steps wide
    int rows, columns


cdef inline void gradients(
    f32_in above, f32_in here, f32_in below, f32_out size, i32_out votes, int count
) noexcept nogil:
    cdef int x
    cdef float dx, dy, turn
    for x in range(count):
        dx, dy = here[x + 2] - here[x], below[x + 1] - above[x + 1]
        size[x] = sqrtf(dx * dx + dy * dy)
        turn = <float>2 - copysignf(<float>1 + dx / (fabsf(dx) + fabsf(dy) + <float>1e-6), dy)
        votes[x] = <int>(turn * <float>(ANGLES // 4) + <float>0.5) * BINS


cdef inline void vote_row(f32_in size, i32_in votes, f32_out whole, f32_out left, int blocks) noexcept nogil:
    """For each run of CELL pixels between two cell centres: its histogram, and the left cell's part of it.

    The left cell gets 7/8, 5/8, 3/8 and 1/8 of the pixels' votes, which running sums give without multiplying.
    """
    cdef Py_ssize_t block, k
    cdef float one, two, three, four
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef const float* d
    for block in range(blocks):
        a, b, c, d = &VOTES[votes[0]], &VOTES[votes[1]], &VOTES[votes[2]], &VOTES[votes[3]]
        for k in range(BINS):
            one = a[k] * size[0]
            two = one + b[k] * size[1]
            three = two + c[k] * size[2]
            four = three + d[k] * size[3]
            whole[k] = four
            left[k] = (one + two + three) * <float>0.25 + four * <float>0.125
        size, votes, whole, left = size + CELL, votes + CELL, whole + BINS, left + BINS


cdef inline void spread_row(
    f32_in whole, f32_in left, float upper_share, f32_out upper, f32_out lower, int count
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float vote
    for i in range(count):
        vote = whole[i] - left[i] + left[i + BINS]
        upper[i] += vote * upper_share
        lower[i] += vote - vote * upper_share


cdef inline void cell_energies(f32_in histograms, f32_out energy, int columns) noexcept nogil:
    """Writes `columns` + 2 values: the first and the last repeat their neighbour."""
    cdef Py_ssize_t x, k
    cdef float total, both
    for x in range(columns):
        total = 0
        for k in range(BINS // 2):
            both = histograms[x * BINS + k] + histograms[x * BINS + k + BINS // 2]
            total += both * both
        energy[x + 1] = total
    energy[0], energy[columns + 1] = energy[1], energy[columns]


cdef inline void block_gains(f32_in upper, f32_in lower, f32_out gain, int count) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(count):
        gain[x] = <float>1 / sqrtf(upper[x] + upper[x + 1] + lower[x] + lower[x + 1] + NOISE_ENERGY)


cdef inline void normalise_row(
    f32_in histograms, f32_in above, f32_in below, f32_out values, u8_out out, int columns
) noexcept nogil:
    """`values` is room for a row of cells as floats."""
    cdef Py_ssize_t x, k
    cdef float value, a, b, c, d
    for x in range(columns):
        for k in range(BINS):
            values[x * CHANNELS + k] = histograms[x * BINS + k]
        for k in range(BINS // 2):
            values[x * CHANNELS + BINS + k] = histograms[x * BINS + k] + histograms[x * BINS + k + BINS // 2]
    for x in range(columns):
        a, b, c, d = above[x], above[x + 1], below[x], below[x + 1]
        for k in range(CHANNELS):
            value = values[x * CHANNELS + k]
            value = min(value * a, CLIP) + min(value * b, CLIP) + min(value * c, CLIP) + min(value * d, CLIP)
            out[x * CHANNELS + k] = <uint8_t><int32_t>(value * <float>(TOP / (4 * CLIP)) + <float>0.5)


cdef inline void texture_row(f32_in energy, f32_in above, f32_in below, uint32_t* out, int columns) noexcept nogil:
    """A cell's share of each of its four blocks, packed into channels 24 to 27."""
    cdef Py_ssize_t x
    cdef float size
    for x in range(columns):
        size = sqrtf(energy[x + 1]) * TOP
        out[x] = pack(size * above[x], size * above[x + 1], size * below[x], size * below[x + 1])


cdef inline void foreground_row(f32_in upper, f32_in lower, uint32_t* out, int columns) noexcept nogil:
    cdef Py_ssize_t x
    cdef float gain = TOP / <float>255
    for x in range(columns):
        out[x] = pack(upper[2 * x] * gain, upper[2 * x + 1] * gain, lower[2 * x] * gain, lower[2 * x + 1] * gain)


cdef inline uint32_t pack(float a, float b, float c, float d) noexcept nogil:
    cdef float half = 0.5
    return <int32_t>(a + half) | <int32_t>(b + half) << 8 | <int32_t>(c + half) << 16 | <int32_t>(d + half) << 24


cdef inline Py_ssize_t padded_width(Py_ssize_t columns) noexcept nogil:
    """Samples in a row: half a cell and one pixel more on each side, rounded up to whole vectors."""
    return (CELL * (columns + 1) + 2 + 7) & ~7


cdef inline Py_ssize_t scratch_bytes(Py_ssize_t columns) noexcept nogil:
    return 2 * sampler_bytes(padded_width(columns)) + 4 * 48 * (padded_width(columns) + 16) + 256


cdef inline float* take(float** memory, Py_ssize_t count) noexcept nogil:
    cdef float* start = memory[0]
    memory[0] += (count + 15) & ~15
    return start


cdef vectorised describe_grid(
    Pyramid picture, Pyramid mask, Grid grid, uint8_t* scratch, uint8_t* out
) noexcept nogil:
    """Works down the grid a row of cells at a time, so that everything but `out` stays in the first cache."""
    cdef int columns = grid.columns, width = padded_width(columns), bins = columns * BINS, row, y, x
    cdef float* memory = <float*>((<size_t>scratch + 63) & ~63)
    cdef float* above = take(&memory, width + 8)
    cdef float* here = take(&memory, width + 8)
    cdef float* below = take(&memory, width + 8)
    cdef float* size = take(&memory, width)
    cdef float* whole = take(&memory, bins + BINS)
    cdef float* left = take(&memory, bins + BINS)
    cdef int32_t* votes = <int32_t*>take(&memory, width)
    cdef float* done = take(&memory, bins)
    cdef float* upper = take(&memory, bins)
    cdef float* lower = take(&memory, bins)
    cdef float* done_energy = take(&memory, width)
    cdef float* energy = take(&memory, width)
    cdef float* gains_above = take(&memory, width)
    cdef float* gains_below = take(&memory, width)
    cdef float* mask_upper = take(&memory, width)
    cdef float* mask_lower = take(&memory, width)
    cdef uint32_t* texture = <uint32_t*>take(&memory, width)
    cdef uint32_t* foreground = <uint32_t*>take(&memory, width)
    cdef float* values = take(&memory, columns * CHANNELS)
    memset(above, 0, (memory - above) * sizeof(float))
    cdef int vectors = (columns + 8) & ~7
    cdef Sampler luma, shares
    cdef float margin = (CELL // 2 + 1) * grid.step
    start_sampler(&luma, picture, grid.left - margin, grid.top - margin, grid.step, width, <uint8_t*>memory)
    if mask is not None:
        start_sampler(
            &shares, mask, grid.left, grid.top, 2 * grid.step, (2 * columns + 7) & ~7,
            <uint8_t*>memory + sampler_bytes(width),
        )
    sample_row(&luma, 0, here)
    sample_row(&luma, 1, below)

    # Pass `row` completes the histograms of row - 1, and with them the normalisation of row - 2.
    for row in range(grid.rows + 2):
        if row <= grid.rows:
            for y in range(CELL):
                above, here, below = here, below, above
                sample_row(&luma, CELL * row + y + 2, below)
                gradients(above, here, below, size, votes, width)
                vote_row(size, votes, whole, left, columns + 1)
                spread_row(whole, left, (7 - 2 * y) * <float>0.125, upper, lower, bins)
            cell_energies(upper, energy, columns)
        if row == 1 or row > grid.rows:
            block_gains(energy if row == 1 else done_energy, energy if row == 1 else done_energy, gains_below, vectors)
        else:
            block_gains(done_energy, energy, gains_below, vectors)
        if row >= 2:
            normalise_row(done, gains_above, gains_below, values, out, columns)
            texture_row(done_energy, gains_above, gains_below, texture, vectors)
            if mask is not None:
                sample_row(&shares, 2 * (row - 2), mask_upper)
                sample_row(&shares, 2 * (row - 2) + 1, mask_lower)
                foreground_row(mask_upper, mask_lower, foreground, vectors)
            for x in range(columns):
                memcpy(out + x * CHANNELS + 24, texture + x, 4)
                memcpy(out + x * CHANNELS + 28, foreground + x, 4)
            out += columns * CHANNELS
        done, upper, lower = upper, lower, done
        memset(lower, 0, bins * sizeof(float))
        done_energy, energy = energy, done_energy
        gains_above, gains_below = gains_below, gains_above
