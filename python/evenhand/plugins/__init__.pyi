from .classifiers import Classifier as Classifier
from .classifiers import ModelLoader as ModelLoader
from .hooks import API_VERSION as API_VERSION
from .hooks import Register as Register
from .hooks import hookimpl as hookimpl
from .options import parse_spec as parse_spec
from .registry import Registry as Registry
