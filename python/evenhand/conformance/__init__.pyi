from .kit import Check as Check
from .kit import ContractError as ContractError
from .kit import NeedsExampleError as NeedsExampleError
from .kit import check as check
from .kit import checks as checks
