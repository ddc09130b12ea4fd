from mxops.kernels.blocks.codes cimport DType

cpdef enum Rule:
    SGD
    SGD_MOM
    NAG_MOM
    SIGNSGD
    SIGNUM
    ADAM
    FTML
    FTRL
    RMSPROP
    RMSPROPALEX
    HEAVY_BALL
    NESTEROV

# Every rule's parameters, by MXNet's names. A negative bound is none.
cdef struct Settings:
    double lr, wd, wd_lh, rescale_grad, clip_gradient, clip_weights
    double momentum, beta, beta1, beta2, gamma1, gamma2, lamda1, epsilon, t
    double shrinkage  # the share of the weight that AdamW takes off


cdef void update_runs(Rule rule, DType dtype, const Settings* settings, void** runs, Py_ssize_t n) noexcept nogil
