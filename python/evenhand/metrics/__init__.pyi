from .association import mac as mac
from .association import weat as weat
from .groups import group_metrics as group_metrics
