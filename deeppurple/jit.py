"""The two ways in which Python becomes machine code here.

A `kernel` is called from Python, releases the GIL and is cached on disk. A `helper` is called
from kernels. Neither may allocate: without reference counts, passing arrays costs nothing.
Slicing is fine; assigning one slice to another is not.

The classes here use private parts of numba, so setup.cfg caps its version. Its documented hook,
NUMBA_CACHE_LOCATOR_CLASSES, would redirect the cache of every other library in the process too,
and could not survive a damaged file.
"""

import contextlib
import functools
import hashlib
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, event
from numba.extending import register_jitable

from deeppurple.places import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent
_OUR_IMPORT = re.compile(rb"^from deeppurple((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


class _LinkedOnly(codegen.JITCodeLibrary):
    """A helper's code, left for the kernels that link it to optimise. Numba would also make
    machine code of the helper itself, and of all that it calls, which nothing ever runs."""

    def _optimize_final_module(self) -> None:
        defined = [code for code in self._final_module.functions if not code.is_declaration]
        for function in defined:
            if function.linkage.name == "external":
                function.linkage = "linkonce_odr"  # As numba marks them for linking.
        self._shared_module = self._final_module.clone()
        for function in defined:
            function.linkage = "available_externally"  # LLVM emits no code for these.


class _HelperCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


_HELPER: dict[str, Any] = {**_OPTIONS, "pipeline_class": _HelperCompiler}


def helper(function: Function) -> Function:
    return cast(Function, register_jitable(**_HELPER)(function))


def inlined(function: Function) -> Function:
    """A helper so hot that passing it a position would cost as much as its work."""
    return cast(Function, register_jitable(forceinline=True, **_HELPER)(function))


def summing(function: Function) -> Function:
    """A helper that may add its floats in any order, and so many at a time."""
    return cast(Function, register_jitable(fastmath={"reassoc", "contract"}, **_HELPER)(function))


def recursive(function: Function) -> Function:
    """A helper that calls itself."""
    options: dict[str, Any] = {**_HELPER, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = _Cache(function)  # What `cache=True` does, with our own folder.
    return cast(Function, compiled)


class _Locator:
    """Tells numba where a kernel is cached. The folder's name is its only stamp, so a checkout
    that is moved, or installed again, compiles nothing."""

    def __init__(self, function: Any, filename: str) -> None:
        self._py_file, self._line = filename, function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Any, filename: str) -> "_Locator":
        return cls(function, filename)

    def get_cache_path(self) -> str:
        return _cache_folder(self._py_file)

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Cache(caching.FunctionCache):
    """A cache that cannot be read or written costs a compilation, and never the command."""

    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = [_Locator]  # noqa: RUF012

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The public method first imports all of numba's compiler, which a hit never needs.
            return self._load_overload(signature, context)
        except Exception:  # A file that a power cut left empty or short can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


@functools.cache
def _cache_folder(filename: str) -> str:
    """Name the cache after all the source compiled in: numba itself watches one file only."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    sources = [Path(filename)]
    for source in sources:
        text = source.read_bytes() if source.is_file() else b""
        digest.update(text)
        sources += [path for path in _imported_files(text) if path not in sources]
    return str(cache_folder() / digest.hexdigest()[:16])


@functools.cache
def _imported_files(text: bytes) -> list[Path]:
    candidates = []
    for module, names in _OUR_IMPORT.findall(text):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        if place.is_dir():
            candidates += [place / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
        else:
            candidates.append(place.with_suffix(".py"))
    return [path for path in candidates if path.is_file()]


class _AnnounceCompiling(event.Listener):
    announced = False

    def on_start(self, event: Any) -> None:
        ours = event.data["dispatcher"].py_func.__module__.startswith("deeppurple")
        if ours and not self.announced:
            self.announced = True
            logging.getLogger(__name__).info("Compiling for this machine; later runs skip this.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
