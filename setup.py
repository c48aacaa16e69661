"""Maps the top-level folders into the `watchline` namespace and compiles the kernels."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_namespace_packages, setup

LAYERS = ["kernels", "vision", "rules", "store", "migrations", "workers", "server", "cli"]

# Float sums vectorise only when the compiler may reorder them. The CPU level is chosen at run time (vector.h).
FLAGS = ["-O3", "-g0", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math", "-fno-math-errno"]

extensions = [
    Extension(
        f"watchline.kernels.{source.stem}",
        [source.as_posix()],
        include_dirs=["kernels"],
        depends=["kernels/vector.h"],
        extra_compile_args=FLAGS,
    )
    for source in sorted(Path("kernels").glob("*.pyx"))
]

setup(
    packages=[
        f"watchline.{name}"
        for name in find_namespace_packages(
            include=[*LAYERS, *(f"{layer}.*" for layer in LAYERS)], exclude=["*__pycache__"]
        )
    ],
    package_dir={f"watchline.{layer}": layer for layer in LAYERS},
    package_data={"": ["*.pyi", "*.npz", "*.mako", "*.html", "*.css", "*.js", "*.mjs", "*.svg", "LICENSE*"]},
    include_package_data=False,
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
        },
    ),
)
