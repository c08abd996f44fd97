"""The unattended service. Importing any module here needs the service extra."""

from heatward.errors import needs_extra

with needs_extra("service"):
    import apprise  # noqa: F401
    import fastapi  # noqa: F401
    import jinja2  # noqa: F401
    import paho.mqtt  # noqa: F401
    import prometheus_client  # noqa: F401
    import uvicorn  # noqa: F401
