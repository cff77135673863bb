"""Closing the gaps in joints, each of which would merge two blocks."""

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from inference.segmentation.rasters import Floats, Mask

FAINT, SURE_FACE = 0.15, 0.05
"""Probabilities of a joint: the least along a gap, and the most on a face that is beyond doubt."""
LONGEST_GAP_PX, SIDE_PX = 40, 24
LEAST_FACE_PX, LEAST_BALANCE = 120, 0.6
"""A line with far less face on one side than on the other cuts a corner off a block."""
REACH_PX = LONGEST_GAP_PX + SIDE_PX + 8
"""A closure depends on nothing further away, among joints of the widths that a model is shown."""
NEIGHBOURS = np.ones((3, 3), bool)


def with_gaps_closed(joints: Mask, probability: Floats, valid: Mask) -> Mask:
    """A faint line becomes a joint, three pixels wide, if it has a sound face on either side.

    Lowering the threshold would close these gaps too, but widen every joint, and cut doubtful
    areas into crumbs.
    """
    lines = skeletonize(joints | (probability > FAINT) & valid) & ~joints
    faces, sure = valid & ~joints & ~lines, probability < SURE_FACE
    numbers, closed = ndimage.label(lines, NEIGHBOURS)[0], joints.copy()
    for number, spans in enumerate(ndimage.find_objects(numbers), 1):
        if max(span.stop - span.start for span in spans) > LONGEST_GAP_PX:
            continue
        window = tuple(slice(max(span.start - SIDE_PX, 0), span.stop + SIDE_PX) for span in spans)
        line = ndimage.binary_dilation(numbers[window] == number, NEIGHBOURS)
        pieces, count = ndimage.label(faces[window])
        sound_px = np.bincount(pieces[sure[window]], minlength=count + 1)
        *_, lesser, greater = 0, 0, *np.sort(sound_px[np.unique(pieces[line & faces[window]])])
        if lesser >= max(LEAST_FACE_PX, LEAST_BALANCE * greater):
            closed[window] |= line
    return closed & valid
