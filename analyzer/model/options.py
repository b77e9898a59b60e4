"""How the user wants models to be loaded."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LoadOptions:
    device: str | None = None  # None picks the best one
    dtype: str = "auto"
    device_map: str | None = None  # such as "auto", for a model too large for one device
    trust_remote_code: bool = False
