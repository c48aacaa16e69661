"""Stochastic gradient descent on byte features. sgd.py describes the method and checks the arguments."""

include "vector.pxi"

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define WL_PREFETCH(address) __builtin_prefetch(address)
    #else
    #define WL_PREFETCH(address)
    #endif
    """
    void prefetch "WL_PREFETCH"(const void* address) noexcept nogil

cdef enum:
    LINE = 64  # bytes that one prefetch brings
    AVERAGE_EVERY = 16  # samples


cdef vectorised dot(u8_in sample, f32_in weights, Py_ssize_t count, u8_in coming, float* out) noexcept nogil:
    """Also fetches the next sample, since the random order defeats the CPU's own prefetching."""
    cdef float sums[LINE]
    cdef float total = 0
    cdef Py_ssize_t line, k
    for k in range(LINE):
        sums[k] = 0
    for line in range(count // LINE):
        prefetch(coming + line * LINE)
        for k in range(LINE):
            sums[k] += sample[line * LINE + k] * weights[line * LINE + k]
    for k in range(count - count % LINE, count):
        total += sample[k] * weights[k]
    for k in range(LINE):
        total += sums[k]
    out[0] = total


cdef vectorised step_towards(
    u8_in sample, f32_in mean, float step, f32_out weights, Py_ssize_t count, float* at_mean
) noexcept nogil:
    cdef float total = 0
    cdef Py_ssize_t k
    for k in range(count):
        weights[k] += step * (sample[k] - mean[k])
        total += weights[k] * mean[k]
    at_mean[0] = total


cdef vectorised blend(f32_in weights, float gain, float keep, f32_out average, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        average[k] = keep * average[k] + gain * weights[k]


def scores(const uint8_t[:, ::1] samples, const float[::1] weights, float[::1] out):
    cdef Py_ssize_t i, last = samples.shape[0] - 1
    with nogil:
        for i in range(last + 1):
            dot(&samples[i, 0], &weights[0], samples.shape[1], &samples[min(i + 1, last), 0], &out[i])


def descend(
    const uint8_t[:, ::1] samples, const float[::1] low, const float[::1] high, const int64_t[::1] order,
    const float[::1] mean, double penalty, double start, double bias_gain, float[::1] total, float[::1] average,
):
    """With the step 1 / (penalty * t), the weights are the sum of all corrections over penalty * t: no decay pass."""
    cdef Py_ssize_t position, i, count = samples.shape[1], last = order.shape[0] - 1
    cdef double scale, score, bias_total = 0, average_bias = 0, share, snapshots = 0
    cdef float raw, at_mean = 0, direction
    with nogil:
        for position in range(last + 1):
            i = order[position]
            scale = 1 / (penalty * (start + position))
            dot(&samples[i, 0], &total[0], count, &samples[order[min(position + 1, last)], 0], &raw)
            score = (raw - at_mean + bias_total) * scale
            if score < low[i] or score > high[i]:
                direction = 1 if score < low[i] else -1
                step_towards(&samples[i, 0], &mean[0], direction, &total[0], count, &at_mean)
                bias_total += direction * bias_gain
            if (last - position) % AVERAGE_EVERY == 0:
                # Later weights count more, as the square of their number.
                snapshots += 1
                share = 3 / (snapshots + 2)
                blend(&total[0], share * scale, 1 - share, &average[0], count)
                average_bias += share * ((bias_total - at_mean) * scale - average_bias)
    return average_bias
