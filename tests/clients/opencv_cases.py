"""Gives OpenCV's functions the same pictures as UMat and as Mat, and compares what they return."""

from collections.abc import Callable
from typing import Any

import cv2 as cv
import numpy as np
from report_case import report_case

RANDOM = np.random.default_rng(1)


def picture(height: int, width: int) -> Any:
    """Soft blobs of colour, with some corners and some noise."""
    coarse = RANDOM.integers(0, 256, (height // 9, width // 9, 3), np.uint8)
    result = cv.resize(coarse, (width, height), interpolation=cv.INTER_CUBIC)
    for x, y, size, shade in RANDOM.integers(8, (width, height, 30, 255), (25, 4)).tolist():
        cv.rectangle(result, (x, y), (x + size, y + size), (shade, 255 - shade, shade), -1)
    return cv.add(result, RANDOM.integers(0, 6, result.shape, np.uint8))


def pictures() -> dict[str, Any]:
    colour = picture(150, 202)
    grey = cv.cvtColor(colour, cv.COLOR_BGR2GRAY)
    real = grey.astype(np.float32) / 255
    lines = np.zeros_like(grey)
    cv.rectangle(lines, (20, 30), (170, 120), 255)
    return {
        "colour": colour,
        "other": picture(150, 202),
        "rgba": cv.cvtColor(colour, cv.COLOR_BGR2BGRA),
        "grey": grey,
        "moved": np.roll(grey, (1, 2), (0, 1)),
        "even": grey[:128, :192].copy(),
        "patch": grey[40:52, 60:75].copy(),
        "large_patch": grey[40:80, 60:110].copy(),
        "mask": (grey > 120).astype(np.uint8) * 255,
        "lines": lines,
        "short": grey.astype(np.int16) * 99 - 9999,
        "real": real,
        "real3": colour.astype(np.float32) / 255,
        "double": real.astype(np.float64),
        "signal": RANDOM.random((50, 120, 2), np.float32),
        "places": (RANDOM.random((99, 77, 2)) * 160).astype(np.float32),
        "table": RANDOM.integers(0, 256, 256, np.uint8),
        "features": RANDOM.random((90, 64), np.float32),
        "known": RANDOM.random((130, 64), np.float32),
        "addend": RANDOM.random((90, 130), np.float32),
        "corners": cv.goodFeaturesToTrack(grey[20:-20, 20:-20], 30, 0.05, 5) + 20,
    }


class Inputs:
    """The pictures as attributes, each wrapped as a Mat or a UMat."""

    def __init__(self, arrays: dict[str, Any], wrap: Callable[[Any], Any]) -> None:
        self.arrays, self.wrap = arrays, wrap

    def __getattr__(self, name: str) -> Any:
        return self.wrap(self.arrays[name])


def fetch(result: Any) -> Any:
    return result.get() if isinstance(result, cv.UMat) else result


def numbers(result: Any) -> Any:
    if isinstance(result, tuple | list):
        return np.concatenate([numbers(part) for part in result])
    return np.ravel(fetch(result)).astype(np.float64)


def rows(result: Any) -> Any:
    """Points and lines come in any order."""
    return sorted(fetch(result).reshape(len(fetch(result)), -1).tolist())


def places_of(keypoints: Any) -> Any:
    return sorted(each.pt for each in keypoints)


def nearest(p: Inputs) -> Any:
    pairs = cv.BFMatcher(cv.NORM_L2).knnMatch(p.features, p.known, 2)
    return [(each.trainIdx, each.distance) for pair in pairs for each in pair]


def foreground(p: Inputs, model: Any) -> Any:
    return [model.apply(frame) for frame in [p.colour] * 12 + [p.other]][-1]


def inner(result: Any) -> Any:
    return fetch(result)[20:-20, 20:-20]


def disparity(p: Inputs) -> Any:
    matcher = cv.StereoBM_create(16, 9)
    matcher.setTextureThreshold(0)  # OpenCV has kernels for no other.
    return inner(matcher.compute(p.moved, p.grey))


def dense_flow(p: Inputs) -> Any:
    return inner(cv.calcOpticalFlowFarneback(p.grey, p.moved, None, 0.5, 2, 13, 3, 5, 1.1, 0))


AFFINE = np.array([[0.9, 0.2, 3], [-0.15, 1.1, -4]])
PERSPECTIVE = np.vstack([AFFINE, [0.0004, 0.0002, 1]])
DISC = cv.getStructuringElement(cv.MORPH_ELLIPSE, (7, 7))
WEIGHTS = RANDOM.random((5, 7), np.float32) / 17

# A name, the largest difference allowed, and a call. Rounding makes a difference of 1 in bytes.
CASES: list[tuple[str, float, Callable[[Inputs], Any]]] = [
    ("add", 0, lambda p: cv.add(p.colour, p.other)),
    ("absdiff", 0, lambda p: cv.absdiff(p.short, 1234)),
    ("divide", 1, lambda p: cv.divide(p.colour, p.other, scale=40)),
    ("addWeighted", 1, lambda p: cv.addWeighted(p.colour, 0.3, p.other, 0.8, 5)),
    ("compare", 0, lambda p: cv.compare(p.grey, p.moved, cv.CMP_GT)),
    ("inRange", 0, lambda p: cv.inRange(p.colour, (20, 40, 60), (200, 220, 240))),
    ("convertScaleAbs", 1, lambda p: cv.convertScaleAbs(p.short, alpha=0.02)),
    ("convertFp16", 0, lambda p: cv.convertFp16(p.real)),
    ("exp", 1e-5, lambda p: cv.exp(p.real)),
    ("pow of doubles", 1e-9, lambda p: cv.pow(p.double, 1.7)),
    ("cartToPolar", 1e-2, lambda p: cv.cartToPolar(p.real, cv.flip(p.real, 0))),
    ("LUT", 0, lambda p: cv.LUT(p.colour, p.table)),
    ("split and merge", 0, lambda p: cv.merge(cv.split(p.colour)[::-1])),
    ("transpose", 0, lambda p: cv.transpose(p.colour)),
    ("copyMakeBorder", 0, lambda p: cv.copyMakeBorder(p.colour, 3, 4, 5, 6, cv.BORDER_WRAP)),
    ("sum", 0, lambda p: cv.sumElems(p.colour)),
    ("countNonZero", 0, lambda p: cv.countNonZero(p.mask)),
    ("meanStdDev", 1e-4, lambda p: cv.meanStdDev(p.colour, mask=p.mask)),
    ("minMaxLoc", 0, lambda p: cv.minMaxLoc(p.features)),
    ("norm", 1e-3, lambda p: cv.norm(p.grey, p.moved, cv.NORM_L2, p.mask)),
    ("normalize", 1e-5, lambda p: cv.normalize(p.real, None, 2, 5, cv.NORM_MINMAX)),
    ("reduce", 1e-3, lambda p: cv.reduce(p.real, 1, cv.REDUCE_SUM)),
    ("gemm", 1e-4, lambda p: cv.gemm(p.features, p.known, 1.5, p.addend, 2, flags=cv.GEMM_2_T)),
    ("dft", 1e-3, lambda p: cv.dft(p.signal)),
    ("dft of reals", 1e-3, lambda p: cv.dft(p.features, flags=cv.DFT_COMPLEX_OUTPUT)),
    ("mulSpectrums", 1e-5, lambda p: cv.mulSpectrums(p.signal, p.signal, 0, conjB=True)),
    ("cvtColor to HSV", 1, lambda p: cv.cvtColor(p.colour, cv.COLOR_BGR2HSV)),
    ("cvtColor to Lab", 1, lambda p: cv.cvtColor(p.colour, cv.COLOR_BGR2Lab)),
    ("cvtColor to Luv", 1e-2, lambda p: cv.cvtColor(p.real3, cv.COLOR_BGR2Luv)),
    ("cvtColor from NV12", 1, lambda p: cv.cvtColor(p.grey, cv.COLOR_YUV2BGR_NV12)),
    ("threshold", 0, lambda p: cv.threshold(p.short, 500, 0, cv.THRESH_TRUNC)),
    ("blur", 1, lambda p: cv.blur(p.colour, (7, 5))),
    ("GaussianBlur", 2, lambda p: cv.GaussianBlur(p.rgba, (9, 9), 2)),
    ("Sobel", 0, lambda p: cv.Sobel(p.grey, cv.CV_16S, 1, 0)),
    ("Laplacian", 1e-3, lambda p: cv.Laplacian(p.real, -1, ksize=5)),
    ("filter2D", 1, lambda p: cv.filter2D(p.colour, -1, WEIGHTS)),
    ("medianBlur", 0, lambda p: cv.medianBlur(p.grey, 5)),
    ("bilateralFilter", 1, lambda p: cv.bilateralFilter(p.grey, 7, 30, 3)),
    ("morphologyEx", 0, lambda p: cv.morphologyEx(p.colour, cv.MORPH_GRADIENT, DISC)),
    ("pyrDown", 1, lambda p: cv.pyrDown(p.colour)),
    ("pyrUp", 1, lambda p: cv.pyrUp(p.grey)),
    ("resize", 1, lambda p: cv.resize(p.rgba, (311, 97))),
    ("resize by area", 1, lambda p: cv.resize(p.colour, (77, 61), interpolation=cv.INTER_AREA)),
    ("warpAffine", 1e-4, lambda p: cv.warpAffine(p.real, AFFINE, (180, 140), flags=cv.INTER_CUBIC)),
    ("warpPerspective", 0.01, lambda p: cv.warpPerspective(p.real3, PERSPECTIVE, (180, 140))),
    ("remap", 1, lambda p: cv.remap(p.colour, p.places, None, cv.INTER_LINEAR)),
    ("integral", 0, lambda p: cv.integral2(p.grey)),
    ("calcHist", 0, lambda p: cv.calcHist([p.grey], [0], None, [256], [0, 256])),
    ("equalizeHist", 1, lambda p: cv.equalizeHist(p.grey)),
    ("CLAHE", 1, lambda p: cv.createCLAHE(3).apply(p.even)),
    ("blendLinear", 1, lambda p: cv.blendLinear(p.colour, p.other, p.real, cv.flip(p.real, 1))),
    ("accumulateWeighted", 1e-4, lambda p: cv.accumulateWeighted(p.grey, p.real, 0.3)),
    ("Canny", 0, lambda p: cv.Canny(p.grey, 80, 200)),
    ("cornerHarris", 1e-6, lambda p: cv.cornerHarris(p.grey, 3, 3, 0.04)),
    ("goodFeaturesToTrack", 0, lambda p: rows(cv.goodFeaturesToTrack(p.grey, 20, 0.05, 5))),
    ("HoughLines", 1e-5, lambda p: rows(cv.HoughLines(p.lines, 1, np.pi / 90, 80))),
    ("matchTemplate", 1e-3, lambda p: cv.matchTemplate(p.grey, p.patch, cv.TM_SQDIFF_NORMED)),
    (
        "matchTemplate, DFT",
        1e-4,
        lambda p: cv.matchTemplate(p.grey, p.large_patch, cv.TM_CCORR_NORMED),
    ),
    ("FAST", 0, lambda p: places_of(cv.FastFeatureDetector_create(30).detect(p.grey))),
    ("ORB", 0, lambda p: places_of(cv.ORB_create(5000, nlevels=1).detect(p.grey))),
    ("BFMatcher", 1e-4, nearest),
    ("fastNlMeansDenoising", 1, lambda p: cv.fastNlMeansDenoising(p.grey, None, 9, 5, 11)),
    ("StereoBM", 0, disparity),
    ("PyrLK", 0.05, lambda p: cv.calcOpticalFlowPyrLK(p.grey, p.moved, p.corners, None)[:2]),
    ("Farneback", 1e-3, dense_flow),
    ("DIS", 0.2, lambda p: inner(cv.DISOpticalFlow_create(0).calc(p.grey, p.moved, None))),
    ("MOG2", 0, lambda p: foreground(p, cv.createBackgroundSubtractorMOG2())),
    ("KNN", 0, lambda p: foreground(p, cv.createBackgroundSubtractorKNN())),
]


def main() -> None:
    arrays = pictures()
    for name, tolerance, call in CASES:
        cv.ocl.setUseOpenCL(False)
        expected = numbers(call(Inputs(arrays, np.copy)))
        cv.ocl.setUseOpenCL(True)
        actual = numbers(call(Inputs(arrays, cv.UMat)))
        error = np.abs(actual - expected).max() if len(actual) == len(expected) else np.inf
        report_case(name, error, tolerance)


if __name__ == "__main__":
    main()
