from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "vector.h" nogil:
    ctypedef void vectorised "WL_VECTORISED"
    ctypedef const uint8_t* u8_in "WL_RESTRICT(const uint8_t)"
    ctypedef uint8_t* u8_out "WL_RESTRICT(uint8_t)"
    ctypedef const int16_t* i16_in "WL_RESTRICT(const int16_t)"
    ctypedef int16_t* i16_out "WL_RESTRICT(int16_t)"
    ctypedef const uint16_t* u16_in "WL_RESTRICT(const uint16_t)"
    ctypedef uint16_t* u16_out "WL_RESTRICT(uint16_t)"
    ctypedef const int32_t* i32_in "WL_RESTRICT(const int32_t)"
    ctypedef int32_t* i32_out "WL_RESTRICT(int32_t)"
    ctypedef const float* f32_in "WL_RESTRICT(const float)"
    ctypedef float* f32_out "WL_RESTRICT(float)"
