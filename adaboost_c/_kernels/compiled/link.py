from ..fallback.link import *  # noqa: F403
