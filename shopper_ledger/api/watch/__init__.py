"""The API as on-call sees it: request and audit lines, metrics, readiness and overload."""
