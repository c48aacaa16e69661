# What the stages of the background kernel share.
#
# A cell is 4x4 pixels and a tile is 8 cells of one row. Every plane has a blank margin, a tile wide and two cells
# high, so that no stage checks bounds when it looks at a neighbour. Cells are named by their index in such a plane.

cdef enum:
    CELL = 4
    TILE = 8
    TILE_PX = 32
    MARGIN_ROWS = 2
    COMPONENTS = 3
    FRACTION_BITS = 6  # of the background picture, whose 16 bits leave room for light beyond white
    MOST_BLOBS = 128

cdef enum Kind:
    CLEAR = 0  # as the background
    FAINT = 1  # a little darker, with the background's colour and texture
    LIT = 2  # likewise, but brighter or clearly darker
    DARK = 3  # likewise, but so dark or sharp that only its shape can show it to be a shadow
    MARKED = 4  # a colour or an edge that light cannot explain

cdef enum Firing:
    DARKER = 1
    BRIGHTER = 2

cdef enum Cover:
    OPEN = 0
    SHADED = 1  # by a shadow, a light or a ghost, which may become background but is no noise
    COVERED = 2  # by an object; a bit of its own, so that covers can be dilated together
    HELD = 4

cdef struct Plane:
    const uint8_t* pixels
    Py_ssize_t stride

cdef struct Span:
    int left, top, right, bottom

cdef struct Colours:
    float* y
    float* u
    float* v

cdef struct Component:
    Colours mean
    float* luma_variance
    float* chroma_variance
    float* weight

# What is worked out only for the cells near a change.
cdef struct Detail:
    float difference  # mean absolute difference of the pixels from the background picture
    float across, down  # mean gradient of that difference
    float texture  # mean gradient of the background picture
    float colour  # distance from the background's colour that light does not explain
    float luma_noise, pixel_noise  # standard deviation of the mean, and mean deviation of a pixel
    float chroma_noise
    float anchor  # the luma that the cell has kept for `still_seconds`
    float still_seconds
    float unrest  # how often it has lately begun to differ, or changed from darker to brighter or back
    bint brighter
    uint32_t frame  # when it last differed
    int16_t above, below  # changed cells in an unbroken column, this one included

cdef struct State "wl_background":
    int width, height, columns, rows
    int stride, pixel_stride  # from one row of cells, or of pixels, to the next
    int first, end  # the cells outside this range are all margin
    uint32_t frame
    float black
    float luma_floor, chroma_floor  # the least variances in this frame
    bint murky  # too grey or noisy to tell plain clothes from light by colour and texture
    int streaks  # pieces of what looked like rain in the last frame
    float shake  # how far, in cells, the frame may be off the model
    Plane y, u, v

    Colours seen
    Component[COMPONENTS] mixture  # the heaviest first
    float* grain  # mean absolute difference of a cell's pixels from the picture while nothing is there
    float* support  # seconds for which the heaviest component has been seen
    int16_t* picture

    uint8_t* inside  # 1 except in the margin
    uint8_t* fired  # a Firing, or 0
    uint8_t* fired_before
    uint8_t* near  # set for fired cells and their neighbours, which are called active
    uint8_t* kind
    uint8_t* sides  # the directions in which part of an object lies
    uint8_t* kept  # 1 for part of an object
    uint8_t* share  # of the cell that the mask takes, from 0 to 255
    uint8_t* cover
    uint8_t* claim  # the cover before its fringe is added
    uint8_t* pending  # all 0 between searches for regions
    int16_t* threshold
    Detail* detail
    int16_t* difference
    uint8_t* votes
    uint8_t* mask

    int32_t* active  # the cells set in `near`, in reading order
    int32_t* tiles  # the first cell of each tile that holds one
    int32_t* region
    int active_count, tile_count


cdef extern from *:
    # Without the promise, each byte that a stage stores would make it load all these pointers again.
    ctypedef State* Shared "WL_RESTRICT(struct wl_background)"
    const float TINY "1e-6f"  # keeps decaying values away from the slow denormal range, and divisors from 0
    const int16_t NEVER "INT16_MAX"  # a threshold that no difference reaches


cdef inline int cell_at(State* s, int row, int column) noexcept nogil:
    return (row + MARGIN_ROWS) * s.stride + TILE + column


cdef inline int beside(State* s, int j) noexcept nogil:
    """The step to the cell on side `j` of four."""
    return (2 * (j % 2) - 1) * (1 if j < 2 else s.stride)


cdef inline int around(State* s, int j) noexcept nogil:
    """The step to cell `j` of the nine that a cell is the centre of."""
    return (j // 3 - 1) * s.stride + j % 3 - 1


cdef inline int row_of(State* s, int cell) noexcept nogil:
    return cell // s.stride - MARGIN_ROWS


cdef inline int column_of(State* s, int cell) noexcept nogil:
    return cell % s.stride - TILE


cdef inline Py_ssize_t corner_of(State* s, int cell) noexcept nogil:
    """The index of the cell's first pixel in the planes that have the same margin."""
    return <Py_ssize_t>(cell // s.stride) * CELL * s.pixel_stride + cell % s.stride * CELL


cdef inline int clamp(float value, int most) noexcept nogil:
    return <int>smaller(larger(value, 0), most)  # in this order, NaN gives 0


cdef inline Span cells_under(State* s, float left, float top, float width, float height) noexcept nogil:
    return Span(
        clamp(left / CELL, s.columns),
        clamp(top / CELL, s.rows),
        clamp((left + width + CELL - 1) / CELL, s.columns),
        clamp((top + height + CELL - 1) / CELL, s.rows),
    )


cdef inline float square(float value) noexcept nogil:
    return value * value


cdef inline float larger(float a, float b) noexcept nogil:
    return a if a > b else b


cdef inline float smaller(float a, float b) noexcept nogil:
    return a if a < b else b


cdef inline int16_t magnitude(int16_t value) noexcept nogil:
    cdef int16_t negated = -value
    return value if value > negated else negated


cdef inline float relief(State* s, const float* plane, int cell) noexcept nogil:
    """The largest step from a cell to one of its four neighbours."""
    cdef float value = plane[cell]
    cdef float step = 0
    cdef int j, other
    for j in range(4):
        other = cell + beside(s, j)
        step = larger(step, s.inside[other] * fabsf(plane[other] - value))
    return step


cdef inline uint64_t tile_flags(const uint8_t* flags) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, flags, TILE)
    return word


cdef vectorised dilate(u8_in flags, u8_in inside, u8_out grown, int first, int end, int stride) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(first, end):
        grown[i] = -inside[i] & (
            flags[i - stride - 1] | flags[i - stride] | flags[i - stride + 1]
            | flags[i - 1] | flags[i] | flags[i + 1]
            | flags[i + stride - 1] | flags[i + stride] | flags[i + stride + 1]
        )
