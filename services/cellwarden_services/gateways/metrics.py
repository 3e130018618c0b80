"""What a gateway shows at `/metrics`."""

from prometheus_client import Counter, Gauge

_TAKEN = Counter("cellwarden_gateway_taken", "Measurements found, by outcome.", ["outcome"])
COMPLETE, DOUBTFUL, REPEATED, UNREADABLE = map(
    _TAKEN.labels, ("complete", "doubtful", "repeated", "unreadable")
)
SENT = Counter("cellwarden_gateway_sent", "Measurements that the facility accepted.")
WAITING = Gauge("cellwarden_gateway_waiting_files", "Files that have not been taken yet.")
SPOOLED = Gauge("cellwarden_gateway_spooled", "Measurements that are taken and not yet accepted.")
LAST_POLL = Gauge("cellwarden_gateway_last_poll_timestamp_seconds", "When the folder was read.")
LAST_CONTACT = Gauge(
    "cellwarden_gateway_last_contact_timestamp_seconds", "When the facility last answered."
)
COMMANDS = Counter("cellwarden_gateway_commands", "Operators' commands.", ["action", "outcome"])
STATE = Gauge("cellwarden_gateway_machine_state", "1 for the state that it is in.", ["state"])
DROPS = Counter("cellwarden_gateway_drops", "Drops of the finished lids.", ["fate"])
