/* The C API of adaboost_c, for C99 and C++. Nothing is linked: include Python.h and this file,
 * call adaboost_import once, and use the table that it returns. See docs/c-api.md.
 *
 * Ownership. You own each handle that you are given, until model_free, and every buffer that you
 * pass; none is kept after the call. Text that you get belongs to the handle.
 *
 * Threads. Any thread may call any function, with or without the GIL, and share a handle. Those
 * marked [GIL] take it themselves. None leaves a Python exception set. */
#ifndef ADABOOST_C_H
#define ADABOOST_C_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises when something is added. What is here keeps its place and its meaning. */
#define ADABOOST_API_VERSION 1
#define ADABOOST_CAPSULE_NAME "adaboost_c.capi._C_API"

struct _object; /* PyObject */

typedef struct adaboost_model adaboost_model;

typedef enum adaboost_status {
    ADABOOST_OK = 0,
    ADABOOST_NULL_POINTER = 1,
    ADABOOST_WRONG_WIDTH = 2,  /* not the model's number of features */
    ADABOOST_SHORT_OUTPUT = 3, /* no room for all the answers */
    ADABOOST_BAD_ARGUMENT = 4,
    ADABOOST_WRONG_TASK = 5, /* scores or probabilities of a regressor */
    ADABOOST_TOO_NEW = 6,    /* a header or model file newer than the installed library */
    ADABOOST_NO_MEMORY = 7,
    ADABOOST_FILE_ERROR = 8,
    ADABOOST_PYTHON_ERROR = 9 /* any other exception, or Ctrl-C */
} adaboost_status;

/* The [GIL] functions say here, in UTF-8, why they failed. Pass NULL to do without. */
typedef struct adaboost_error {
    char message[512];
} adaboost_error;

typedef enum adaboost_dtype { ADABOOST_FLOAT = 1, ADABOOST_DOUBLE = 2 } adaboost_dtype;

/* NaN is missing, and a category is its code. Strides are in bytes, of any sign, and like `data`
 * multiples of the item's size. */
typedef struct adaboost_matrix {
    const void *data;
    adaboost_dtype dtype;
    ptrdiff_t n_rows, n_features, row_stride, column_stride;
} adaboost_matrix;

typedef enum adaboost_output {
    ADABOOST_DECISION = 1,    /* n_scores a row */
    ADABOOST_PROBABILITY = 2, /* n_classes a row */
    ADABOOST_PREDICTION = 3   /* n_predictions a row: a class's index, a value, or 0/1 by label */
} adaboost_output;

typedef struct adaboost_shape {
    ptrdiff_t n_features, n_trees;
    ptrdiff_t n_classes, n_scores; /* 0 for a regressor; two classes have one score */
    ptrdiff_t n_predictions;       /* 1 unless the model is multi-label */
} adaboost_shape;

typedef enum adaboost_algorithm {
    ADABOOST_SAMME = 0,
    ADABOOST_SAMME_R = 1,
    ADABOOST_GENTLE = 2,
    ADABOOST_LOGIT = 3,
    ADABOOST_MH = 4,
    ADABOOST_R2 = 5 /* regression */
} adaboost_algorithm;

/* The estimators' parameters. Zero the struct and set `size`: a field left 0 has its default. */
typedef struct adaboost_options {
    size_t size; /* sizeof(adaboost_options) */
    adaboost_algorithm algorithm;
    int32_t n_estimators;
    int32_t max_depth; /* -1: no limit */
    int32_t min_samples_leaf;
    int32_t n_jobs;
    uint32_t random_state;
    double learning_rate;
    const uint8_t *categorical; /* for each feature, whether its values are categories */
} adaboost_options;

typedef enum adaboost_criterion {
    ADABOOST_GINI = 0,
    ADABOOST_ENTROPY = 1,
    ADABOOST_LEAST_ERROR = 2
} adaboost_criterion;

typedef struct adaboost_stump {
    int32_t feature; /* -1 if no split helps; both classes are then the heaviest one */
    int32_t missing_left, left_class, right_class;
    double threshold; /* left if x <= threshold */
    double error;     /* the misclassified share of the weight */
} adaboost_stump;

typedef struct adaboost_api {
    uint32_t version; /* the library's ADABOOST_API_VERSION */
    uint32_t size;    /* of this table, in bytes */

    /* Static text, never NULL. */
    const char *(*status_message)(adaboost_status status);

    /* [GIL] A handle to a Model, or to a fitted estimator's. It outlives the object. */
    adaboost_status (*model_from_object)(struct _object *object, adaboost_model **model,
                                         adaboost_error *error);
    /* [GIL] A new reference to the handle's Model. */
    adaboost_status (*model_to_object)(const adaboost_model *model, struct _object **object);
    /* [GIL] Paths are in the file system's encoding (UTF-8 on Windows). */
    adaboost_status (*model_load)(const char *path, adaboost_model **model, adaboost_error *error);
    adaboost_status (*model_save)(const adaboost_model *model, const char *path,
                                  adaboost_error *error);
    /* [GIL] NULL is allowed. No other thread may still be using the handle. */
    void (*model_free)(adaboost_model *model);

    adaboost_status (*model_shape)(const adaboost_model *model, adaboost_shape *shape);
    /* UTF-8, as Python's str() writes it. A feature without a name gives NULL. */
    adaboost_status (*class_label)(const adaboost_model *model, ptrdiff_t index, const char **text);
    adaboost_status (*feature_name)(const adaboost_model *model, ptrdiff_t index,
                                    const char **text);
    /* What to put in a row for a category, written as str() does; NaN if it is unknown. */
    adaboost_status (*category_code)(const adaboost_model *model, ptrdiff_t feature,
                                     const char *text, double *code);

    /* Write the answers, row after row, to `out`, which has room for `out_size` doubles. */
    adaboost_status (*score)(const adaboost_model *model, adaboost_output output,
                             const adaboost_matrix *X, double *out, ptrdiff_t out_size);
    adaboost_status (*score_row)(const adaboost_model *model, adaboost_output output,
                                 const double *row, ptrdiff_t n_features, double *out,
                                 ptrdiff_t out_size);

    /* [GIL] `y` has a label (a whole number) or value for each row. `weights` and `options` may
     * be NULL. Categorical columns hold the categories themselves here, not codes. */
    adaboost_status (*train)(const adaboost_matrix *X, const double *y, const double *weights,
                             const adaboost_options *options, adaboost_model **model,
                             adaboost_error *error);
    /* The best split over every threshold. Labels lie in 0 .. n_classes - 1; `weights` may be
     * NULL. It takes the GIL only if memory runs out. */
    adaboost_status (*best_stump)(const adaboost_matrix *X, const int32_t *labels,
                                  int32_t n_classes, const double *weights,
                                  adaboost_criterion criterion, adaboost_stump *stump);
} adaboost_api;

#ifdef Py_PYTHON_H
/* Get the table, which lasts as long as the interpreter. Pass ADABOOST_API_VERSION, and hold the
 * GIL. Made for a module's init function: on failure, it does leave an exception set. */
static inline adaboost_status adaboost_import(uint32_t version, const adaboost_api **api) {
    const adaboost_api *table;
    PyObject *module;
    if (!api) {
        PyErr_SetString(PyExc_ValueError, "adaboost_import was given a null pointer.");
        return ADABOOST_NULL_POINTER;
    }
    *api = NULL;
    module = PyImport_ImportModule("adaboost_c.capi");
    if (!module) return ADABOOST_PYTHON_ERROR;
    Py_DECREF(module);
    table = (const adaboost_api *)PyCapsule_Import(ADABOOST_CAPSULE_NAME, 0);
    if (!table) return ADABOOST_PYTHON_ERROR;
    if (table->version < version) {
        PyErr_Format(PyExc_ImportError,
                     "This module needs version %u of adaboost_c's C API, but version %u is "
                     "installed. Please upgrade adaboost_c.",
                     (unsigned)version, (unsigned)table->version);
        return ADABOOST_TOO_NEW;
    }
    *api = table;
    return ADABOOST_OK;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
