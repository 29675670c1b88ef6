"""The import path of upstream's extension, whose names are all in the package here."""

import sys

from ttml import autograd as autograd
from ttml import core as core
from ttml import models as models
from ttml import modules as modules
from ttml import ops as ops
from ttml import optimizers as optimizers

NamedParameters = dict

sys.modules.update(
    {
        name.replace("ttml", __name__, 1): module
        for name, module in list(sys.modules.items())
        if name.startswith("ttml.") and not name.startswith("ttml._")
    }
)
del sys
