"""The health check and Prometheus metrics."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import nan

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from heatward.errors import StorageError
from heatward.risk.levels import HORIZONS
from heatward.service.alerts import outbox
from heatward.service.runtime import Health, Service


@dataclass(frozen=True)
class _Metrics:
    service: Service

    def collect(self) -> Iterator[Metric]:
        service, now, health = self.service, self.service.clock(), self.service.health()
        sites = service.board.sites.values()
        levels = GaugeMetricFamily(
            "heatward_level", "0 to 3, or NaN for unknown.", labels=["site", "horizon", "simulated"]
        )
        for site in sites:
            for horizon, level in zip(HORIZONS, site.levels(now), strict=True):
                labels = [site.name, horizon.name, str(site.place.simulated).lower()]
                levels.add_metric(labels, nan if level is None else level)
        yield levels
        gauges = {
            "healthy": ("0 when /healthz gives 503.", health.status != "failing"),
            "sites": ("Sites watched.", health.sites),
            "sites_unknown": ("Sites with an unknown level.", len(health.unknown)),
            "sensor_flags": ("Sensor faults that stand.", sum(len(site.flags) for site in sites)),
            "recipients_failing": ("Recipients not reached.", service.courier.failing),
            "updating": ("1 during an update.", service.updating),
            "update_seconds": ("How long the last update took.", service.last_round_seconds),
        }
        if service.subscriber:
            gauges["mqtt_connected"] = ("1 while subscribed.", service.subscriber.working)
            refused = service.subscriber.refused
            yield CounterMetricFamily("heatward_mqtt_refused", "Bad MQTT messages.", refused)
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"heatward_{name}", meaning, float(value))
        yield CounterMetricFamily("heatward_http_requests", "Requests received.", service.requests)
        yield CounterMetricFamily("heatward_rounds", "Turns of the scheduler.", service.rounds)
        messages = GaugeMetricFamily("heatward_messages", "Notifications.", labels=["state"])
        with suppress(StorageError), service.database.reading() as connection:
            for state, count in outbox.counts(connection).items():
                messages.add_metric([state], count)
        yield messages


def monitoring_routes(service: Service) -> APIRouter:
    router = APIRouter()

    @router.get("/healthz", responses={503: {"model": Health}})
    def healthz(response: Response) -> Health:
        """503 only when warnings cannot be made, stored, or delivered to anyone."""
        health = service.health()
        response.status_code = 503 if health.status == "failing" else 200
        return health

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(_Metrics(service)), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
