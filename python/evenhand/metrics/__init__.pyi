from .association import mac as mac
from .association import weat as weat
