import json

LEFT = [(1.3, 3), (3.3, 1.2)]
SAGGING = [(5, 0), (5.05, 1.5)]
ZIGZAG = [(1, 1), (2, 2.5), (3, 0.5), (4, 2.5), (5, 0.5), (6, 2.5), (7, 0.5), (8, 2.5), (9, 1)]


def crack(points_m, width_mm=None):
    return {"points_m": points_m, "widths_mm": [width_mm, None, None]}


def pattern(points_m, width_mm=None):
    widths_mm = width_mm and [width_mm] * len(points_m)
    cracks = [{"points_m": points_m, "widths_mm": widths_mm}]
    return {"facade": {"width_m": 10, "height_m": 3}, "cracks": cracks}


def pattern_file(points_m, width_mm=None):
    return json.dumps(pattern(points_m, width_mm)).encode()
