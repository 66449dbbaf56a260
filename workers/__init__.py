"""The Celery application. `celery -A workers worker` needs no further flags."""

from workers.application import app

__all__ = ["app"]
