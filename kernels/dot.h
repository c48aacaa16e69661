/* Scores of windows on a map of 32-byte HOG cells. Compilers do not find the byte multiply-add by themselves. */
#pragma once
#include "vector.h"

#ifdef WL_X86
/* Two cells times their weights. Values are at most 63, so four products fit a 16-bit lane. */
WL_AVX2 static inline __m256i wl_two_cells(const uint8_t *cells, const int8_t *weights) {
    const __m256i *c = (const __m256i *)cells, *w = (const __m256i *)weights;
    __m256i first = _mm256_maddubs_epi16(_mm256_loadu_si256(c), _mm256_loadu_si256(w));
    __m256i second = _mm256_maddubs_epi16(_mm256_loadu_si256(c + 1), _mm256_loadu_si256(w + 1));
    return _mm256_madd_epi16(_mm256_add_epi16(first, second), _mm256_set1_epi16(1));
}

/* `count` neighbouring windows share each load of the weights. It is a constant, so the loops over it unroll. */
WL_AVX2 __attribute__((always_inline)) static inline void wl_score_group(
    const uint8_t *cells, int stride, const int8_t *weights, int rows, int columns, const int count, int32_t *out) {
    __m256i sums[4] = {{0}};
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x += 2, weights += 64)
            for (int i = 0; i < count; i++)
                sums[i] = _mm256_add_epi32(sums[i], wl_two_cells(cells + (y * stride + x + i) * 32, weights));
    for (int i = 0; i < count; i++) {
        __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(sums[i]), _mm256_extracti128_si256(sums[i], 1));
        sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0x4e));
        out[i] = _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0xb1)));
    }
}

WL_AVX2 static void wl_score_row_avx2(
    const uint8_t *cells, int stride, const int8_t *weights, int rows, int columns, int count, int32_t *out) {
    int i = 0;
    for (; i + 4 <= count; i += 4) wl_score_group(cells + i * 32, stride, weights, rows, columns, 4, out + i);
    for (; i < count; i++) wl_score_group(cells + i * 32, stride, weights, rows, columns, 1, out + i);
}
#endif

/* Scores `count` windows of `rows` x `columns` cells, each one cell right of the last. `columns` is even, and a row
 * of the map has `stride` cells. */
static void wl_score_row(
    const uint8_t *cells, int stride, const int8_t *weights, int rows, int columns, int count, int32_t *out) {
#ifdef WL_X86
    if (WL_HAS_AVX2) {
        wl_score_row_avx2(cells, stride, weights, rows, columns, count, out);
        return;
    }
#endif
    for (int i = 0; i < count; i++) {
        int32_t sum = 0;
        for (int y = 0; y < rows; y++)
            for (int k = 0; k < columns * 32; k++)
                sum += cells[(y * stride + i) * 32 + k] * weights[y * columns * 32 + k];
        out[i] = sum;
    }
}
