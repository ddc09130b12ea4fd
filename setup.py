"""Builds the Cython modules. docs/building.md lists the environment variables that change the build."""

import os
import platform
import shutil
import sys
import sysconfig
import tempfile
import warnings
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

LOOPS = Path("mxops/kernels/loops")
HEADERS = Path("mxops/kernels/include")
# Memoryview support is compiled once, into this module, instead of into every kernel.
SHARED_MODULE = "mxops._cython_support"

CHECKED = os.environ.get("MXOPS_BUILD_CHECKED") == "1"
OPENMP = os.environ.get("MXOPS_BUILD_OPENMP", "auto")
if OPENMP not in ("auto", "required", "off"):
    raise SystemExit(f"MXOPS_BUILD_OPENMP must be auto, required or off, not {OPENMP!r}")

AVX2 = ["-mavx2", "-mfma", "-mf16c"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
X86_LEVELS = {"baseline": [], "avx2": AVX2, "avx512": AVX512}

# None of these changes a value: integers wrap, and only a written multiply-add is fused.
EXACT = ["-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
# Inner loops are written as small functions with constant arguments, and rely on being inlined.
INLINED = ["-O3", "-DCYTHON_INLINE=inline __attribute__((always_inline))"]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "show_performance_hints": not CHECKED,
    "wraparound": False,
    "cdivision": True,
    "cpow": True,
    "auto_pickle": False,
}


def instruction_sets() -> dict[str, list[str]]:
    is_x86 = platform.machine() in ("x86_64", "AMD64") and "universal" not in sysconfig.get_platform()
    levels = X86_LEVELS if is_x86 else {"baseline": []}
    wanted = os.environ.get("MXOPS_BUILD_LEVELS", ",".join(levels)).split(",")
    if not set(wanted) <= set(X86_LEVELS):
        raise SystemExit(f"MXOPS_BUILD_LEVELS must list some of {','.join(X86_LEVELS)}, not {','.join(wanted)!r}")
    return {level: flags for level, flags in levels.items() if level in wanted or level == "baseline"}


def module_name(path: Path) -> str:
    return ".".join(path.with_suffix("").parts)


def extensions() -> list[Extension]:
    found = [Extension(SHARED_MODULE, [], extra_compile_args=["-O2"])]
    for source in sorted(Path("mxops").rglob("*.pyx")):
        if source.parent != LOOPS:
            found.append(Extension(module_name(source), [str(source)], extra_compile_args=["-O2", *EXACT]))
            continue
        # A matrix product is a sum of products whose order is fixed, so there every one may be fused.
        fused = ["-ffp-contract=fast"] if source.stem == "matrices" else []
        for level, flags in instruction_sets().items():
            name = module_name(LOOPS / level / source.name)
            found.append(Extension(name, [str(source)], extra_compile_args=[*INLINED, *EXACT, *fused, *flags]))
    return found


class BuildExtensions(build_ext):
    """Translates to C only when building, so that an sdist holds no generated code."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self) -> None:
        import numpy

        self.translate()
        openmp = self.openmp_flags()
        for extension in self.extensions:
            extension.include_dirs += [str(HEADERS), numpy.get_include()]
            extension.depends += [str(header) for header in HEADERS.iterdir()]
            extension.define_macros += [("NPY_NO_DEPRECATED_API", "NPY_1_22_API_VERSION")]
            extension.define_macros += [("NPY_TARGET_VERSION", "NPY_1_22_API_VERSION")]
            extension.extra_compile_args += ["-O1", "-g1"] if CHECKED else ["-g0"]
            if not extension.name.startswith(module_name(LOOPS)):
                extension.extra_compile_args += openmp
                extension.extra_link_args += openmp
        super().build_extensions()

    def translate(self) -> None:
        from Cython.Build import cythonize

        folder = Path(self.build_temp, "checked" if CHECKED else "cython")
        sources = sorted({source for extension in self.extensions for source in extension.sources})
        modules = [Extension(module_name(Path(source)), [source]) for source in sources]
        modules.append(Extension(SHARED_MODULE, [SHARED_MODULE.replace(".", "/") + ".c"]))
        translated = cythonize(
            modules,
            build_dir=str(folder),
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=SHARED_MODULE,
            nthreads=self.parallel if sys.platform == "linux" else 0,
            quiet=True,
        )
        c_files = {module.name: module.sources[0] for module in translated}
        for extension in self.extensions:
            origin = module_name(Path(extension.sources[0])) if extension.sources else SHARED_MODULE
            # Object files are named after their source, so each instruction set needs its own copy.
            extension.sources = [str(shutil.copy2(c_files[origin], folder / f"{extension.name}.c"))]

    def openmp_flags(self) -> list[str]:
        if OPENMP != "off" and self.can_link_openmp():
            return ["-fopenmp"]
        if OPENMP == "required":
            raise SystemExit("MXOPS_BUILD_OPENMP is 'required', but the compiler cannot build with -fopenmp")
        warnings.warn("building without OpenMP: mxops will run on one thread", stacklevel=1)
        return []

    def can_link_openmp(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text("#include <omp.h>\nint probe(void) { return omp_get_max_threads(); }\n")
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=["-fopenmp"])
                self.compiler.link_shared_object(objects, "probe.so", folder, extra_postargs=["-fopenmp"])
            except (CompileError, LinkError):
                return False
        return True

    def copy_extensions_to_source(self) -> None:
        for level in instruction_sets():
            (LOOPS / level).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


if __name__ == "__main__":
    setup(ext_modules=extensions(), cmdclass={"build_ext": BuildExtensions})
