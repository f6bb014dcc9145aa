"""The methods, by name.

A method's file imports TensorFlow only inside `fit`, so that `--help` answers at once.
"""

import importlib

from gzsl_keras.errors import InputError
from gzsl_keras.methods.method import Method

METHODS = {
    "an-gzsl": "gzsl_keras.methods.an_gzsl:AnGzsl",
    "dcn": "gzsl_keras.methods.dcn:Dcn",
    "auto": "gzsl_keras.methods.auto:Auto",
    "gaussian": "gzsl_keras.methods.gaussian:Gaussian",
    "kernel": "gzsl_keras.methods.kernel:Kernel",
    "dap": "gzsl_keras.methods.dap:Dap",
    "cmt": "gzsl_keras.methods.cmt:Cmt",
    "conse": "gzsl_keras.methods.conse:Conse",
    "eszsl": "gzsl_keras.methods.eszsl:Eszsl",
    "sae": "gzsl_keras.methods.sae:Sae",
    "devise": "gzsl_keras.methods.devise:Devise",
    "sje": "gzsl_keras.methods.sje:Sje",
    "ale": "gzsl_keras.methods.ale:Ale",
    "f-clswgan": "gzsl_keras.methods.f_clswgan:FClsWgan",
    "cycle-wgan": "gzsl_keras.methods.cycle_wgan:CycleWgan",
    "cada-vae": "gzsl_keras.methods.cada_vae:CadaVae",
}


def method_class(name: str) -> type[Method]:
    """The class for a name in `METHODS`, or for `module:Class`."""
    module, _, attribute = METHODS.get(name.replace("_", "-"), name).partition(":")
    if not module or not attribute:
        raise InputError(f"no method {name!r}: give module:Class, or one of {', '.join(METHODS)}")
    try:
        found = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load the method {name}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"{name} is not a subclass of gzsl_keras.methods.Method")
    return found


def name_of(method: type[Method]) -> str:
    """A built-in method's name, or else the class's name in lower case."""
    names = {location: name for name, location in METHODS.items()}
    return names.get(f"{method.__module__}:{method.__name__}", method.__name__.lower())
