"""A scanned survey's fitted shape, with its present chainage and sides."""

from dataclasses import replace

import numpy as np
from PIL import Image

from inference.surveys.models import Survey
from inference.tunnels.lining import Lining
from inference.tunnels.sections import plot_sections


def lining_of(survey: Survey) -> Lining:
    lining = Lining.load(survey.path("lining.npz"))
    return replace(lining, start_chainage_m=survey.frame.start_chainage_m)


def sections_of(survey: Survey) -> Image.Image:
    return plot_sections(
        lining_of(survey), np.load(survey.path("sections.npy")), survey.frame.sides
    )
