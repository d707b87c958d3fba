"""Builds a Python extension from C. Run it twice: the second time no compiler runs."""

import time

import kerncache

SOURCE = r"""
#include <Python.h>

static PyObject *triple(PyObject *module, PyObject *number)
{
    long value = PyLong_AsLong(number);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(3 * value);
}

static PyMethodDef methods[] = {{"triple", triple, METH_O}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "arithmetic", NULL, 0, methods};

PyMODINIT_FUNC PyInit_arithmetic(void)
{
    return PyModuleDef_Init(&definition);
}
"""

started = time.perf_counter()
arithmetic = kerncache.compile_module_from_src(SOURCE, "arithmetic")
print(f"triple(14) = {arithmetic.triple(14)}, after {time.perf_counter() - started:.3f} s")
