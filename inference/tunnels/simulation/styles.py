"""What a simulated lining is built of, how it has aged, and how it was scanned."""

from dataclasses import dataclass, replace

Bond = tuple[tuple[float, tuple[float, ...]], ...]
"""For each course in turn: its offset, and the lengths that repeat along it, in blocks."""

BONDS: dict[str, Bond] = {
    "stretcher": ((0, (1,)), (0.5, (1,))),
    "raking": ((0, (1,)), (1 / 3, (1,)), (2 / 3, (1,))),
    "header": ((0, (0.5,)), (0.25, (0.5,))),
    "english": ((0, (1,)), (0.25, (0.5,))),
    "flemish": ((0, (1, 0.5)), (0.75, (1, 0.5))),
    "garden-wall": ((0, (1,)), (0.5, (1,)), (0, (1,)), (0.25, (0.5,))),
    "stack": ((0, (1,)),),
}


@dataclass(frozen=True)
class Style:
    """Block sizes include one joint. Shares run from 0 to 1. The defaults are a perfect wall."""

    course_mm: float = 75
    block_mm: float = 225
    joint_mm: float = 10
    bond: Bond | None = BONDS["stretcher"]
    """None for uncoursed rubble, whose larger stones are `course_mm` by `block_mm`."""
    course_spread: float = 0
    block_spread: float = 0
    """Standard deviations of the logarithms of the courses' heights and the blocks' lengths."""
    snecked: float = 0
    """The share of blocks whose place is taken by two to four smaller ones."""
    angle_deg: float = 0
    """Courses run along the raster's rows at 0, and down its columns at 90."""
    wander_mm: float = 0
    """How far the courses stray from straight lines."""
    joint_spread: float = 0
    """How much the joints' widths vary, as a share of `joint_mm`."""
    perpend_spread: float = 0
    """The same, for the joints at the blocks' ends alone."""

    step_mm: float = 0
    """How far faces stand in and out, and lean."""
    arris_mm: float = 0
    """The width over which a block's edge is rounded."""
    corner_mm: float = 0
    chips_mm: float = 0
    boss_mm: float = 0
    """How far the middle of a face stands out."""
    margin_mm: float = 0
    """The flat, drafted border around a boss."""
    facets_mm: float = 0
    """The depth of the scars on a split face."""
    facet_stretch: float = 1
    """How much longer than high the scars are."""
    hollows_mm: float = 0
    """The depth of the few broad hollows where a large flake came away."""
    roughness_mm: float = 0
    grain_mm: float = 20
    """The width of the finest bumps."""
    tooling_mm: float = 0
    """The depth of chisel marks or of weathered bedding."""
    pits_mm: float = 0

    recess_mm: float = 6
    """Negative for ribbon pointing, which stands proud."""
    recess_spread: float = 0
    level_mortar: bool = False
    """Whether the mortar keeps to one plane, however the faces beside it stand."""
    buttered: float = 0
    """How far the mortar is smeared up to the blocks' edges, from 0 to 1."""
    flush: float = 0
    lost: float = 0
    """Shares of the wall where the mortar is level with the faces, and where it has fallen out."""
    lost_mm: float = 25

    spalled: float = 0
    """The share of blocks that have lost some or all of their face."""
    spall_mm: float = 15
    scaled: float = 0
    """The share of the wall that has lost a layer, across blocks and joints alike."""
    cracks_per_m2: float = 0
    crust: float = 0
    """The share of the wall where soot or calcite softens the relief."""
    rendered: float = 0
    """The share under render or sprayed concrete, which has no joints."""
    undulation_mm: float = 0
    """Hollows and swellings of about a block's size."""
    fittings_per_m2: float = 0
    """Pipes and brackets that were left in the depth map."""
    deformation_mm: float = 0
    deformation_m: float = 2
    """The length of a bulge."""
    repair: Style | None = None
    repaired: float = 0.1
    """The share of the wall in each 5 m that is rebuilt in the style `repair`."""

    footprint_px: float = 1
    """Over how many pixels the scanner smears an edge. At 0, grooves are perfectly square."""
    scatter: float = 0
    """The share of pixels that show a neighbour's depth, as when points are few."""
    noise_mm: float = 0
    stripes_mm: float = 0
    """The error that a whole scan line shares."""
    resolution_mm: float = 0
    """Depths are rounded to this."""
    holes: float = 0
    dropouts: float = 0
    """Shares without data: in patches, and in single pixels."""
    cables_per_m: float = 0

    def unscanned(self) -> Style:
        """The wall itself, without a scanner's faults."""
        return replace(
            self,
            footprint_px=1,
            scatter=0,
            noise_mm=0,
            stripes_mm=0,
            resolution_mm=0,
            holes=0,
            dropouts=0,
            cables_per_m=0,
        )


_AGED = Style(
    wander_mm=3,
    joint_spread=0.15,
    recess_spread=0.3,
    deformation_mm=8,
    scatter=0.15,
    noise_mm=0.8,
    holes=0.003,
)
_BRICK = replace(
    _AGED,
    bond=BONDS["english"],
    block_spread=0.015,
    step_mm=1,
    arris_mm=3,
    corner_mm=5,
    chips_mm=0.8,
    roughness_mm=0.4,
    spalled=0.01,
)
_ASHLAR = replace(
    _AGED,
    course_mm=300,
    block_mm=600,
    joint_mm=14,
    course_spread=0.12,
    block_spread=0.22,
    step_mm=2,
    arris_mm=7,
    corner_mm=12,
    chips_mm=1.5,
    boss_mm=2,
    roughness_mm=0.8,
    recess_mm=8,
    flush=0.05,
    lost=0.05,
    spalled=0.04,
    cracks_per_m2=0.05,
)
STYLES: dict[str, Style] = {
    "ashlar": _ASHLAR,
    "rock-faced": replace(
        _ASHLAR,
        course_mm=340,
        joint_mm=22,
        snecked=0.25,
        boss_mm=30,
        facets_mm=9,
        chips_mm=3,
        step_mm=3,
        roughness_mm=1.2,
    ),
    "brick": _BRICK,
    "worn-brick": replace(
        _BRICK,
        bond=BONDS["stretcher"],
        step_mm=1.6,
        arris_mm=6,
        corner_mm=10,
        chips_mm=1.6,
        roughness_mm=0.9,
        recess_mm=4.5,
        flush=0.15,
        lost=0.1,
        spalled=0.12,
        crust=0.1,
        cracks_per_m2=0.1,
        noise_mm=1,
    ),
    "rubble": replace(
        _ASHLAR,
        bond=None,
        course_mm=230,
        block_mm=340,
        joint_mm=24,
        joint_spread=0.3,
        step_mm=5,
        arris_mm=22,
        chips_mm=4,
        boss_mm=8,
        facets_mm=3,
        roughness_mm=1.3,
        recess_mm=15,
    ),
    "repaired-ashlar": replace(_ASHLAR, repair=_BRICK),
}
