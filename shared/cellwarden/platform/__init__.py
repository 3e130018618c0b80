"""What every service stands on: events, the bus, blobs, the worker loop and the API's client."""
