"""Every module here has a list called SAMPLES. Give each operator an empty and a 0-d one, if it takes those."""

import importlib
import pkgutil

SAMPLES = [
    sample
    for module in pkgutil.iter_modules(__path__)
    for sample in importlib.import_module(f"{__name__}.{module.name}").SAMPLES
]
