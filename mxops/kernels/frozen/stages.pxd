# One unit of a stage. A stage is one layer, or a chain of them that goes through its image band by band.
from libc.string cimport memmove

from mxops.kernels.frozen.direct cimport average, fold_channels, mix
from mxops.kernels.frozen.layer cimport (
    AVERAGE, IMAGES, MIX, TRANSFORM_FILTERS, TRANSFORM_IMAGE, WINOGRAD, Layer, Part, Places,
)
from mxops.kernels.frozen.winograd cimport convolve, share_filters, share_image
from mxops.kernels.runtime.team cimport part_start

cdef enum:
    LONGEST_CHAIN = 4

# A layer's items are shared out in whole `grain`s. Each sample of a chain has `bands`.
cdef struct Stage:
    const Layer* layers
    Py_ssize_t length, units, grain, bands

# Rows of an image, counted through all its samples.
cdef struct Rows:
    Py_ssize_t first, end

# What a thread has in one call. `held` are the rows that each layer of a chain has left in its scratch.
cdef struct Worker:
    float** arrays
    float* scratch
    Rows held[LONGEST_CHAIN]


cdef inline Places places_of(const Layer* layer, const Worker* worker) noexcept nogil:
    cdef float* found[IMAGES]
    cdef Py_ssize_t i, slot
    for i in range(IMAGES):
        slot = layer.images[i].slot
        found[i] = (worker.scratch if slot < 0 else worker.arrays[slot]) + layer.images[i].offset
    return Places(found[0], found[1], found[2], found[3], worker.scratch + layer.workspace)


cdef inline void compute(const Layer* layer, const Places* at, Part part) noexcept nogil:
    if layer.method == MIX:
        mix(layer, at, part)
    elif layer.method == WINOGRAD:
        convolve(layer, at, part)
    elif layer.method == TRANSFORM_IMAGE:
        share_image(layer, at, part)
    elif layer.method == TRANSFORM_FILTERS:
        share_filters(layer, at, part)
    elif layer.method == AVERAGE:
        average(layer, at, part)
    else:
        fold_channels(layer, at, part)


cdef inline void run_block(const Stage* stage, const Worker* worker, Py_ssize_t unit) noexcept nogil:
    cdef const Layer* layer = stage.layers
    cdef Py_ssize_t panels = layer.groups * layer.panels_in_group, block = unit
    cdef Py_ssize_t grains = (layer.items + stage.grain - 1) // stage.grain
    cdef Places at = places_of(layer, worker)
    cdef Part part = Part(0, 0, 0, panels)
    if layer.splits_panels:
        block = unit % layer.blocks if layer.panels_first else unit // panels
        part.first_panel = unit // layer.blocks if layer.panels_first else unit % panels
        part.end_panel = part.first_panel + 1
    part.first = part_start(block, layer.blocks, grains) * stage.grain
    part.end = min(part_start(block + 1, layer.blocks, grains) * stage.grain, layer.items)
    compute(layer, &at, part)


cdef inline Rows rows_read(const Layer* layer, Py_ssize_t sample, Rows rows) noexcept nogil:
    cdef Py_ssize_t top = (rows.first - sample * layer.y.places) * layer.y.stride - layer.y.pad
    cdef Py_ssize_t bottom = top + (rows.end - rows.first - 1) * layer.y.stride + (layer.y.taps - 1) * layer.y.dilate
    cdef Py_ssize_t start = sample * layer.y.extent
    return Rows(start + min(max(top, 0), layer.y.extent), start + min(max(bottom + 1, 0), layer.y.extent))


cdef inline void run_band(const Stage* stage, Worker* worker, Py_ssize_t unit) noexcept nogil:
    """Rows that the thread's last band shares with this one are moved up, not computed again."""
    cdef Py_ssize_t last = stage.length - 1, sample = unit // stage.bands, band = unit % stage.bands, i, size
    cdef Py_ssize_t height = stage.layers[last].y.places
    cdef Rows[LONGEST_CHAIN] new
    cdef Rows needed, held
    cdef const Layer* layer
    cdef Places at
    new[last].first = sample * height + part_start(band, stage.bands, height)
    new[last].end = sample * height + part_start(band + 1, stage.bands, height)
    for i in range(last - 1, -1, -1):
        layer, held, new[i] = &stage.layers[i], worker.held[i], Rows(0, 0)
        if new[i + 1].first < new[i + 1].end:
            needed = new[i] = worker.held[i] = rows_read(layer + 1, sample, new[i + 1])
            if held.first <= needed.first < held.end:
                new[i].first, size = min(held.end, needed.end), layer.x.places * layer.images[1].pitch
                at = places_of(layer, worker)
                memmove(
                    at.target, at.target + (needed.first - held.first) * size,
                    (new[i].first - needed.first) * size * sizeof(float),
                )
    for i in range(stage.length):
        layer = &stage.layers[i]
        if new[i].first < new[i].end:
            at = places_of(layer, worker)
            at.source -= worker.held[i - 1].first * layer.x.extent * layer.images[0].pitch if i else 0
            at.target -= worker.held[i].first * layer.x.places * layer.images[1].pitch if i < last else 0
            size = layer.x.places
            compute(layer, &at, Part(new[i].first * size, new[i].end * size, 0, layer.groups * layer.panels_in_group))


cdef inline void run_unit(const Stage* stage, Worker* worker, Py_ssize_t unit) noexcept nogil:
    if stage.length == 1:
        run_block(stage, worker, unit)
    else:
        run_band(stage, worker, unit)
