from ..fallback.predict import *  # noqa: F403
