/* A C extension that trains and scores through adaboost_c's C API, and links nothing.
 *
 *     handle = c_scorer.open(model)         # or c_scorer.train(X, y, rounds)
 *     c_scorer.probabilities(handle, X, out)
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <adaboost_c.h>

#define HANDLE "c_scorer.handle"

static const adaboost_api *api;

static void free_handle(PyObject *capsule) {
    api->model_free(PyCapsule_GetPointer(capsule, HANDLE));
}

/* Give the model to a Python object that frees it, or raise what went wrong. */
static PyObject *own(adaboost_status status, adaboost_model *model, const adaboost_error *error) {
    PyObject *capsule;
    if (status != ADABOOST_OK) return PyErr_Format(PyExc_ValueError, "%s", error->message);
    capsule = PyCapsule_New(model, HANDLE, free_handle);
    if (!capsule) api->model_free(model);
    return capsule;
}

/* Describe a 2-D array as it lies. The caller releases `view`, unless this returns 0. */
static int open_matrix(PyObject *array, Py_buffer *view, adaboost_matrix *X) {
    if (PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) < 0) return 0;
    if (view->ndim != 2 || (strcmp(view->format, "f") && strcmp(view->format, "d"))) {
        PyBuffer_Release(view);
        PyErr_SetString(PyExc_TypeError, "X must be a 2-D array of float32 or float64.");
        return 0;
    }
    X->data = view->buf;
    X->dtype = view->itemsize == 4 ? ADABOOST_FLOAT : ADABOOST_DOUBLE;
    X->n_rows = view->shape[0];
    X->n_features = view->shape[1];
    X->row_stride = view->strides[0];
    X->column_stride = view->strides[1];
    return 1;
}

static int open_doubles(PyObject *array, Py_buffer *view, int flags) {
    if (PyObject_GetBuffer(array, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | flags) < 0) return 0;
    if (!strcmp(view->format, "d")) return 1;
    PyBuffer_Release(view);
    PyErr_SetString(PyExc_TypeError, "Expected an array of float64.");
    return 0;
}

static PyObject *open_model(PyObject *module, PyObject *source) {
    adaboost_model *model;
    adaboost_error error;
    adaboost_status status = api->model_from_object(source, &model, &error);
    (void)module;
    return own(status, model, &error);
}

static PyObject *train(PyObject *module, PyObject *args) {
    PyObject *rows, *labels, *handle = NULL;
    Py_buffer view, y;
    adaboost_matrix X;
    adaboost_options options = {0};
    (void)module;
    options.size = sizeof options;
    if (!PyArg_ParseTuple(args, "OOi", &rows, &labels, &options.n_estimators)) return NULL;
    if (!open_matrix(rows, &view, &X)) return NULL;
    if (open_doubles(labels, &y, 0)) {
        if (y.len / y.itemsize == X.n_rows) {
            adaboost_model *model;
            adaboost_error error;
            adaboost_status status = api->train(&X, y.buf, NULL, &options, &model, &error);
            handle = own(status, model, &error);
        } else {
            PyErr_SetString(PyExc_ValueError, "y needs one label for each row.");
        }
        PyBuffer_Release(&y);
    }
    PyBuffer_Release(&view);
    return handle;
}

static PyObject *probabilities(PyObject *module, PyObject *args) {
    PyObject *handle, *rows, *result;
    Py_buffer view, out;
    const adaboost_model *model;
    adaboost_matrix X;
    adaboost_status status;
    (void)module;
    if (!PyArg_ParseTuple(args, "OOO", &handle, &rows, &result)) return NULL;
    model = PyCapsule_GetPointer(handle, HANDLE);
    if (!model || !open_matrix(rows, &view, &X)) return NULL;
    if (!open_doubles(result, &out, PyBUF_WRITABLE)) {
        PyBuffer_Release(&view);
        return NULL;
    }
    Py_BEGIN_ALLOW_THREADS
    status = api->score(model, ADABOOST_PROBABILITY, &X, out.buf, out.len / out.itemsize);
    Py_END_ALLOW_THREADS
    PyBuffer_Release(&out);
    PyBuffer_Release(&view);
    if (status != ADABOOST_OK)
        return PyErr_Format(PyExc_ValueError, "%s", api->status_message(status));
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"open", open_model, METH_O, "open(model) -> handle"},
    {"train", train, METH_VARARGS, "train(X, y, rounds) -> handle"},
    {"probabilities", probabilities, METH_VARARGS, "probabilities(handle, X, out)"},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "c_scorer", .m_size = -1, .m_methods = methods};

PyMODINIT_FUNC PyInit_c_scorer(void) {
    if (adaboost_import(ADABOOST_API_VERSION, &api) != ADABOOST_OK) return NULL;
    return PyModule_Create(&definition);
}
