"""What Prometheus may read. No label holds anything that a caller chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

SECONDS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("antecede_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram(
            "antecede_request_seconds", "Time to answer.", ["route"], buckets=SECONDS, registry=registry
        )
        self.waiting = Gauge("antecede_waiting", "Work that is queued or running.", ["lane"], registry=registry)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, str(status)).inc()
        self._seconds.labels(route).observe(seconds)
