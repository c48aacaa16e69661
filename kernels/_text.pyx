"""Writes rows of numbers, times and words as text."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

# A form from 0 up is a number with that many decimals.
cdef enum:
    TIME = -1
    WORD = -2
    THOUSANDTHS = -3

cdef enum:
    DAY_SECONDS = 86_400

cdef char[200] PAIRS
cdef int pair
for pair in range(100):
    PAIRS[2 * pair], PAIRS[2 * pair + 1] = 48 + pair // 10, 48 + pair % 10


cdef inline uint64_t put_digits(uint8_t* at, uint64_t value, int count) noexcept nogil:
    """Writes the last `count` digits, and returns what is left of the value."""
    while count > 1:
        count -= 2
        memcpy(at + count, PAIRS + 2 * (value % 100), 2)
        value //= 100
    if count:
        at[0] = 48 + value % 10
        value //= 10
    return value


cdef inline uint8_t* put_number(uint8_t* at, int64_t value, int decimals) noexcept nogil:
    cdef uint64_t size = -<uint64_t>value if value < 0 else value
    cdef uint64_t limit = 10
    cdef int digits = 1
    at[0] = b"-"
    at += value < 0
    while digits < 19 and size >= limit:
        digits, limit = digits + 1, limit * 10
    cdef int whole = max(1, digits - decimals)
    at[whole] = b"."
    put_digits(at, put_digits(at + whole + 1, size, decimals), whole)
    return at + whole + decimals + (decimals > 0)


cdef inline void put_date(uint8_t* at, int64_t day) noexcept nogil:
    """Counts in years that begin in March, so that a leap day comes last. 400 of them have 146,097 days."""
    day += 719_468
    cdef int64_t of_era = day % 146_097
    cdef int64_t year = (of_era - of_era // 1460 + of_era // 36_524 - of_era // 146_096) // 365
    cdef int64_t of_year = of_era - (365 * year + year // 4 - year // 100)
    cdef int64_t month = (5 * of_year + 2) // 153
    put_digits(at, day // 146_097 * 400 + year + (month >= 10), 4)
    put_digits(at + 5, (month + 2) % 12 + 1, 2)
    put_digits(at + 8, of_year - (153 * month + 2) // 5 + 1, 2)
    at[4] = at[7] = b"-"


cdef inline void put_clock(uint8_t* at, uint64_t seconds) noexcept nogil:
    at[0] = b"T"
    put_digits(at + 1, seconds // 3600, 2)
    put_digits(at + 4, seconds // 60 % 60, 2)
    put_digits(at + 7, seconds % 60, 2)
    at[3] = at[6] = b":"


def write(
    const int64_t[:, ::1] pieces,
    const int64_t[::1] word_ends,
    const uint8_t[::1] words,
    const int64_t[:, ::1] values,
    const uint8_t[:, ::1] conditions,
    uint8_t[::1] out,
):
    """A piece is its form, its row of values, its row of conditions, and its first word."""
    cdef uint8_t* at = &out[0]
    cdef uint8_t[10] date
    cdef int64_t form, value, word, length, day = -1
    cdef Py_ssize_t row, piece
    with nogil:
        for row in range(values.shape[1]):
            for piece in range(pieces.shape[0]):
                if not conditions[pieces[piece, 2], row]:
                    continue
                form, value = pieces[piece, 0], values[pieces[piece, 1], row]
                if form >= 0:
                    at = put_number(at, value, form)
                elif form == TIME:
                    if value // DAY_SECONDS != day:
                        day = value // DAY_SECONDS
                        put_date(date, day)
                    memcpy(at, date, 10)
                    put_clock(at + 10, value % DAY_SECONDS)
                    at += 19
                elif form == THOUSANDTHS:
                    put_digits(at, value, 3)
                    at += 3
                else:
                    word = pieces[piece, 3] + value
                    length = word_ends[word + 1] - word_ends[word]
                    memcpy(at, &words[word_ends[word]], length)
                    at += length
    return at - &out[0]
