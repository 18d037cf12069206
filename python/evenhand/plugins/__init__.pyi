from .hooks import API_VERSION as API_VERSION
from .hooks import Register as Register
from .hooks import hookimpl as hookimpl
from .registry import Registry as Registry
