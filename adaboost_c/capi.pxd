# The C API for Cython: `from adaboost_c cimport capi`. adaboost_c.h documents each function.
# Compile with adaboost_c.get_include() among the include directories; nothing is linked.

from cpython.object cimport PyObject
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint8_t, uint32_t

cdef extern from "adaboost_c.h" nogil:
    ctypedef struct adaboost_model:
        pass

    ctypedef enum adaboost_status:
        ADABOOST_OK, ADABOOST_NULL_POINTER, ADABOOST_WRONG_WIDTH, ADABOOST_SHORT_OUTPUT
        ADABOOST_BAD_ARGUMENT, ADABOOST_WRONG_TASK, ADABOOST_TOO_NEW, ADABOOST_NO_MEMORY
        ADABOOST_FILE_ERROR, ADABOOST_PYTHON_ERROR

    ctypedef struct adaboost_error:
        char[512] message

    ctypedef enum adaboost_dtype:
        ADABOOST_FLOAT, ADABOOST_DOUBLE

    ctypedef struct adaboost_matrix:
        const void *data
        adaboost_dtype dtype
        ptrdiff_t n_rows, n_features, row_stride, column_stride

    ctypedef enum adaboost_output:
        ADABOOST_DECISION, ADABOOST_PROBABILITY, ADABOOST_PREDICTION

    ctypedef struct adaboost_shape:
        ptrdiff_t n_features, n_trees, n_classes, n_scores, n_predictions

    ctypedef enum adaboost_algorithm:
        ADABOOST_SAMME, ADABOOST_SAMME_R, ADABOOST_GENTLE, ADABOOST_LOGIT, ADABOOST_MH, ADABOOST_R2

    ctypedef struct adaboost_options:
        size_t size
        adaboost_algorithm algorithm
        int32_t n_estimators, max_depth, min_samples_leaf, n_jobs
        uint32_t random_state
        double learning_rate
        const uint8_t *categorical

    ctypedef enum adaboost_criterion:
        ADABOOST_GINI, ADABOOST_ENTROPY, ADABOOST_LEAST_ERROR

    ctypedef struct adaboost_stump:
        int32_t feature, missing_left, left_class, right_class
        double threshold, error


cdef const char *status_message(adaboost_status status) noexcept nogil

cdef adaboost_status model_from_object(
    PyObject *source, adaboost_model **model, adaboost_error *error
) noexcept nogil
cdef adaboost_status model_to_object(const adaboost_model *model, PyObject **out) noexcept nogil
cdef adaboost_status model_load(
    const char *path, adaboost_model **model, adaboost_error *error
) noexcept nogil
cdef adaboost_status model_save(
    const adaboost_model *model, const char *path, adaboost_error *error
) noexcept nogil
cdef void model_free(adaboost_model *model) noexcept nogil

cdef adaboost_status model_shape(const adaboost_model *model, adaboost_shape *shape) noexcept nogil
cdef adaboost_status class_label(
    const adaboost_model *model, ptrdiff_t index, const char **text
) noexcept nogil
cdef adaboost_status feature_name(
    const adaboost_model *model, ptrdiff_t index, const char **text
) noexcept nogil
cdef adaboost_status category_code(
    const adaboost_model *model, ptrdiff_t feature, const char *text, double *code
) noexcept nogil

cdef adaboost_status score(
    const adaboost_model *model, adaboost_output output, const adaboost_matrix *X, double *out,
    ptrdiff_t out_size,
) noexcept nogil
cdef adaboost_status score_row(
    const adaboost_model *model, adaboost_output output, const double *row, ptrdiff_t n_features,
    double *out, ptrdiff_t out_size,
) noexcept nogil

cdef adaboost_status train(
    const adaboost_matrix *X, const double *y, const double *weights,
    const adaboost_options *options, adaboost_model **model, adaboost_error *error,
) noexcept nogil
cdef adaboost_status best_stump(
    const adaboost_matrix *X, const int32_t *labels, int32_t n_classes, const double *weights,
    adaboost_criterion criterion, adaboost_stump *stump,
) noexcept nogil
