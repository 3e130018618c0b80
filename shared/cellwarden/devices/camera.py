"""A camera that OpenCV can open, for single pictures from a moving head."""

from typing import Protocol

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.devices.errors import DeviceError


class Capture(Protocol):
    """As much of `cv2.VideoCapture` as is used."""

    def grab(self) -> bool: ...
    def retrieve(self) -> tuple[bool, Numbers]: ...
    def release(self) -> None: ...


def open_capture(source: str, size_px: tuple[int, int] | None = None) -> Capture:
    """`source` is a camera's number, a device's path or a stream's address."""
    capture = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    if not capture.isOpened():
        raise DeviceError(f"camera {source} cannot be opened")
    if size_px:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_px[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])
    return capture


class Camera:
    def __init__(self, capture: Capture, buffered_frames: int) -> None:
        self._capture, self._buffered_frames = capture, buffered_frames

    def picture(self) -> Numbers:
        """Eight-bit grey, and exposed after this call began.

        The driver's buffers filled just after the last picture, and so show the last place. The
        frame after them may have been begun while the head still shook. None of these is decoded.
        """
        if all(self._capture.grab() for _ in range(self._buffered_frames + 2)):
            taken, frame = self._capture.retrieve()
            if taken and frame.dtype == np.uint8:
                return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if frame.ndim == 3 else frame
        raise DeviceError("the camera gives no picture; check its cable")

    def close(self) -> None:
        self._capture.release()
