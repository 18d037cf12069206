from . import stats as stats
from . import text as text
from . import vectors as vectors

def threads() -> int: ...
