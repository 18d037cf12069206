from . import model as model
from . import stats as stats
from . import text as text
from . import vectors as vectors

__all__ = ["model", "stats", "text", "threads", "vectors"]

def threads() -> int: ...
