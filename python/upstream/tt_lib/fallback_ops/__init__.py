from tt_lib.fallback_ops.fallback_ops import *  # noqa: F403
