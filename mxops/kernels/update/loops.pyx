# build: simd
"""The rules of update, in place over contiguous runs that do not overlap: the weight w, its gradient g, and states.

As in MXNet, some rules clip the gradient before they add the weight's decay, and others after.
"""

from libc.math cimport INFINITY, pow
from libc.string cimport memset

from mxops.kernels.blocks cimport codes
from mxops.kernels.blocks.codes cimport real
from mxops.kernels.blocks.scalars cimport magnitude, square_root, with_sign_of, within

import numpy as np


cdef dict unset():
    cdef Settings zeros
    memset(&zeros, 0, sizeof(zeros))
    return zeros


cdef dict UNSET = unset()


def pack_settings(values):
    """As an array for the kernel. A setting that is left out is 0, and other keys are passed over."""
    cdef Settings settings = {**UNSET, **values}
    return np.frombuffer((<char*>&settings)[:sizeof(settings)], np.float64)


cdef inline double bound(double setting) noexcept nogil:
    return setting if setting >= 0 else INFINITY


cdef inline real sign(real x) noexcept nogil:
    return <real>(x > 0) - <real>(x < 0)


cdef void descend(Rule rule, const Settings* given, real* w, const real* g, real* mom, Py_ssize_t n) noexcept nogil:
    cdef real lr = given.lr, wd = given.wd, scale = given.rescale_grad, limit = bound(given.clip_gradient)
    cdef real momentum = given.momentum, rest = 1 - given.momentum, step
    cdef real kept = 1 - given.lr * (given.wd_lh if rule == SIGNUM else given.wd)
    cdef Py_ssize_t i
    if rule == SGD:
        for i in range(n):
            w[i] = kept * w[i] - lr * within[real](scale * g[i], limit)
    elif rule == SIGNSGD:
        for i in range(n):
            w[i] = kept * w[i] - lr * sign[real](g[i])
    elif rule == SGD_MOM:
        for i in range(n):
            mom[i] = momentum * mom[i] - lr * (within[real](scale * g[i], limit) + wd * w[i])
            w[i] += mom[i]
    elif rule == NAG_MOM:
        for i in range(n):
            step = lr * (within[real](scale * g[i], limit) + wd * w[i])
            mom[i] = momentum * mom[i] - step
            w[i] += momentum * mom[i] - step
    else:
        for i in range(n):
            mom[i] = momentum * mom[i] - rest * (within[real](scale * g[i], limit) + wd * w[i])
            w[i] = kept * w[i] + lr * sign[real](mom[i])


cdef void accelerate(Rule rule, const Settings* given, real* w, const real* g, real* v, Py_ssize_t n) noexcept nogil:
    """Unlike MXNet's `mom`, the velocity is free of the rate, so a new rate applies at once."""
    cdef real lr = given.lr, wd = given.wd, momentum = given.momentum, slope, velocity
    cdef bint looks_ahead = rule == NESTEROV
    cdef Py_ssize_t i
    for i in range(n):
        slope = g[i] + wd * w[i]
        velocity = momentum * v[i] + slope
        w[i] -= lr * (momentum * velocity + slope if looks_ahead else velocity)
        v[i] = velocity


cdef void adam(const Settings* given, real* w, const real* g, real* mean, real* var, Py_ssize_t n) noexcept nogil:
    cdef real lr = given.lr, wd = given.wd, scale = given.rescale_grad, limit = bound(given.clip_gradient)
    cdef real beta1 = given.beta1, rest1 = 1 - given.beta1, beta2 = given.beta2, rest2 = 1 - given.beta2
    cdef real epsilon = given.epsilon, kept = 1 - given.shrinkage, slope, first, second
    cdef Py_ssize_t i
    for i in range(n):
        slope = within[real](scale * g[i] + wd * w[i], limit)
        first, second = beta1 * mean[i] + rest1 * slope, beta2 * var[i] + rest2 * slope * slope
        w[i] = kept * w[i] - lr * first / (square_root(second) + epsilon)
        mean[i], var[i] = first, second


cdef void ftml(const Settings* given, real* w, const real* g, real* d, real* v, real* z, Py_ssize_t n) noexcept nogil:
    cdef real wd = given.wd, scale = given.rescale_grad, limit = bound(given.clip_gradient)
    cdef real beta1 = given.beta1, rest1 = 1 - given.beta1, beta2 = given.beta2, rest2 = 1 - given.beta2
    cdef real slowness = (1 - pow(given.beta1, given.t)) / given.lr, unbias = 1 / (1 - pow(given.beta2, given.t))
    cdef real epsilon = given.epsilon, slope, second, divisor, total
    cdef Py_ssize_t i
    for i in range(n):
        slope = within[real](scale * g[i] + wd * w[i], limit)
        second = beta2 * v[i] + rest2 * slope * slope
        divisor = slowness * (square_root[real](second * unbias) + epsilon)
        total = beta1 * z[i] + rest1 * slope - (divisor - beta1 * d[i]) * w[i]
        w[i], d[i], v[i], z[i] = -total / divisor, divisor, second, total


cdef void ftrl(const Settings* given, real* w, const real* g, real* z, real* squares, Py_ssize_t n) noexcept nogil:
    cdef real slowness = 1 / given.lr, wd = given.wd, scale = given.rescale_grad, limit = bound(given.clip_gradient)
    cdef real lamda1 = given.lamda1, beta = given.beta, slope, second, root, total, weight
    cdef Py_ssize_t i
    for i in range(n):
        slope = within[real](scale * g[i], limit)
        second = squares[i] + slope * slope
        root = square_root(second)
        total = z[i] + (slope - (root - square_root[real](squares[i])) * w[i] * slowness)
        weight = (with_sign_of[real](1, total) * lamda1 - total) / ((beta + root) * slowness + wd)
        w[i], z[i], squares[i] = <real>0 if magnitude(total) <= lamda1 else weight, total, second


cdef void rmsprop(
    Rule rule, const Settings* given, real* w, const real* g, real* squares, real* mean, real* delta, Py_ssize_t n
) noexcept nogil:
    cdef real lr = given.lr, wd = given.wd, scale = given.rescale_grad, limit = bound(given.clip_gradient)
    cdef real gamma1 = given.gamma1, rest = 1 - given.gamma1, gamma2 = given.gamma2, epsilon = given.epsilon
    cdef real largest = bound(given.clip_weights), slope, first, second, step
    cdef Py_ssize_t i
    if rule == RMSPROP:
        for i in range(n):
            slope = within[real](scale * g[i] + wd * w[i], limit)
            second = gamma1 * squares[i] + rest * slope * slope
            w[i], squares[i] = within[real](w[i] - lr * slope / square_root[real](second + epsilon), largest), second
    else:
        for i in range(n):
            slope = within[real](scale * g[i] + wd * w[i], limit)
            first, second = gamma1 * mean[i] + rest * slope, gamma1 * squares[i] + rest * slope * slope
            step = gamma2 * delta[i] - lr * slope / square_root[real](second - first * first + epsilon)
            w[i], squares[i], mean[i], delta[i] = within[real](w[i] + step, largest), second, first, step


cdef void update_reals(Rule rule, const Settings* settings, real** runs, Py_ssize_t n) noexcept nogil:
    if rule == ADAM:
        adam[real](settings, runs[0], runs[1], runs[2], runs[3], n)
    elif rule == FTML:
        ftml[real](settings, runs[0], runs[1], runs[2], runs[3], runs[4], n)
    elif rule == FTRL:
        ftrl[real](settings, runs[0], runs[1], runs[2], runs[3], n)
    elif rule in (RMSPROP, RMSPROPALEX):
        rmsprop[real](rule, settings, runs[0], runs[1], runs[2], runs[3], runs[4], n)
    elif rule in (HEAVY_BALL, NESTEROV):
        accelerate[real](rule, settings, runs[0], runs[1], runs[2], n)
    else:
        descend[real](rule, settings, runs[0], runs[1], runs[2], n)


cdef void update_runs(Rule rule, DType dtype, const Settings* settings, void** runs, Py_ssize_t n) noexcept nogil:
    """`runs` has five places, of which the rule reads as many as it has operands."""
    if dtype == codes.FLOAT32:
        update_reals[float](rule, settings, <float**>runs, n)
    else:
        update_reals[double](rule, settings, <double**>runs, n)
