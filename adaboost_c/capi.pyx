"""The C API: a capsule for C, and ``cimport`` for Cython. include/adaboost_c.h documents it."""

import os
from types import SimpleNamespace

import numpy as np

from . import _kernels
from ._model.container import NewerFormatError
from ._model.file import load
from ._model.model import Model

from cpython.exc cimport PyErr_SetInterrupt
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memcpy, strcmp, strcpy

from ._kernels.compiled cimport stump as stumps
from ._kernels.compiled.arrays cimport Rows
from ._kernels.compiled.link cimport LABELS, MEDIAN, TOTALS, Link, answers_per_row
from ._kernels.compiled.plan cimport Plan
from ._kernels.compiled.predict cimport Predictor
from ._kernels.compiled.totals cimport predict_rows

cdef extern from "Python.h" nogil:
    bint Py_IsInitialized()

cdef extern from "adaboost_c.h":
    """
    /* A macro, so that the C compiler checks each function against its place in the header. */
    #define FILL_TABLE(table, ...) do { \\
        adaboost_api filled = {ADABOOST_API_VERSION, sizeof(adaboost_api), __VA_ARGS__}; \\
        *(table) = filled; \\
    } while (0)
    """
    const char *ADABOOST_CAPSULE_NAME

    ctypedef struct adaboost_api:
        pass

    void FILL_TABLE(adaboost_api *table, ...)

if _kernels.backend != "compiled":
    raise ImportError("adaboost_c's C API needs the compiled core, but the NumPy one is in use.")

ALGORITHMS = ("SAMME", "SAMME.R", "gentle", "logit", "MH")


# ---- Handles ----

cdef struct Category:
    ptrdiff_t feature
    const char *text
    double code


cdef bytes utf8(value):
    return value if isinstance(value, bytes) else str(value).encode(errors="backslashreplace")


cdef class Handle:
    """What an ``adaboost_model *`` points to. Its C fields are read without the GIL."""

    cdef const Plan *plan
    cdef const Link *link
    cdef const char **labels
    cdef const char **names
    cdef Category *categories  # sorted by feature, then text
    cdef ptrdiff_t n_categories
    cdef object model
    cdef list kept

    def __init__(self, model):
        cdef Predictor predictor = model._predictor()
        cdef ptrdiff_t i
        self.model, self.kept = model, [predictor]
        self.plan, self.link = &predictor.trees.plan, &predictor.rule.link
        self.labels = self.texts(predictor.labels)
        if model.schema.names is not None:
            self.names = self.texts(model.schema.names)
        # Where 1 and "1" are both categories, the text comes first and is the one found.
        categories = sorted([
            (feature, utf8(category), not isinstance(category, str), code)
            for feature in np.flatnonzero(model.schema.n_categories).tolist()
            for code, category in enumerate(model.categories_[feature])
            if b"\0" not in utf8(category)
        ])
        self.kept.append(categories)
        self.n_categories = len(categories)
        self.categories = <Category *> self.allocate(len(categories) * sizeof(Category))
        for i in range(self.n_categories):
            feature, text, _, code = categories[i]
            self.categories[i] = Category(feature, <const char *> text, code)

    cdef void *allocate(self, size_t size) except NULL:
        buffer = bytearray(size + 1)
        self.kept.append(buffer)
        return <char *> buffer

    cdef const char **texts(self, values) except NULL:
        cdef const char **texts = <const char **> self.allocate(len(values) * sizeof(char *))
        cdef ptrdiff_t i
        for i in range(len(values)):
            text = utf8(values[i])
            self.kept.append(text)
            texts[i] = text
        return texts


cdef adaboost_status hand_over(source, adaboost_model **model) except *:
    handle = Handle(source)
    Py_INCREF(handle)
    model[0] = <adaboost_model *> <void *> handle
    return ADABOOST_OK


cdef adaboost_status refuse(adaboost_status status, adaboost_error *error) noexcept nogil:
    if error:
        strcpy(error.message, status_message(status))
    return status


cdef adaboost_status report(exception, adaboost_error *error) noexcept:
    cdef bytes message = utf8(str(exception) or type(exception).__name__)
    message = message[: sizeof(error.message) - 1].decode(errors="ignore").encode()
    if error:
        strcpy(error.message, message)
    if isinstance(exception, KeyboardInterrupt):
        PyErr_SetInterrupt()  # so that it still stops the program, once back in Python
    if isinstance(exception, NewerFormatError):
        return ADABOOST_TOO_NEW
    if isinstance(exception, (ValueError, TypeError, AttributeError)):
        return ADABOOST_BAD_ARGUMENT
    if isinstance(exception, OSError):
        return ADABOOST_FILE_ERROR
    return ADABOOST_NO_MEMORY if isinstance(exception, MemoryError) else ADABOOST_PYTHON_ERROR


cdef const char *status_message(adaboost_status status) noexcept nogil:
    if status == ADABOOST_OK:
        return "Success."
    if status == ADABOOST_NULL_POINTER:
        return "A pointer that is needed is null."
    if status == ADABOOST_WRONG_WIDTH:
        return "The rows don't have the model's number of features."
    if status == ADABOOST_SHORT_OUTPUT:
        return "The output has no room for all the answers."
    if status == ADABOOST_BAD_ARGUMENT:
        return "An argument is out of range, misaligned or of the wrong kind."
    if status == ADABOOST_WRONG_TASK:
        return "A regression model has no scores or probabilities."
    if status == ADABOOST_TOO_NEW:
        return "The header or model file is newer than the library. Please upgrade adaboost_c."
    if status == ADABOOST_NO_MEMORY:
        return "Memory ran out."
    if status == ADABOOST_FILE_ERROR:
        return "The file can't be read or written."
    return "Python raised an exception." if status == ADABOOST_PYTHON_ERROR else "Unknown status."


cdef adaboost_status model_from_object(
    PyObject *source, adaboost_model **model, adaboost_error *error
) noexcept nogil:
    if model:
        model[0] = NULL
    if not (source and model):
        return refuse(ADABOOST_NULL_POINTER, error)
    with gil:
        try:
            return hand_over(model_of(<object> source), model)
        except BaseException as exception:
            return report(exception, error)


cdef object model_of(source):
    model = source.model_ if hasattr(source, "get_params") else source
    if not isinstance(model, Model):
        raise TypeError(f"Expected a Model or a fitted estimator, not {type(source).__name__}.")
    return model


cdef adaboost_status model_to_object(const adaboost_model *model, PyObject **out) noexcept nogil:
    if not (model and out):
        return ADABOOST_NULL_POINTER
    with gil:
        Py_INCREF((<Handle> <void *> model).model)
        out[0] = <PyObject *> (<Handle> <void *> model).model
    return ADABOOST_OK


cdef adaboost_status model_load(
    const char *path, adaboost_model **model, adaboost_error *error
) noexcept nogil:
    if model:
        model[0] = NULL
    if not (path and model):
        return refuse(ADABOOST_NULL_POINTER, error)
    with gil:
        try:
            return hand_over(load(os.fsdecode(path)), model)
        except BaseException as exception:
            return report(exception, error)


cdef adaboost_status model_save(
    const adaboost_model *model, const char *path, adaboost_error *error
) noexcept nogil:
    if not (model and path):
        return refuse(ADABOOST_NULL_POINTER, error)
    with gil:
        try:
            (<Handle> <void *> model).model.save(os.fsdecode(path))
        except BaseException as exception:
            return report(exception, error)
    return ADABOOST_OK


cdef void release(PyObject *handle) noexcept with gil:
    Py_XDECREF(handle)


cdef void model_free(adaboost_model *model) noexcept nogil:
    if model and Py_IsInitialized():  # a C++ destructor may run after Python has gone
        release(<PyObject *> model)


# ---- What a model holds ----

cdef adaboost_status model_shape(const adaboost_model *model, adaboost_shape *shape) noexcept nogil:
    if not (model and shape):
        return ADABOOST_NULL_POINTER
    cdef const Plan *plan = (<Handle> <void *> model).plan
    cdef const Link *link = (<Handle> <void *> model).link
    shape[0] = adaboost_shape(
        plan.n_features, plan.n_trees, link.n_classes, 0 if plan.median else link.n_outputs,
        answers_per_row(link, LABELS),
    )
    return ADABOOST_OK


cdef adaboost_status class_label(
    const adaboost_model *model, ptrdiff_t index, const char **text
) noexcept nogil:
    if not (model and text):
        return ADABOOST_NULL_POINTER
    if not 0 <= index < (<Handle> <void *> model).link.n_classes:
        return ADABOOST_BAD_ARGUMENT
    text[0] = (<Handle> <void *> model).labels[index]
    return ADABOOST_OK


cdef adaboost_status feature_name(
    const adaboost_model *model, ptrdiff_t index, const char **text
) noexcept nogil:
    if not (model and text):
        return ADABOOST_NULL_POINTER
    if not 0 <= index < (<Handle> <void *> model).plan.n_features:
        return ADABOOST_BAD_ARGUMENT
    cdef const char **names = (<Handle> <void *> model).names
    text[0] = names[index] if names else NULL
    return ADABOOST_OK


cdef inline int compare(
    const Category *category, ptrdiff_t feature, const char *text
) noexcept nogil:
    return <int> (category.feature - feature) or strcmp(category.text, text)


cdef adaboost_status category_code(
    const adaboost_model *model, ptrdiff_t feature, const char *text, double *code
) noexcept nogil:
    if not (model and text and code):
        return ADABOOST_NULL_POINTER
    if not 0 <= feature < (<Handle> <void *> model).plan.n_features:
        return ADABOOST_BAD_ARGUMENT
    cdef const Category *categories = (<Handle> <void *> model).categories
    cdef ptrdiff_t n = (<Handle> <void *> model).n_categories, low = 0, high = n, middle
    while low < high:
        middle = (low + high) // 2
        if compare(categories + middle, feature, text) < 0:
            low = middle + 1
        else:
            high = middle
    cdef bint found = low < n and compare(categories + low, feature, text) == 0
    code[0] = categories[low].code if found else NAN
    return ADABOOST_OK


# ---- Scoring ----

cdef inline adaboost_status check_matrix(const adaboost_matrix *X) noexcept nogil:
    if not X or (X.n_rows and not X.data):
        return ADABOOST_NULL_POINTER
    if X.dtype != ADABOOST_FLOAT and X.dtype != ADABOOST_DOUBLE:
        return ADABOOST_BAD_ARGUMENT
    cdef size_t places = <size_t> X.data | <size_t> X.row_stride | <size_t> X.column_stride
    if places & (3 if X.dtype == ADABOOST_FLOAT else 7) or not 0 <= X.n_rows < INT32_MAX:
        return ADABOOST_BAD_ARGUMENT
    return ADABOOST_OK if 0 < X.n_features < INT32_MAX else ADABOOST_WRONG_WIDTH


cdef inline adaboost_status score_matrix(
    const adaboost_model *model, adaboost_output output, const adaboost_matrix *X, double *out,
    ptrdiff_t out_size,
) noexcept nogil:
    cdef adaboost_status status = check_matrix(X)
    if status != ADABOOST_OK:
        return status
    if not model or (X.n_rows and not out):
        return ADABOOST_NULL_POINTER
    cdef const Plan *plan = (<Handle> <void *> model).plan
    cdef const Link *link = (<Handle> <void *> model).link
    if X.n_features != plan.n_features:
        return ADABOOST_WRONG_WIDTH
    if not ADABOOST_DECISION <= output <= ADABOOST_PREDICTION:
        return ADABOOST_BAD_ARGUMENT
    if link.kind == MEDIAN and output != ADABOOST_PREDICTION:
        return ADABOOST_WRONG_TASK
    # The outputs have the numbers of the kernels' methods.
    cdef int method = TOTALS if link.kind == MEDIAN else <int> output
    cdef int64_t i, label, size = <int64_t> X.n_rows * answers_per_row(link, method)
    if size > out_size:
        return ADABOOST_SHORT_OUTPUT
    cdef Rows rows = Rows(
        <const char *> X.data, X.dtype == ADABOOST_FLOAT, X.row_stride, X.column_stride, NULL, NULL
    )
    if predict_rows(plan, link, &rows, 0, X.n_rows, method, out):
        return ADABOOST_NO_MEMORY
    if method == LABELS:
        for i in range(size):
            memcpy(&label, out + i, sizeof(label))
            out[i] = <double> label
    return ADABOOST_OK


cdef adaboost_status score(
    const adaboost_model *model, adaboost_output output, const adaboost_matrix *X, double *out,
    ptrdiff_t out_size,
) noexcept nogil:
    return score_matrix(model, output, X, out, out_size)


cdef adaboost_status score_row(
    const adaboost_model *model, adaboost_output output, const double *row, ptrdiff_t n_features,
    double *out, ptrdiff_t out_size,
) noexcept nogil:
    cdef adaboost_matrix X = adaboost_matrix(row, ADABOOST_DOUBLE, 1, n_features, 0, sizeof(double))
    return score_matrix(model, output, &X, out, out_size)


# ---- Training ----

cdef object borrow(const void *data, dtype, shape, strides=None):
    """A read-only array on the caller's memory."""
    interface = {
        "version": 3, "data": (<size_t> data, True), "typestr": np.dtype(dtype).str,
        "shape": shape, "strides": strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


cdef object estimator_for(const adaboost_options *options, ptrdiff_t n_features):
    from . import AdaBoostClassifier, AdaBoostRegressor

    if not options:
        return AdaBoostClassifier()
    if not ADABOOST_SAMME <= options.algorithm <= ADABOOST_R2:
        raise ValueError(f"There is no algorithm number {options.algorithm}.")
    given = {
        "n_estimators": options.n_estimators, "max_depth": options.max_depth,
        "min_samples_leaf": options.min_samples_leaf, "n_jobs": options.n_jobs,
        "random_state": options.random_state, "learning_rate": options.learning_rate,
    }
    parameters = {name: value for name, value in given.items() if value}
    if options.max_depth == -1:
        parameters["max_depth"] = None
    if options.categorical:
        flags = borrow(options.categorical, np.uint8, (n_features,))
        parameters["categorical_features"] = np.flatnonzero(flags).tolist()
    if options.algorithm == ADABOOST_R2:
        return AdaBoostRegressor(**parameters)
    return AdaBoostClassifier(algorithm=ALGORITHMS[options.algorithm], **parameters)


cdef object fit(
    const adaboost_matrix *X, const double *y, const double *weights,
    const adaboost_options *options,
):
    dtype = np.float32 if X.dtype == ADABOOST_FLOAT else np.float64
    rows = borrow(X.data, dtype, (X.n_rows, X.n_features), (X.row_stride, X.column_stride))
    targets = borrow(y, np.float64, (X.n_rows,))
    if not options or options.algorithm != ADABOOST_R2:
        if not ((np.rint(targets) == targets) & (abs(targets) <= 2.0**53)).all():
            raise ValueError("Labels must be whole numbers. ADABOOST_R2 does regression.")
        targets = targets.astype(np.int64)
    sample_weight = borrow(weights, np.float64, (X.n_rows,)) if weights else None
    return estimator_for(options, X.n_features).fit(rows, targets, sample_weight).model_


cdef adaboost_status train(
    const adaboost_matrix *X, const double *y, const double *weights,
    const adaboost_options *options, adaboost_model **model, adaboost_error *error,
) noexcept nogil:
    cdef adaboost_status status = check_matrix(X) if y and model else ADABOOST_NULL_POINTER
    if model:
        model[0] = NULL
    if options and options.size != sizeof(adaboost_options):
        status = ADABOOST_BAD_ARGUMENT
        if options.size > sizeof(adaboost_options):
            status = ADABOOST_TOO_NEW
    if status != ADABOOST_OK:
        return refuse(status, error)
    with gil:
        try:
            return hand_over(fit(X, y, weights, options), model)
        except BaseException as exception:
            return report(exception, error)


cdef adaboost_status best_stump(
    const adaboost_matrix *X, const int32_t *labels, int32_t n_classes, const double *weights,
    adaboost_criterion criterion, adaboost_stump *stump,
) noexcept nogil:
    cdef adaboost_status status = check_matrix(X) if labels and stump else ADABOOST_NULL_POINTER
    cdef stumps.Stump best
    if status != ADABOOST_OK:
        return status
    if not (X.n_rows and 0 < n_classes < 2**16 and 0 <= <int> criterion <= ADABOOST_LEAST_ERROR):
        return ADABOOST_BAD_ARGUMENT
    cdef stumps.StumpStatus outcome = stumps.best_stump(
        X.data, X.dtype == ADABOOST_DOUBLE, X.n_rows, <int> X.n_features, X.row_stride,
        X.column_stride, labels, n_classes, weights, criterion, &best,
    )
    if outcome != stumps.STUMP_OK:
        return ADABOOST_NO_MEMORY if outcome == stumps.STUMP_NO_MEMORY else ADABOOST_BAD_ARGUMENT
    stump[0] = adaboost_stump(
        best.feature, best.missing_left, best.left_class, best.right_class, best.threshold,
        best.error,
    )
    return ADABOOST_OK


cdef adaboost_api table
FILL_TABLE(
    &table, status_message, model_from_object, model_to_object, model_load, model_save, model_free,
    model_shape, class_label, feature_name, category_code, score, score_row, train, best_stump,
)
_C_API = PyCapsule_New(&table, ADABOOST_CAPSULE_NAME, NULL)
